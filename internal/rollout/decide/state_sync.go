package decide

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// rolloutState is for an Application that nobody is syncing.
func rolloutState(s *survey, a *app) state {
	chosen := choose(s, a)
	var current state
	switch {
	case chosen.wait != nil:
		current = blocked.with(chosen.wait)
		current.found = chosen.findings()
	case chosen.next != nil:
		current = startState(s, chosen.next)
	case onlyAwaitsItsWave(a):
		current = blocked.with(explainDeferred(s, a))
	default:
		current = atRest.with(explainRest(a))
	}
	return current.needing(chosen.needs...)
}

// startState starts a candidate once the Application is idle, and the last gates have seen its content.
func startState(s *survey, next *candidate) state {
	switch a := next.app; {
	case !a.Mode.AgentDecides() && a.SyncError != "":
		return blocked.with(explain.Because(status.AutoSyncPending, "Argo CD's auto-sync does not deploy %s: %s", next.summary, a.SyncError))
	case !a.Mode.AgentDecides():
		return blocked.with(explain.Because(status.AutoSyncPending, "Argo CD's auto-sync will deploy %s", next.summary))
	case a.Mode.Observes:
		return blocked.with(explain.Because(status.WouldSync, "the agent only observes; it would deploy %s", next.summary))
	case !a.CanDeploy(next.inputs):
		return blocked.with(cmp.Or(a.Failure, explainRest(a)))
	case a.Operation.Active():
		return running.with(explain.Because(status.Syncing, "deploys %s after a %s", next.summary, a.Operation.Purpose))
	case !a.Fresh:
		return blocked.with(explainUnreported())
	}
	if wait := ask(contentGates, s, next); wait != nil {
		current := blocked.with(wait)
		if next.wouldPruneEverything() {
			current.found.rendersNothing = &next.inputs
		}
		return current
	}
	if wait := ask(lastGates, s, next); wait != nil {
		current := blocked.with(wait)
		current.found.awaitsTrees = treeGate(s, next) != nil
		return current
	}
	return startPastGuards(next)
}

// startPastGuards starts a rollout or an undo that every gate has let through, on a recent verdict of the guards.
func startPastGuards(next *candidate) state {
	var verdict guard.Verdict
	var found findings
	switch guards := &next.guards; {
	case len(next.changes) == 0:
		var waiting *state
		if verdict, waiting = judgeDeletions(next.app, guard.Rollback, next.inputs, "the undo of a withdrawn change"); waiting != nil {
			return *waiting
		}
	case len(next.Policy.Guards) == 0:
	case next.Mode.Offline:
		verdict.DefersPruning = true
	default:
		if wait := guards.query.awaitRecent(guards.reply.Receipt, next.summary); wait != nil {
			return blocked.with(wait)
		}
		if verdict.DefersPruning = guards.unjudged; !guards.unjudged {
			found.ofRollout = &guards.reply.Answer
		}
	}
	intent := record.Intent{Purpose: record.Rollout, Inputs: next.inputs, Summary: next.summary, TakesOver: next.record.Takeover != nil}
	intent.DefersPruning = next.mayRenderNothing() || defersPruning(next.app, verdict)
	return state{name: syncDue, why: explain.Because(status.Syncing, ""), intent: &intent, found: found}
}

func explainUnreported() *explain.Why {
	return explain.Because(status.Refreshing, "waiting for Argo CD to report on the last sync")
}

// explainRest describes an Application that has no automatic change to deploy.
func explainRest(a *app) *explain.Why {
	r := &a.record
	switch applied := r.Attempt.Outcome == record.Applied; {
	case applied && (!a.Fresh || a.Health == rule.Healthy):
		return explain.Because(status.AwaitingHealth, "synced; waiting for Argo CD to report its health")
	case r.LacksBaseline() && !applied:
		return explain.Because(status.UnknownBaseline, unknownBaseline)
	case r.Unhealthy != nil:
		return explain.Because(status.AwaitingHealth, "%s", a.DescribeGrace())
	case applied:
		return explainHealthAfterSync(a)
	case a.inspection.AwaitsFirstSnapshot(&r.Content, &r.Syncs):
		return explain.Because(status.AwaitingHealth, "synced; taking a snapshot of what was deployed")
	}
	for _, class := range r.Unchecked.Classes(a.Policy) {
		if why := a.WhyUnchecked(class); why != nil {
			why.Blocker = nil
			return why
		}
	}
	switch {
	case !a.Mode.AgentDecides() && !a.AutoSync && !a.Synced && a.plan.Has((*pending.Item).IsAutomatic):
		return explain.Because(status.AutoSyncPending, "Argo CD has yet to start a sync of %s", a.plan.Automatic().Summary())
	case a.plan.Has((*pending.Item).IsRejected):
		return explainRolledBack(a)
	case a.plan.Has((*pending.Item).NeedsPerson):
		return explainHeld(a)
	}
	if v := a.RejectionOfBaseline(); v != nil {
		return explain.Because(status.UpToDate, "%s", v.DescribeAsRunning()).WithNext(status.Run("argosync retry %s", a.target.Ref.Name).After("push a fix, or"))
	}
	return &explain.Why{Reason: status.UpToDate}
}

// explainHeld names a verdict against a held change, since a release alone would not ship that.
func explainHeld(a *app) *explain.Why {
	for _, c := range a.plan.Where((*pending.Item).NeedsPerson) {
		if stops := c.Stops(); len(stops) > 0 {
			return explainStop(a, c, stops[0], status.ManualChange)
		}
	}
	return &explain.Why{Reason: status.ManualChange, Next: howToRelease(a)}
}

func explainHealthAfterSync(a *app) *explain.Why {
	cause := a.Cause.After(cmp.Or(a.record.Attempt.Changes.String(), "its sync"))
	switch {
	case a.Health == rule.Suspended:
		return explain.Because(status.Suspended, "%s", cause).Advising(observed.HowToEndSuspension)
	case a.Cause.Object.Name != "" && a.Policy.ShortestTimeout() == nil:
		return explain.Because(status.AwaitingHealth, "%s", cause).Advising("no timeout ends this wait")
	}
	return explain.Because(status.AwaitingHealth, "%s", cause)
}

// onlyAwaitsItsWave is true of an Application that is through with its wave's revision, and has a newer one deferred.
func onlyAwaitsItsWave(a *app) bool {
	isThrough := a.record.Attempt.Outcome != record.Applied && a.record.Unhealthy == nil && !a.IsRolledBack()
	return isThrough && a.plan.Has((*pending.Item).IsDeferred)
}

func explainDeferred(s *survey, a *app) *explain.Why {
	for _, c := range a.plan.Where((*pending.Item).IsDeferred) {
		for _, class := range c.Classes {
			if halt := cmp.Or(haltGate(s, claimed{a, c, class}), verdictGate(s, claimed{a, c, class})); halt != nil {
				return halt
			}
		}
	}
	return a.WhyDeferred()
}
