package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// assess brings an Application's record up to date with what Argo CD reports, and lists its changes.
func (p *pass) assess(a *app) {
	if a.seen != nil {
		return
	}
	a.seen = p.memory.sight(observed.Ref{Name: a.Name}, &a.Meta)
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
		a.record = record.Record{UID: a.UID}
	}
	a.absorbHistory()
	a.absorbOperation()
	p.absorbErrand(a)
	if adopting {
		a.doubtThePast()
	}
	a.takeRequest()
	if a.fresh = p.isFresh(a); a.fresh && a.Compared && !a.busy() {
		a.absorbComparison()
		p.absorbHealth(a, adopting)
		p.reviewRejection(a)
	}
	a.listChanges()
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

func (a *app) absorbOperation() {
	r, op := &a.record, a.Operation
	if !op.Full() || op.Purpose == "" && op.Phase == observed.Requested {
		if r.Attempt.Outcome == record.Running {
			a.failed("the sync's result was replaced before the agent saw it")
		}
		return
	}
	if op.Key != r.Attempt.Key {
		attempt := record.Attempt{Key: op.Key, Purpose: op.Purpose, Inputs: a.lastPlace().WithSources(op.Sources)}
		if r.Intent != nil && r.Intent.ID == op.Key {
			attempt.Inputs, r.Intent = r.Intent.Inputs, nil
		} else if op.Active() {
			attempt.Inputs = a.Target.WithSources(op.Sources)
		}
		a.beginAttempt(attempt)
	}
	if r.Attempt.Outcome != record.Running {
		return
	}
	if inputs := r.Attempt.Inputs.WithSources(op.Sources); op.Purpose == "" && !inputs.Equal(r.Attempt.Inputs) {
		r.Attempt.Inputs, r.Attempt.Classes = inputs, a.classesUpTo(inputs) // Argo CD has resolved them.
	}
	if r.Attempt.StartedAt = op.StartedAt; r.Clocks.Operation == op.Key {
		r.Attempt.StartedAt = op.StartedAt.Add(r.Clocks.Parked)
	}
	switch op.Phase {
	case observed.Succeeded:
		a.deployed(op.Automated, record.Stamp{By: op.By, At: op.FinishedAt})
	case observed.Failed:
		a.failed(op.Message)
	}
}

// lastPlace gives the destination and project of a sync that nobody watched, since Argo CD records neither.
// Assuming the old ones errs towards holding a change of place.
func (a *app) lastPlace() change.Inputs { return *cmp.Or(a.record.Baseline, &a.Target) }

func (a *app) beginAttempt(attempt record.Attempt) {
	attempt.Outcome, attempt.Classes = record.Running, a.classesUpTo(attempt.Inputs)
	a.record.Attempt, a.record.Rollback = attempt, nil
}

func (a *app) failed(message string) {
	r := &a.record
	r.Attempt.Outcome, r.Attempt.Message = record.Failed, message
	if ending := r.Clocks.Ending; ending != nil && r.Clocks.Operation == r.Attempt.Key {
		r.Attempt.Outcome, r.Attempt.Message = ending.Outcome, ending.Message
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
	}
	a.keepOtherSoaks()
	if r.Baseline = &inputs; !isResolved(inputs) {
		r.Baseline = nil
	}
	r.Attempt.Outcome, r.New, r.HealthySince = record.Applied, false, time.Time{}
	a.forgetDrift()
	a.seen.clean = cleanSpell{}
	if op := a.Operation; op.Full() && op.Key == r.Attempt.Key {
		a.seen.clean = cleanSpell{until: op.FinishedAt, objects: len(appliedObjects(op))}
	}
}

// isResolved is false for a sync of local manifests.
func isResolved(inputs change.Inputs) bool {
	return len(inputs.Sources) > 0 && !slices.Contains(inputs.Revisions(), "")
}

// doubtThePast guards a first record against what history cannot tell.
func (a *app) doubtThePast() {
	r := &a.record
	if a.Compared && a.Absent && r.Baseline != nil && a.fromLongAgo() { // It may have been deployed elsewhere.
		r.Baseline, r.Previous, r.Attempt = nil, nil, record.Attempt{Key: r.Attempt.Key, Outcome: record.Closed}
	}
	if r.Attempt.Purpose == record.Rollback {
		a.reject(change.Diff(r.Attempt.Inputs, a.Target, nil), record.Stamp{At: a.Operation.StartedAt})
	}
}

// fromLongAgo reports whether Argo CD has compared the Application well after its last operation.
func (a *app) fromLongAgo() bool {
	op := a.Operation
	return op == nil || !op.Active() && a.ComparedAt.After(op.FinishedAt.Add(comparisonSlack))
}

func (a *app) absorbComparison() {
	r := &a.record
	if r.Attempt.Unfinished() && a.isOvertaken() {
		r.Attempt.Outcome = record.Closed
	}
	switch {
	case a.Synced && !r.Attempt.Unfinished():
		if r.Baseline == nil || !r.Baseline.Equal(a.Target) {
			r.Baseline, r.New = &a.Target, false
			a.forgetDrift()
		}
	case r.Baseline == nil && a.Absent && len(a.History) == 0 && r.History == 0:
		r.New = true
	}
}

// isOvertaken reports whether an unfinished sync has stopped mattering.
func (a *app) isOvertaken() bool {
	r := &a.record
	moved := !r.Attempt.Inputs.Equal(a.Target)
	if !a.policy().AgentStarts {
		return moved || r.Attempt.Outcome == record.Interrupted && (a.Operation == nil || !a.AutoSync)
	}
	return moved && a.Synced && r.Baseline != nil && r.Baseline.Equal(a.Target) && r.Attempt.Purpose != record.Rollback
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
