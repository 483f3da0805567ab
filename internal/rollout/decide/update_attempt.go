package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// assess brings an Application's record up to date with what Argo CD reports, and lists its changes.
func (p *pass) assess(a *app) {
	if a.memory != nil {
		return
	}
	a.memory = p.memory.of(observed.Ref{Name: a.Name}, &a.Meta)
	p.proveSet(a.target, 0) // The set is remembered for as long as its Applications are.
	if a.unreadable() != nil {
		return
	}
	adopting := a.record.UID != a.UID
	if adopting {
		if !a.Compared && !a.Operation.Active() {
			a.record = record.Record{}
			return
		}
		a.record = a.firstRecord()
	}
	a.upgradeRecord()
	if a.record.SetUID = a.SetUID; a.record.Baseline != nil {
		a.Desired.Render = cmp.Or(a.record.Content.Render, a.record.Baseline.Render)
	}
	if a.Compared {
		p.noteComparison(a)
	}
	a.absorbHistory()
	a.absorbOperation(!adopting && a.memory.fingerprint == a.Fingerprint)
	p.absorbErrand(a)
	a.noteReleases()
	if adopting {
		a.distrustHistory()
	}
	a.takeRequest()
	if a.fresh = p.isFresh(a); a.fresh && a.Compared && !a.isSyncing() {
		p.absorbComparison(a)
		p.absorbHealth(a, adopting)
		p.reviewRejection(a)
	}
	p.listChanges(a)
}

// absorbHistory accounts for deployments whose operation was replaced before the agent saw it end.
func (a *app) absorbHistory() {
	r, op := &a.record, a.Operation
	for _, d := range a.History {
		if d.Number <= r.History {
			continue
		}
		if op.Full() && op.Phase != observed.Failed && op.StartedAt.Equal(d.StartedAt) {
			if !op.Active() {
				r.History = d.Number
			}
			continue
		}
		r.History = d.Number
		if r.Attempt.Outcome != record.Running || !r.Attempt.Inputs.WithSources(d.Sources).Equal(r.Attempt.Inputs) {
			a.beginAttempt(record.Attempt{Key: fmt.Sprint("history-", d.Number), Inputs: a.lastPlace().WithSources(d.Sources), StartedAt: d.StartedAt})
		}
		a.deployed(d.Automated, record.Stamp{By: d.By, At: d.FinishedAt})
	}
}

// absorbOperation follows the last full sync. sameSpec is true if the spec is as it was in the last pass.
func (a *app) absorbOperation(sameSpec bool) {
	r, op := &a.record, a.Operation
	if !op.Full() || op.Purpose == "" && op.Phase == observed.Requested {
		if r.Attempt.Outcome == record.Running {
			a.failed("the sync's result was replaced before the agent saw it")
		}
		return
	}
	if op.Key != r.Attempt.Key {
		attempt := record.Attempt{Key: op.Key, Purpose: op.Purpose, Inputs: a.unwatchedInputs()}
		if r.Intent != nil && r.Intent.ID == op.Key {
			attempt.Inputs, attempt.DefersPruning, r.Intent = r.Intent.Inputs, r.Intent.DefersPruning, nil
		} else if op.Active() || sameSpec {
			attempt.Inputs = a.Desired.WithSources(op.Sources)
		}
		a.beginAttempt(attempt)
	}
	if r.Attempt.Outcome != record.Running {
		return
	}
	if inputs := r.Attempt.Inputs.WithSources(op.Sources); op.Purpose == "" && !inputs.Equal(r.Attempt.Inputs) {
		r.Attempt.Inputs, r.Attempt.Classes = inputs, a.classesUpTo(inputs) // Argo CD has resolved them.
	}
	if r.Attempt.StartedAt = op.StartedAt; r.Timers.Operation == op.Key {
		r.Attempt.StartedAt = op.StartedAt.Add(r.Timers.Parked)
	}
	switch op.Phase {
	case observed.Succeeded:
		if a.absorbDeferredPruning() {
			a.deployed(op.Automated, record.Stamp{By: op.By, At: op.FinishedAt})
		}
	case observed.Failed:
		a.failed(op.Message)
	}
}

// lastPlace gives the destination, project and settings of a sync that nobody watched, since history has none of them.
// Assuming the old ones errs towards holding a change.
func (a *app) lastPlace() change.Inputs { return *cmp.Or(a.record.Baseline, &a.Desired) }

// unwatchedInputs adds what the last operation's own result tells. A person may have picked other options than the spec's.
func (a *app) unwatchedInputs() change.Inputs {
	op, inputs := a.Operation, a.lastPlace().WithSources(a.Operation.Sources)
	if inputs.Settings.Namespace = op.Settings.Namespace; op.Settings.SameOptions(a.Desired.Settings) {
		inputs.Settings.Options = a.Desired.Settings.Options
	}
	return inputs
}

func (a *app) beginAttempt(attempt record.Attempt) {
	attempt.Outcome, attempt.Classes = record.Running, a.classesUpTo(attempt.Inputs)
	a.record.Attempt, a.record.Rollback, a.record.ToPrune = attempt, nil, nil
}

func (a *app) failed(message string) {
	r := &a.record
	r.Attempt.Outcome, r.Attempt.Message = record.Failed, message
	if termination := r.Timers.Termination; termination != nil && r.Timers.Operation == r.Attempt.Key {
		r.Attempt.Outcome, r.Attempt.Message = termination.Outcome, termination.Message
	}
}

// deployed makes the attempt the baseline. What a person has replaced is rejected, in case they
// went back to something older. reviewRejection drops whatever of that the target does not have.
func (a *app) deployed(automated bool, stamp record.Stamp) {
	r, inputs := &a.record, a.record.Attempt.Inputs
	if r.Baseline != nil && !r.Baseline.Equal(inputs) {
		if !automated && isResolved(inputs) {
			a.reject(change.Diff(inputs, *r.Baseline, nil), stamp)
		}
		if r.Previous = r.Baseline; r.Attempt.Purpose == record.Rollback {
			r.Previous = nil // A second rollback must not roll forward.
		}
	} else if r.Baseline != nil && r.Baseline.Render != inputs.Render {
		r.Previous = nil // No sync can bring back the render before, and the inputs before that were not the last change.
	}
	a.keepOtherSoaks()
	if r.Baseline = &inputs; !isResolved(inputs) {
		r.Baseline = nil
	}
	r.Attempt.Outcome, r.New, r.HealthySince = record.Applied, false, time.Time{}
	r.Deployment, r.RendersNothing = r.Attempt.Key, ""
	r.Content.Render, r.Content.Rerendered, r.Content.MaskedChange = "", nil, ""
	if inputs.Equal(a.Desired) { // A key that has changed once need not be random.
		r.Content.RandomKeys = nil
	}
	a.forgetDrift()
}

// isResolved is false for a sync of local manifests.
func isResolved(inputs change.Inputs) bool {
	return len(inputs.Sources) > 0 && !slices.Contains(inputs.Revisions(), "")
}

func (p *pass) absorbComparison(a *app) {
	r := &a.record
	if r.Attempt.Unfinished() && a.isOvertaken() {
		r.Attempt.Outcome = record.Closed
	}
	switch {
	case r.Baseline != nil:
		r.New = r.New && !a.Synced
	case a.Synced && !r.Attempt.Unfinished():
		p.adoptSynced(a)
	case a.Absent && len(a.History) == 0 && r.History == 0:
		r.New = true
	}
}

// isOvertaken reports whether an unfinished sync has stopped mattering.
func (a *app) isOvertaken() bool {
	r := &a.record
	moved := !r.Attempt.Inputs.Equal(a.Desired)
	if !a.policy().AgentStarts {
		return moved || r.Attempt.Outcome == record.Interrupted && (a.Operation == nil || !a.AutoSync)
	}
	return moved && a.Synced && r.Baseline != nil && r.Baseline.Equal(a.Desired) && r.Attempt.Purpose != record.Rollback
}

func (p *pass) absorbHealth(a *app, adopting bool) {
	r := &a.record
	switch {
	case a.Health == rule.Degraded:
		r.HealthySince, r.Soaks = time.Time{}, nil
	case a.Health != rule.Healthy:
	case !r.HealthySince.IsZero():
	case adopting && a.Operation.Full() && a.fromLongAgo():
		r.HealthySince = latest(a.Operation.FinishedAt, a.HealthChangedAt)
	default:
		r.HealthySince = p.Now
	}
	if a.Health == rule.Healthy && r.Attempt.Outcome == record.Applied {
		r.Attempt.Outcome = record.Closed
	}
}
