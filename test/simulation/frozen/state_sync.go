package frozen

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const unknownBaseline = "Argo CD has no sync history that says what was deployed; sync the Application in Argo CD once"

// rolloutState is for an Application that nobody is syncing.
func (s *survey) rolloutState(a *app) state {
	chosen := s.choose(a)
	var current state
	switch {
	case chosen.wait != nil:
		current = blocked.with(chosen.wait)
	case chosen.next == nil && a.onlyAwaitsStep():
		current = blocked.with(s.explainDeferred(a))
	case chosen.next == nil:
		current = atRest.with(a.explainRest())
	default:
		current = s.startState(a, chosen.next)
	}
	current.explanation = *current.then(chosen.followUps...)
	return current
}

// startState starts a candidate once the Application is idle, and the last gates have seen its content.
func (s *survey) startState(a *app, next *candidate) state {
	switch {
	case !a.policy().AgentStarts && a.SyncError != "":
		return blocked.with(because(status.AutoSyncPending, "Argo CD's auto-sync does not deploy %s: %s", next.summary, a.SyncError))
	case !a.policy().AgentStarts:
		return blocked.with(because(status.AutoSyncPending, "Argo CD's auto-sync will deploy %s", next.summary))
	case a.policy().Observe:
		return blocked.with(because(status.WouldSync, "the agent only observes; it would deploy %s", next.summary))
	case !canDeploy(a.Application, next.inputs):
		return blocked.with(cmp.Or(a.failure, a.explainRest()))
	case a.Operation.Active():
		return running.with(because(status.Syncing, "deploys %s after a %s", next.summary, a.Operation.Purpose))
	case !a.fresh:
		return blocked.with(because(status.Refreshing, "waiting for Argo CD to report on the last sync"))
	}
	for _, at := range []stage{forContent, forStart} {
		if wait := s.askGates(at, subject{app: a, next: next}); wait != nil {
			return blocked.with(wait)
		}
	}
	intent := record.Intent{Purpose: record.Rollout, Inputs: next.inputs, Summary: next.summary, DefersPruning: s.defersPruning(a, next)}
	return s.startPastGuards(a, next, intent)
}

// explainRest describes an Application that has no automatic change to deploy.
func (a *app) explainRest() *explanation {
	held, applied := where(a.changes, (*pendingChange).isHeld), a.record.Attempt.Outcome == record.Applied
	switch {
	case applied && (!a.fresh || a.Health == rule.Healthy):
		return because(status.AwaitingHealth, "synced; waiting for Argo CD to report its health")
	case a.record.Unhealthy != nil:
		return because(status.AwaitingHealth, "%s", a.explainGrace())
	case applied:
		return a.explainHealthAfterSync()
	case a.awaitsFirstSnapshot():
		return because(status.AwaitingHealth, "synced; taking a snapshot of what was deployed")
	case a.lacksBaseline():
		return because(status.UnknownBaseline, unknownBaseline)
	}
	for _, class := range a.classesFor(a.record.Unchecked) {
		if why := a.whyUnchecked(class); why != nil {
			why.blocker = nil
			return why
		}
	}

	why := because(status.UpToDate, "")
	if slices.ContainsFunc(held, (*pendingChange).isRolledBack) {
		why = a.explainRolledBack()
	} else if len(held) > 0 {
		why = because(status.ManualChange, "").withNext(a.howToRelease())
	}
	return why
}

func (a *app) explainHealthAfterSync() *explanation {
	cause := a.cause.After(cmp.Or(a.record.Attempt.Changes.String(), "its sync"))
	switch {
	case a.Health == rule.Suspended:
		return because(status.Suspended, "%s", cause).advising(observed.HowToEndSuspension)
	case a.cause.Object.Name != "" && shortestTimeout(a.policy()) == nil:
		return because(status.AwaitingHealth, "%s", cause).advising("no timeout ends this wait")
	}
	return because(status.AwaitingHealth, "%s", cause)
}

// onlyAwaitsStep is true of an Application that is through with its wave's revision, and has a newer one deferred.
func (a *app) onlyAwaitsStep() bool {
	r := &a.record
	isThrough := r.Attempt.Outcome != record.Applied && r.Unhealthy == nil && !a.has((*pendingChange).isRolledBack)
	return isThrough && a.has(func(c *pendingChange) bool { return c.deferred })
}

func (s *survey) explainDeferred(a *app) *explanation {
	for _, c := range where(a.changes, func(c *pendingChange) bool { return c.deferred }) {
		if halt := (haltGate{}).check(s, subject{app: a, change: c, class: c.classes[0]}); halt != nil {
			return halt
		}
	}
	if a.stepUnsettled || a.stepWait == nil {
		return because(status.Refreshing, "working out which revision its wave takes")
	}
	return a.stepWait
}
