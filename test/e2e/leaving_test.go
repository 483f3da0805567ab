package e2e

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestHaltOutlivesTheSlowDeletionOfTheFailedApplication(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.failInDev("1.1.0")
	s.await("prod", status.RolloutHalted)

	halted := s.keepsOut("1.1.0", "dev", "prod")
	s.deleteSlowly("dev", halted)
	s.awaitWhile(halted, func() error { return s.runs("dev", "1.0.0", "first") })
	s.settles(halted, "prod", status.RolloutHalted, "argosync retry")

	s.rollOut("1.2.0")
	must(t, halted())
}

func TestDeletingASoakingApplicationSkipsNoSoak(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.Rules = []string{soakingClass("1h")}
	s.upgrade("1.1.0")
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("prod", status.Soaking)

	unsoaked := s.keepsOut("1.1.0", "prod")
	s.deleteSlowly("dev", unsoaked)
	s.awaitWhile(unsoaked, func() error { return s.runs("dev", "1.1.0", "first") })
	s.settles(unsoaked, "prod", status.Soaking)
}

func TestRejectionOutlivesTheClusterThatRolledItBack(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.failInDev("1.1.0")
	s.argosync(t, "rollback", s.Name)
	s.awaitRuns("1.0.0", "first", "dev")
	s.await("dev", status.RolledBack)

	rejected := s.keepsOut("1.1.0", "prod")
	s.leave("dev")
	s.awaitWhile(rejected, func() error { return s.isGone("dev") })
	s.settles(rejected, "prod", status.RolloutHalted, "argosync retry")

	t.Log("The empty wave passes no fix either, until a person skips it")
	unproven := s.keepsOut("1.2.0", "prod")
	s.upgrade("1.2.0")
	s.settles(unproven, "prod", status.EarlierWave, "argosync skip", "--wave dev")
	s.expectExit(1, "dev", "skip", s.Name, "--wave", "deb")
	s.argosync(t, "skip", s.Name, "--wave", "dev")
	s.awaitRuns("1.2.0", "first", "prod")
	must(t, rejected())
}

func TestWaveThatItsSetCannotUpdatePassesNothing(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	unproven := s.keepsOut("1.1.0", "prod")
	s.Project = `'{{if eq .id "dev"}}unknown{{else}}default{{end}}'`
	s.upgrade("1.1.0")
	sandboxtest.Eventually(t, func() error {
		return containsAll(fmt.Sprint(s.ApplicationSet(t, s.Name).Object["status"]), "project unknown")
	})
	s.settles(unproven, "prod", status.EarlierWave, "1.1.0")
	must(t, s.runs("dev", "1.0.0", "first"))

	s.Project = "default"
	s.apply()
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.expectWaves("1.1.0")
}
