package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// syncingState is for a sync that is under way. The gates are asked all the same, since a newer change may supersede it.
func (s *survey) syncingState(a *app) state {
	chosen := s.choose(a)
	current := running.with(a.explainOperation().then(chosen.followUps...))
	if chosen.wait != nil {
		current.notes = chosen.wait.notes
	}
	superseding := slices.IndexFunc(a.policy().Terminations, func(t rule.TerminationRule) bool { return t.Supersede })
	if superseding < 0 || chosen.next == nil || !a.isSupersededBy(chosen.next) {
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
	return isNewer && !attempt.Inputs.Equal(next.inputs) && !a.wouldPruneEverything(next)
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
			current.reason, current.message = status.Terminating, cause.Message
		}
	}
	return current
}

// explainOperation describes a sync that is under way.
func (a *app) explainOperation() *explanation {
	op := a.Operation
	switch {
	case a.record.Timers.Termination != nil:
		return because(status.Terminating, "%s", a.record.Timers.Termination.Message)
	case op.Phase == observed.Terminating:
		return because(status.Terminating, "someone has terminated the sync")
	case op.Parked:
		return because(status.SyncWindowClosed, "a sync window has parked the sync")
	case op.Phase == observed.Running && !op.FinishedAt.IsZero():
		return because(status.Syncing, "the last try failed: %s", a.explainFailure(op.Message))
	case op.Purpose == record.Rollback:
		return because(status.Syncing, "rolling back")
	case op.Purpose != "":
		return because(status.Syncing, "")
	case op.Automated:
		return because(status.Syncing, "started by Argo CD")
	}
	return because(status.Syncing, "started by %s", cmp.Or(op.By, "a person"))
}
