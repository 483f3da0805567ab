package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// hasLeft returns a check that an Application no longer has a reason.
func (s *stack) hasLeft(env string, reason status.Reason) func() error {
	return func() error {
		if report := s.status(env); report.Reason == reason {
			return fmt.Errorf("%s is %s: %s", env, reason, report.Message)
		}
		return nil
	}
}

func TestRejectionOutlivesAFixThatFailsAndIsReverted(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.rollOut("1.1.0")
	s.rollBack()
	s.failInDev("1.1.1")
	s.await("prod", status.RolloutHalted, "1.1.1")

	rejected := s.keepsOut("1.1.0", s.Envs...)
	s.Version = "1.1.0"
	s.apply()
	s.awaitCompared("1.1.0")
	s.settles(rejected, "prod", status.RolledBack, "1.1.0", "argosync retry")

	s.argosync(t, "retry", s.Name)
	s.awaitRuns("1.1.0", "first", s.Envs...)
}

func TestDependentWaitsWhileItsRequirementIsRolledBack(t *testing.T) {
	base := chartStack(t, "dev")
	api := base.stack(t, "dev")
	api.Rules = []string{chartClass(), ruleOf("ApplicationDependency", "base", "requires: [{applicationSet: "+base.Name+"}], sameLabels: [env]")}
	api.deploy()
	base.failInDev("2.0.0")
	api.upgrade("2.0.0")
	api.await("dev", status.RequirementNotMet)

	waits := api.keepsOut("2.0.0", "dev")
	base.rollBack()
	base.awaitHealth("dev", "Healthy")
	api.settles(waits, "dev", status.RequirementNotMet, base.Name+"-dev")

	base.rollOut("2.0.1")
	api.awaitRuns("2.0.0", "first", "dev")
}

func TestRevertedRevisionGoesToNoFurtherWave(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prepare func(s *stack)
		desire  func(s *stack, revision content)
		// kept is what the revert goes back to. Prod has had neither it nor reverted.
		kept, reverted content
		mark           string
	}{
		"commit": {
			(*stack).useValuesRepo,
			func(s *stack, revision content) { s.push("values.yaml", "message: "+revision.message) },
			content{version: "1.0.0", message: "kept"},
			content{version: "1.0.0", message: "reverted"},
			"reverted",
		},
		"version in the spec": {
			func(s *stack) { s.PublishAppChart(s.t, s.Name, "1.1.0", "1.2.0") },
			func(s *stack, revision content) {
				s.Version = revision.version
				s.apply()
				s.awaitCompared(revision.version)
			},
			content{version: "1.1.0", message: "first"},
			content{version: "1.2.0", message: "first"},
			"1.2.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(t, "dev", "staging", "prod")
			c.prepare(s)
			s.Enforcement, s.Rules = compile.Agent, []string{withSetting(class("all", "any", "hold", ""), "onNewer: finish")}
			s.deploy()
			s.argosync(t, "pause", s.app("prod"))
			s.await("prod", status.Paused)
			for _, revision := range []content{c.kept, c.reverted} {
				c.desire(s, revision)
				s.awaitRuns(revision.version, revision.message, "dev", "staging")
				s.await("staging", status.UpToDate)
			}

			// The pause keeps the revert from overtaking what it reverts.
			s.argosync(t, "pause", s.app("dev"))
			s.await("dev", status.Paused)
			stopped := s.keepsOut(c.mark, "prod")
			c.desire(s, c.kept)
			s.argosync(t, "resume", s.app("prod"))
			s.awaitWhile(stopped, s.hasLeft("prod", status.Paused))
			s.stays(stopped)

			s.argosync(t, "resume", s.app("dev"))
			s.awaitRuns(c.kept.version, c.kept.message, s.Envs...)
			must(t, stopped())
		})
	}
}

func TestUnrelatedCommitKeepsTheApprovalOfAFirstDeployment(t *testing.T) {
	s := newStack(t, "prod")
	s.useValuesRepo()
	s.Rules = []string{class("charts", "create, chart_version", "hold", "approval: true")}
	s.apply()
	s.await("prod", status.AwaitingApproval)
	s.approveAndCommitElsewhere()
	s.awaitWhile(s.hasLeft("prod", status.AwaitingApproval), func() error { return s.runs("prod", "1.0.0", "first") })
}

func TestUnrelatedCommitsDuringAnUpgradeStartNoRollout(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	s.Enforcement, s.Rules = compile.Agent, []string{class("all", "any", "hold", "")}
	s.deploy()
	s.Rules = []string{class("all", "any", "hold", "approval: true")}
	s.apply()
	s.push("values.yaml", "message: second")
	s.await("prod", status.AwaitingApproval)

	s.push("README.md", "before the approval")
	s.await("prod", status.AwaitingApproval)
	s.approveAndCommitElsewhere()
	s.awaitWhile(s.hasLeft("prod", status.AwaitingApproval), func() error { return s.runs("prod", "1.0.0", "second") })
	s.awaitAll(status.UpToDate)
	s.expectOrder("dev prod dev prod", "rollout")
	s.awaitOutcomes("Finished", "Finished")
}

// approveAndCommitElsewhere has a commit that renders the same land between prod's approval and its sync.
func (s *stack) approveAndCommitElsewhere() {
	s.t.Helper()
	s.argosync(s.t, "pause", s.Name)
	s.await("prod", status.Paused)
	s.argosync(s.t, "approve", s.Name, "--wave", "prod")
	s.push("README.md", "after the approval")
	s.argosync(s.t, "resume", s.Name)
}

func TestRetryOfAnApplicationLetsOnlyThatOneTryAgain(t *testing.T) {
	s := chartStack(t, "prod1", "prod2")
	s.rollOut("1.1.0")
	s.rollBack()

	rejected := s.keepsOut("1.1.0", "prod2")
	s.argosync(t, "retry", s.app("prod1"))
	s.awaitRuns("1.1.0", "first", "prod1")
	s.settles(rejected, "prod2", status.RolledBack, "argosync retry")

	t.Log("A retry ends no pause")
	s.argosync(t, "pause", s.Name)
	s.argosync(t, "retry", s.Name)
	s.settles(rejected, "prod2", status.Paused)
	s.argosync(t, "resume", s.Name)
	s.awaitRuns("1.1.0", "first", "prod2")
}

func TestUnskipEndsASkipAndNothingElse(t *testing.T) {
	s := chartStack(t, "dev", "prod")
	s.argosync(t, "pause", s.app("dev"))
	s.await("dev", status.Paused)
	s.upgrade("1.1.0")
	s.await("dev", status.Paused, "1.1.0")
	s.argosync(t, "skip", s.app("dev"))
	s.awaitRuns("1.1.0", "first", "prod")

	paused, waits := s.keepsOut("1.2.0", "dev"), s.keepsOut("1.2.0", "prod")
	s.argosync(t, "unskip", s.app("dev"))
	s.upgrade("1.2.0")
	s.settles(func() error { return errors.Join(paused(), waits()) }, "prod", status.EarlierWave, "1.2.0")
	must(t, s.is("dev", status.Paused))

	s.argosync(t, "resume", s.app("dev"))
	s.awaitRuns("1.2.0", "first", s.Envs...)
	s.expectWaves("1.2.0")
}
