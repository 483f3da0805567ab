package frozen

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// syncingState is for a sync that is under way. The gates are asked all the same, since a newer change may supersede it.
func (s *survey) syncingState(a *app) state {
	chosen := s.choose(a)
	current := running.with(s.explainOperation(a).then(chosen.followUps...))
	if chosen.wait != nil {
		current.notes = chosen.wait.notes
	}
	superseding := slices.IndexFunc(a.policy().Terminations, func(t rule.TerminationRule) bool { return t.Supersede })
	if superseding < 0 || chosen.next == nil || !a.isSupersededBy(chosen.next) {
		return current
	}
	if f := s.compareWithRunning(a, chosen.next); !f.IsChange() {
		if current.explanation = *current.then(f.followUps...); f.err != nil {
			current.explanation = *current.noting(f.explain("whether the new commit should end this sync").message)
		}
		return current
	}
	if confirm := a.confirmRunningInputs(); confirm != nil {
		current.explanation = *current.then(confirm)
		return current
	}
	name, after := a.policy().Terminations[superseding].Name, s.Now.Sub(a.Operation.StartedAt).Truncate(time.Second)
	current.termination = &record.Termination{
		Outcome: record.Interrupted, Rule: name, After: after,
		Message: fmt.Sprintf("rule %q ended the sync after %s, in favour of %s", name, after, chosen.next.summary),
	}
	return current
}

// isSupersededBy reports whether the running sync is automatic, and only stands in the way of a newer one.
func (a *app) isSupersededBy(next *candidate) bool {
	op, attempt := a.Operation, a.record.Attempt
	canEnd := op.Automated && op.Full() && op.Phase == observed.Running && !op.Parked
	if !canEnd || op.Key != attempt.Key || !isResolved(attempt.Inputs) {
		return false
	}
	// Fewer changes than are running, say after a gate has closed, are nothing newer.
	isNewer := !a.policy().AgentStarts || slices.ContainsFunc(next.changes, a.isUntried) || a.attemptIsWithdrawn()
	return isNewer && !attempt.Inputs.Repeats(next.inputs) && !a.wouldPruneEverything(next)
}

// compareWithRunning finds out whether a sync would deploy anything else than the running one does.
func (s *survey) compareWithRunning(a *app, next *candidate) finding {
	p := pair{"the running commit", a.record.Attempt.Inputs, next.inputs}
	changes := where(change.Diff(p.before, p.after, nil), func(c change.Change) bool { return !c.Cosmetic })
	switch {
	case len(changes) == 0:
		return finding{Likeness: manifest.Equal}
	case slices.ContainsFunc(changes, func(c change.Change) bool { return c.Part != change.Commit }):
		return finding{Likeness: manifest.Different}
	}
	return s.byRenders(a, p).orByFiles(a, p)
}

// confirmRunningInputs returns nil once the status is known to be newer than the running sync.
// Auto-sync can be ahead of the status, as after a retry that has refreshed.
func (a *app) confirmRunningInputs() followUp {
	m, digest := a.memory, a.record.Attempt.Inputs.Digest()
	refreshedSince := m.running == digest && m.refreshedAt >= m.runningAt
	if refreshedSince || a.Operation.Purpose != "" || a.policy().Observe {
		return nil
	}
	return func(p *pass) {
		if m.running != digest {
			m.running, m.runningAt = digest, p.memory.now
		}
		p.refresh(a)
	}
}

// runningOrTerminating settles the state of an Application with an operation under way. The first cause for ending it stands,
// and is acted on for as long as the operation runs: Argo CD can overwrite a request to terminate.
func runningOrTerminating(a *app, current state) state {
	cause := cmp.Or(a.record.Timers.Termination, a.timeout, current.termination)
	current.name, current.termination = running, nil
	switch {
	case cause == nil:
	case a.policy().Observe:
		current.explanation = *current.noting(fmt.Sprintf("the agent only observes; rule %q would end this sync", cause.Rule))
	default:
		current.name, current.termination = terminating, cause
		if a.isSyncing() || a.record.Rollback != nil { // The end of a repair or a prune does not show in the status.
			current.reason, current.message, current.next = status.Terminating, cause.Message, status.Step{}
		}
	}
	return current
}

// explainOperation describes a sync that is under way.
func (s *survey) explainOperation(a *app) *explanation {
	op := a.Operation
	switch waitsForPerson := a.explainWaitForPerson(); {
	case a.record.Timers.Termination != nil:
		return because(status.Terminating, "%s", a.record.Timers.Termination.Message)
	case op.Phase == observed.Terminating:
		return because(status.Terminating, "someone has terminated the sync")
	case op.Parked:
		return because(status.SyncWindowClosed, "a sync window has parked the sync").withNext(status.Run("argocd app get %s", a.Name).After("to see its windows,"))
	case waitsForPerson != nil:
		return waitsForPerson
	case op.Phase == observed.Running && !op.FinishedAt.IsZero():
		return because(status.Syncing, "the last try failed: %s", a.explainFailure(op.Failure()))
	}

	why := because(status.Syncing, "%s", a.starter())
	if op.Phase != observed.Running {
		return why
	}
	if slowAt := op.StartedAt.Add(slowAfter); s.Now.Before(slowAt) {
		return why.then(lookAgainAt(slowAt))
	}
	if a.awaited != nil {
		why = why.noting("it waits for " + describeAwaited(*a.awaited))
	} else {
		why = why.noting(op.Message)
	}
	if a.isTooLarge() {
		return why.advising("its inline values may be too large for Kubernetes to store the result; move them to a value file")
	}
	if shortestTimeout(a.policy()) == nil {
		return why.withNext(status.Run("argocd app terminate-op %s", a.Name).After("no timeout ends it; to do that,"))
	}
	return why
}

func (a *app) starter() string {
	switch op := a.Operation; {
	case op.Purpose == record.Rollback:
		return "rolling back"
	case op.Purpose != "":
		return ""
	case op.Automated:
		return "started by " + cmp.Or(a.toolOf(true, op.By), "Argo CD")
	default:
		return "started by " + cmp.Or(op.By, "a person")
	}
}

// explainWaitForPerson returns nil for an operation that goes on by itself.
func (a *app) explainWaitForPerson() *explanation {
	switch {
	case a.Operation.Unconfirmed != "":
		return because(status.AwaitingConfirmation, "the sync prunes %s only once a person confirms that", a.Operation.Unconfirmed).
			withNext(status.Step{Command: observed.ConfirmCommand(a.Name)})
	case a.suspended:
		return because(status.Suspended, "the sync waits for %s, which is Suspended", a.awaited.Object).advising(observed.HowToEndSuspension)
	}
	return nil
}

func (a *app) isTooLarge() bool {
	size := 0
	for _, source := range a.Desired.Sources {
		size += len(source.Inline)
	}
	return size > document.MaxSourceBytes(document.DefaultHistoryLimit)
}
