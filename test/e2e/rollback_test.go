package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestRollbackPassesOverVersionsThatNeverTurnedHealthy(t *testing.T) {
	s := chartStack(t, "dev")
	s.failInDev("1.1.0")
	s.failInDev("1.1.1")

	failed := s.keepsOut("1.1.0", "dev")
	s.argosync(t, "rollback", s.Name)
	s.awaitWhile(failed, func() error { return s.runs("dev", "1.0.0", "first") })
	s.await("dev", status.RolledBack)
	s.expectExit(1, "rolled back already", "rollback", s.Name)
	s.expectExit(1, "1.1.0", "rollback", s.Name, "--to", "1.1.0")
	s.stays(failed)
}

func TestRollbackToAnEarlierVersionAfterADryRun(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.rollOut("1.1.0")
	s.rollOut("1.2.0")

	still := s.syncsNothing()
	must(t, containsAll(s.argosync(t, "rollback", s.Name, "--dry-run"), s.Name+"-dev", s.Name+"-prod", "1.1.0"))
	must(t, containsAll(s.argosync(t, "rollback", s.Name, "--dry-run", "--to", "1.0.0"), s.Name+"-dev", s.Name+"-prod", "1.0.0"))
	s.expectExit(1, "0.9.0", "rollback", s.Name, "--to", "0.9.0")
	s.stays(func() error { return errors.Join(still(), s.is("dev", status.UpToDate)) })
	s.awaitOutcomes("Finished", "Finished", "Finished")

	direct := s.keepsOut("1.1.0", s.Envs...)
	s.rollBack("--to", "1.0.0")
	s.stays(func() error {
		return errors.Join(direct(), s.runs("dev", "1.0.0", "first"), s.runs("prod", "1.0.0", "first"))
	})
}

func TestRollbackOfASetTakesTheRestAfterOneWasRolledBack(t *testing.T) {
	s := chartStack(t, "dev", "prod1", "prod2", "prod3")
	s.rollOut("1.1.0")
	s.argosync(t, "rollback", s.app("prod1"))
	s.awaitRuns("1.0.0", "first", "prod1")
	s.await("prod1", status.RolledBack)

	s.rollBack()
	if order := s.timeline.order("rollback "); strings.Count(order, "prod1") != 1 {
		t.Errorf("the rollbacks went to %q", order)
	}
}

func TestRollbackOfASetLeavesAClusterThatWasAddedSince(t *testing.T) {
	s := chartStack(t, "dev", "prod1")
	s.rollOut("1.1.0")
	s.join("prod2")
	s.awaitRuns("1.1.0", "first", "prod2")
	s.await("prod2", status.UpToDate)

	s.argosync(t, "rollback", s.Name)
	s.awaitRuns("1.0.0", "first", "dev", "prod1")
	s.stays(func() error { return s.runs("prod2", "1.1.0", "first") })
}

func TestRollbackAndSkipWhileTheAgentIsDownAreBothCarriedOut(t *testing.T) {
	s, agent := stackWithAgent(t, "dev", "prod")
	s.failInDev("1.1.0")
	s.await("prod", status.RolloutHalted)

	agent.Kill()
	s.argosync(t, "rollback", s.app("dev"))
	s.argosync(t, "skip", s.app("dev"))
	if kinds := s.latestKinds(); slices.Contains(kinds, "RolledBack") {
		t.Errorf("nothing is rolled back yet, and the history has %q", kinds)
	}
	s.restart(agent)
	s.awaitRuns("1.0.0", "first", "dev")
	s.awaitRuns("1.1.0", "first", "prod")
	want := []string{"RollbackRequested", "Skipped", "RolledBack"}
	sandboxtest.Eventually(t, func() error {
		kinds := slices.DeleteFunc(s.latestKinds(), func(kind string) bool { return !slices.Contains(want, kind) })
		if !slices.Equal(kinds, want) {
			return fmt.Errorf("the history has %q, want %q", kinds, want)
		}
		return nil
	})
}
