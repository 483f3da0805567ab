package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const unknownBaseline = "Argo CD has no sync history that says what was deployed; sync the Application in Argo CD once"

// failureGate is closed after a failure, until there is something else to deploy or a person resumes.
func failureGate(_ *survey, a *app) *explain.Why {
	switch {
	case a.Failure == nil || hasWayForward(a):
		return nil
	case a.record.LacksBaseline() && a.Mode.AgentDecides():
		return a.Failure.Noting(unknownBaseline)
	}
	return a.Failure
}

// hasWayForward reports whether the desired inputs have moved on from the last sync, so that another sync would not repeat it.
func hasWayForward(a *app) bool {
	automatic := a.plan.Automatic()
	if len(automatic) == 0 {
		return a.attempted.MustUndo()
	}
	return automatic.Has(a.IsUntried) || a.attempted.IsWithdrawn()
}

// errorGate is closed while Argo CD cannot render the Application, or cannot compare it with its cluster.
func errorGate(_ *survey, a *app) *explain.Why {
	if a.Error == "" {
		return nil
	}
	return explain.Because(status.ComparisonFailed, "%s", a.Error).WithNext(status.Run("argocd app get %s", a.Name).After("correct that, or for the whole error"))
}

// clusterGate is closed once the agent has found that the Application's cluster does not answer, and until it does.
func clusterGate(_ *survey, a *app) *explain.Why {
	if a.record.Unreachable == "" {
		return nil
	}
	return explain.Because(status.ClusterUnreachable, "%s", a.DescribeSilence()).Advising(outcome.HowToReach)
}

// cycleGate is closed for Applications that wait for each other.
func cycleGate(s *survey, a *app) *explain.Why {
	cycle := s.requirements.CycleOf(&a.Member)
	if cycle == "" {
		return nil
	}
	return explain.Because(status.DependencyCycle, "each of these waits for the next: %s", cycle).Advising("remove a requirement, or move one to an earlier wave")
}

// placementGate is closed unless the Application is in exactly one wave and one group. The later stages rely on that.
func placementGate(_ *survey, a *app) *explain.Why {
	switch {
	case a.IsPlaced():
		return nil
	case len(a.Waves) == 1:
		return explain.Because(status.NoGroup, "it lacks a label of group_by, which has %s; label it", problem.Enumerate(a.Policy.GroupBy()))
	case len(a.Waves) == 0:
		return explain.Because(status.NoWave, "its labels match no wave; label it, or add a last wave with no selector")
	}
	var names []string
	for _, i := range a.Waves {
		names = append(names, a.Policy.Waves()[i].Name)
	}
	return explain.Because(status.SeveralWaves, "its labels match waves %s; narrow their selectors", problem.Enumerate(names))
}

// pauseGate is closed by `argosync pause`, and by a loss of the agent's memory.
func pauseGate(_ *survey, a *app) *explain.Why {
	if a.Pause == nil {
		return nil
	}
	if a.Pause.OfLoss {
		return explain.Because(status.MemoryLost, "%s, so the agent may not know what is held, failed or paused", a.Pause.Reason).
			WithNext(status.Run("argosync resume %s", a.target.Ref.Name).After("check what is pending, and then"))
	}
	return explain.Because(status.Paused, "%s", a.Pause).WithNext(status.Run("argosync resume %s", a.resumeArgument))
}

// comparisonGate is closed until Argo CD has compared the cluster with the present spec.
func comparisonGate(_ *survey, a *app) *explain.Why {
	if op := a.Operation; a.ComparedLocally && op != nil && op.Local && op.Purpose == "" { // Someone has run `argocd app sync --local`.
		return explain.Because(status.UnknownBaseline, "someone has synced local manifests, and Argo CD now compares with those; sync the Application in Argo CD")
	}
	if !a.Compared && !a.AwaitsTree {
		return explain.Because(status.Refreshing, "waiting for Argo CD to compare the present spec")
	}
	return nil
}

// takeoverGate is closed while auto-sync or RollingSync, which the agent replaces, can still act.
func takeoverGate(_ *survey, a *app) *explain.Why {
	set := a.target.given.Set
	if argoCDMayStart := a.AutoSync || set != nil && set.Queued[a.Name.Name]; !argoCDMayStart || !a.Mode.AgentSyncs() {
		return nil
	}
	return explain.Because(status.TakingOver, "Argo CD may still start a sync by itself")
}

// baselineGate is closed while the agent cannot say yet what is deployed.
func baselineGate(_ *survey, a *app) *explain.Why {
	switch {
	case a.AwaitsTree:
		return explain.Because(status.Refreshing, "waiting for Argo CD to say which of its objects exist")
	case a.awaitsSynced:
		return explain.Because(status.Refreshing, "waiting for Argo CD to confirm that it is Synced")
	}
	return a.awaitsTakeover
}

// commitGate is closed until each pending commit is known to change something, or not to.
func commitGate(_ *survey, a *app) *explain.Why {
	isIdle := !a.record.Attempt.Unfinished() && !a.plan.Has((*pending.Item).IsAutomatic)
	if !a.plan.Has((*pending.Item).IsUnjudged) || isIdle && a.plan.IsLikelyInert(a.Application) {
		return nil
	}
	return a.plan.Judging
}
