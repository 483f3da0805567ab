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
)

// advance moves the attempt on, by the table of its transitions.
func (u update) advance(event record.Event) { u.record.Attempt = u.record.Attempt.After(event) }

// readHistory accounts for deployments whose operation was replaced before the agent saw it end.
func (u update) readHistory() {
	r, op := &u.record, u.Operation
	for _, d := range u.History {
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
		wasWatched := r.Attempt.Outcome == record.Running && r.Attempt.Inputs.WithSources(d.Sources).Equal(r.Attempt.Inputs)
		if !wasWatched {
			inputs := u.lastPlace().WithSources(d.Sources)
			u.beginAttempt(record.Attempt{Key: fmt.Sprint("history-", d.Number), Inputs: inputs, StartedAt: d.StartedAt, Tool: u.toolOf(d.Automated, d.By)})
		}
		u.deployed(d.Automated, record.Stamp{By: d.By, At: d.FinishedAt})
	}
}

// readOperation follows the last full sync. sameSpec is true if the spec is as it was in the last pass.
func (u update) readOperation(sameSpec bool) {
	r, op := &u.record, u.Operation
	if !op.Full() || op.Purpose == "" && op.Phase == observed.Requested {
		if r.Attempt.Outcome == record.Running {
			u.failed("the sync's result was replaced before the agent saw it")
		}
		return
	}
	if op.Key != r.Attempt.Key {
		attempt := record.Attempt{Key: op.Key, Purpose: op.Purpose, Inputs: u.unwatchedInputs()}
		if r.Intent != nil && r.Intent.ID == op.Key {
			attempt.Inputs, attempt.DefersPruning, r.Intent = r.Intent.Inputs, r.Intent.DefersPruning, nil
		} else if op.Active() || sameSpec {
			attempt.Inputs = u.Desired.WithSources(op.Sources)
		}
		attempt.Tool = u.toolOf(op.Automated, op.By)
		u.beginAttempt(attempt)
	}
	if r.Attempt.Outcome != record.Running {
		return
	}
	if inputs := r.Attempt.Inputs.WithSources(op.Sources); op.Purpose == "" && !inputs.Equal(r.Attempt.Inputs) {
		r.Attempt.Inputs = inputs // Argo CD has resolved them.
		u.describeAttempt()
	}
	r.Attempt.StartedAt = op.StartedAt
	if r.Timers.Operation == op.Key {
		r.Attempt.StartedAt = op.StartedAt.Add(r.Timers.ParkedUntil(op.FinishedAt))
	}
	switch op.Phase {
	case observed.Succeeded:
		u.succeeded()
	case observed.Failed:
		u.failed(op.Failure())
	}
}

// lastPlace gives the destination, project and settings of a sync that nobody watched, since history has none of them.
// Assuming the old ones errs towards holding a change.
func (a *app) lastPlace() change.Inputs { return *cmp.Or(a.record.Baseline, &a.Desired) }

// unwatchedInputs adds what the last operation's own result tells. A person may have picked other options than the spec's.
func (a *app) unwatchedInputs() change.Inputs {
	op, inputs := a.Operation, a.lastPlace().WithSources(a.Operation.Sources)
	inputs.Settings.Namespace = op.Settings.Namespace
	if op.Settings.SameOptions(a.Desired.Settings) {
		inputs.Settings.Options = a.Desired.Settings.Options
	}
	return inputs
}

func (u update) beginAttempt(attempt record.Attempt) {
	attempt.Outcome = record.Running
	u.record.Attempt, u.record.Rollback, u.record.ToPrune = attempt, nil, nil
	u.describeAttempt()
}

// describeAttempt notes what the attempt changes, while the baseline is still the one before it.
func (u update) describeAttempt() {
	attempt := &u.record.Attempt
	changes := where(u.changesUpTo(attempt.Inputs), func(c *pendingChange) bool {
		return !c.Cosmetic && !u.record.Inert[document.Digest(c.IDs)]
	})
	if !isResolved(attempt.Inputs) {
		changes = nil
	}
	released := u.releasedBy(changes)
	attempt.Changes, attempt.Released, attempt.ReleasedKey = recorded(changes), summarise(released), change.KeyOfAll(keysOf(released))
	u.supersedeUnhealthy()
}

func recorded(changes []*pendingChange) record.Changes {
	var all record.Changes
	for _, c := range changes {
		for _, claim := range c.Claims {
			all = append(all, record.Change{Claim: claim, Key: c.Key(), Summary: c.Summary})
		}
		if c.releasedIn != nil {
			all = append(all, record.Change{Claim: c.releasedIn.Changes, Key: c.Key(), Summary: c.Summary})
		}
	}
	return all
}

func (u update) failed(message string) {
	r, event := &u.record, record.SyncFailed
	if termination := r.Timers.Termination; termination != nil && r.Timers.Operation == r.Attempt.Key {
		event, message = termination.Event(), termination.Message
	}
	u.advance(event)
	r.Attempt.Message = message
}

// succeeded takes a sync for a deployment, unless it deferred its pruning and rendered nothing.
func (u update) succeeded() {
	r, op := &u.record, u.Operation
	left := op.Objects(func(result observed.Result) bool { return result.Left })
	u.keepOnly(func(kept manifest.Object) bool { return slices.Contains(left, kept) })
	if r.Attempt.DefersPruning {
		applied := op.Objects(func(result observed.Result) bool { return result.Applied })
		rendersNothing := len(left) > 0 && len(applied) == 0 && !op.SkipsSynced
		if rendersNothing && r.Attempt.Purpose == record.Rollout && !u.policy().AllowEmpty {
			u.advance(record.NothingRendered)
			r.RendersNothing = r.Attempt.Inputs.Digest()
			return
		}
		r.ToPrune = objectsOutside(left, r.Guards.Kept)
	}
	u.deployed(op.Automated, record.Stamp{By: op.By, At: op.FinishedAt})
}

// deployed makes the attempt the baseline. What a person has replaced is rejected, in case they
// went back to something older. followRejection drops whatever of that is not desired.
func (u update) deployed(automated bool, stamp record.Stamp) {
	r, inputs := &u.record, u.record.Attempt.Inputs
	if u.commitsKnown && inputs.Equal(u.Desired) { // A person's sync does not say which files it has brought.
		inputs = inputs.WithFiles(r.Commits.Verdicts)
	}
	if r.Baseline != nil && !r.Baseline.Equal(inputs) {
		if !automated && isResolved(inputs) {
			u.reject(change.Diff(inputs, *r.Baseline, nil), stamp)
		}
		r.Previous = r.Baseline
		if r.Attempt.Purpose == record.Rollback {
			r.Previous = nil // A second rollback must not roll forward.
		}
	} else if r.Baseline != nil && r.Baseline.Render != inputs.Render {
		r.Previous = nil // No sync can bring back the render before, and the inputs before that were not the last change.
	}
	u.keepOtherSoaks()
	u.restartChecks()
	u.keepUndo()
	u.noteOwnSync(inputs)
	u.joinRollouts(stamp.At)
	u.announceRelease(stamp.By)
	r.Baseline = &inputs
	if !isResolved(inputs) {
		r.Baseline = nil
	}
	u.advance(record.SyncSucceeded)
	r.New, r.HealthySince, r.SoakBreak = false, time.Time{}, ""
	r.Deployment, r.RendersNothing = r.Attempt.Key, ""
	r.Content.Render, r.Content.Rerendered, r.Content.MaskedChange, r.Content.DoubtedSecrets = "", nil, "", nil
	if inputs.Equal(u.Desired) { // A key that has changed once need not be random.
		r.Content.RandomKeys = nil
	}
	u.forgetDrift()
}

// isResolved is false for a sync of local manifests.
func isResolved(inputs change.Inputs) bool {
	return len(inputs.Sources) > 0 && !slices.Contains(inputs.Revisions(), "")
}

func (u update) readComparison() {
	r := &u.record
	if r.Attempt.Unfinished() && u.isOvertaken() {
		u.advance(record.Overtaken)
	}
	switch {
	case r.Baseline != nil:
		r.New = r.New && !u.Synced
	case u.Synced && !r.Attempt.Unfinished():
		u.adoptSynced()
	case u.Absent && len(u.History) == 0 && r.History == 0:
		r.New = true
	}
}

// isOvertaken reports whether an unfinished sync has stopped mattering.
func (a *app) isOvertaken() bool {
	r := &a.record
	moved := !r.Attempt.Inputs.Equal(a.Desired)
	if !a.policy().AgentStarts {
		// With several sources, Argo CD 2.14 takes no revision that came during a sync until cleanUp has had the result removed.
		if r.Attempt.Outcome == record.Interrupted && (a.MultiSource && !a.Synced || !moved) {
			return a.Operation == nil || !a.AutoSync
		}
		return moved
	}
	return moved && a.Synced && r.Baseline != nil && r.Baseline.Equal(a.Desired) && r.Attempt.Purpose != record.Rollback
}

// readRepairOrPrune takes the result of a partial sync of the agent's that has ended.
func (u update) readRepairOrPrune() {
	r, op, intent := &u.record, u.Operation, u.record.Intent
	if intent == nil || !u.runs(intent) || !op.IsRepairOrPrune() || op.Active() {
		return
	}
	r.Intent = nil
	switch {
	case intent.Purpose == record.Repair:
		u.readRepair(intent)
	case intent.Purpose == record.Prune && op.Phase == observed.Failed:
		u.advance(record.PruneFailed)
		r.Attempt.Message = "pruning: " + op.Failure()
	case intent.Purpose == record.Prune:
		r.ToPrune = nil
	}
}
