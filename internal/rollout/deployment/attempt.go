package deployment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// reading is a State while a sync is read into it.
type reading struct {
	Facts
	state  State
	events []Event
}

// ReadHistory accounts for an entry of Argo CD's history whose operation was replaced before the agent saw it end.
// The caller goes through the entries in order, since each sync is described as the events of the last have left things.
func ReadHistory(state State, entry observed.HistoryEntry, f Facts) (State, []Event) {
	op := f.Operation
	if entry.Number <= state.History {
		return state, nil
	}
	if op.Full() && op.Phase != observed.Failed && op.StartedAt.Equal(entry.StartedAt) { // ReadOperation knows more of it.
		if !op.Active() {
			state.History = entry.Number
		}
		return state, nil
	}
	r := &reading{Facts: f, state: state}
	r.state.History = entry.Number
	if attempt := &state.Attempt; attempt.Outcome != record.Running || !attempt.Inputs.WithSources(entry.Sources).Equal(attempt.Inputs) {
		r.begin(record.Attempt{
			Key: fmt.Sprint("history-", entry.Number), Inputs: r.lastPlace().WithSources(entry.Sources),
			StartedAt: entry.StartedAt, Tool: ToolOf(f.Facts, entry.Automated, entry.By),
		})
	}
	r.deploy(entry.Automated, record.Stamp{By: entry.By, At: entry.FinishedAt})
	return r.state, r.events
}

// ReadOperation follows the running or the last operation. sameSpec is true if the spec is as it was in the last pass.
func ReadOperation(state State, sameSpec bool, f Facts) (State, []Event) {
	state.SetUID = f.SetUID // A set can adopt an Application.
	op := f.Operation
	isFull := op.Full() && op.Key != state.Outdated && (op.Purpose != "" || op.Phase != observed.Requested)
	if state.Attempt.Outcome != record.Running && (!isFull || op.Key == state.Attempt.Key) {
		return readRepairOrPrune(state, f.Facts)
	}
	r := &reading{Facts: f, state: state}
	if !isFull {
		r.fail("the sync's result was replaced before the agent saw it")
		return readRepairOrPrune(r.state, f.Facts)
	}
	if op.Key != state.Attempt.Key {
		r.begin(r.attemptOfOperation(sameSpec))
	}
	r.followOperation()
	return r.state, r.events
}

// attemptOfOperation takes the inputs from the best source there is: the agent's intent, the spec, or the operation's result.
func (r *reading) attemptOfOperation(sameSpec bool) record.Attempt {
	op := r.Operation
	attempt := record.Attempt{Key: op.Key, Purpose: op.Purpose, Tool: ToolOf(r.Evidence(), op.Automated, op.By)}
	switch intent := r.state.Intent; {
	case r.Runs(intent):
		attempt.Inputs, attempt.DefersPruning, r.state.Intent = intent.Inputs, intent.DefersPruning, nil
	case op.Active() || sameSpec:
		attempt.Inputs = r.Wanted.WithSources(op.Sources)
		attempt.Inputs.Settings.Options = r.optionsOfOperation()
	default:
		attempt.Inputs = r.lastPlace().WithSources(op.Sources)
		attempt.Inputs.Settings.Namespace, attempt.Inputs.Settings.Options = op.Settings.Namespace, r.optionsOfOperation()
	}
	return attempt
}

// optionsOfOperation are the spec's sync options only if the operation has those. A person may have picked others,
// and the spec may have changed since the request.
func (r *reading) optionsOfOperation() []string {
	if r.Operation.Settings.SameOptions(r.Desired.Settings) {
		return r.Desired.Settings.Options
	}
	return r.lastPlace().Settings.Options
}

// lastPlace gives the destination, project and settings of a sync that nobody watched, since history has none of them.
// Assuming the old ones errs towards holding a change.
func (r *reading) lastPlace() change.Inputs { return *cmp.Or(r.state.Baseline, &r.Wanted) }

// followOperation is for an attempt that was Running, and is the Application's operation.
func (r *reading) followOperation() {
	op, attempt := r.Operation, &r.state.Attempt
	if resolved := attempt.Inputs.WithSources(op.Sources); op.Purpose == "" && !resolved.Equal(attempt.Inputs) {
		attempt.Inputs = resolved
		r.describe()
	}
	attempt.StartedAt = op.StartedAt
	if timers := r.state.Timers; timers.Operation == op.Key {
		attempt.StartedAt = op.StartedAt.Add(timers.ParkedUntil(op.FinishedAt))
	}
	switch op.Phase {
	case observed.Succeeded:
		r.succeed()
	case observed.Failed:
		r.fail(op.Failure())
	}
}

func (r *reading) begin(attempt record.Attempt) {
	attempt.Outcome, attempt.Wave = record.Running, r.WaveName
	r.state.Attempt, r.state.ToPrune, r.events = attempt, nil, append(r.events, Began{r.state.Attempt})
	r.describe()
}

// describe notes what the attempt changes. The baseline must still be the one before it.
func (r *reading) describe() {
	attempt := &r.state.Attempt
	var held record.Change
	if attempt.Changes = nil; attempt.Inputs.IsResolved() {
		attempt.Changes, held = r.Describe(&r.state, attempt.Inputs)
	}
	if attempt.Purpose != "" || !r.Mode.AgentSyncs() { // Only someone else's sync can bring what the agent holds.
		held = record.Change{}
	}
	attempt.Bypassed, attempt.BypassedKey = held.Summary, held.Key
	r.events = append(r.events, Described{attempt.Changes})
}

func (r *reading) fail(message string) {
	event, timers := record.SyncFailed, r.state.Timers
	if timers.Termination != nil && timers.Operation == r.state.Attempt.Key {
		event, message = timers.Termination.Event(), timers.Termination.Message
	}
	r.state.Attempt = r.state.Attempt.After(event)
	r.state.Attempt.Message = message
}

// succeed takes a sync for a deployment, unless it deferred its pruning and rendered nothing.
func (r *reading) succeed() {
	s, op := &r.state, r.Operation
	left := op.Objects(func(result observed.Result) bool { return result.Left })
	s.Guards = keepingOnly(s.Guards, func(kept manifest.Object) bool { return slices.Contains(left, kept) })
	if s.Attempt.DefersPruning {
		applied := op.Objects(func(result observed.Result) bool { return result.Applied })
		rendersNothing := len(left) > 0 && len(applied) == 0 && !op.SkipsSynced
		if rendersNothing && s.Attempt.Purpose == record.Rollout && !r.Policy.AllowEmpty {
			s.Attempt, s.RendersNothing = s.Attempt.After(record.NothingRendered), s.Attempt.Inputs.Digest()
			return
		}
		s.ToPrune = list.Without(left, s.Guards.Kept)
	}
	r.deploy(op.Automated, record.Stamp{By: op.By, At: op.FinishedAt})
}

// deploy makes the attempt the baseline.
func (r *reading) deploy(automated bool, stamp record.Stamp) {
	s, inputs := &r.state, r.state.Attempt.Inputs
	if len(r.Verdicts) > 0 && inputs.Equal(r.Desired) { // A person's sync does not say which files it has brought.
		inputs = inputs.WithFiles(r.Verdicts)
	}
	r.events = append(r.events, Deployed{new(*s), inputs, automated, stamp, r.IsFirstSight})
	s.Baseline, s.Wave, s.Attempt.Wave = &inputs, cmp.Or(s.Attempt.Wave, r.WaveName), ""
	if !inputs.IsResolved() {
		s.Baseline = nil
	}
	s.Attempt = s.Attempt.After(record.SyncSucceeded)
	s.New, s.Deployment, s.RendersNothing = false, s.Attempt.Key, ""
}

// readRepairOrPrune takes the result of a partial sync of the agent's that has ended.
func readRepairOrPrune(state State, f *evidence.Facts) (State, []Event) {
	op, intent := f.Operation, state.Intent
	if !f.Runs(intent) || !op.IsRepairOrPrune() || op.Active() {
		return state, nil
	}
	switch state.Intent = nil; {
	case intent.Purpose == record.Repair:
		return state, []Event{Repaired{intent}}
	case intent.Purpose != record.Prune:
	case op.Phase == observed.Failed:
		state.Attempt = state.Attempt.After(record.PruneFailed)
		state.Attempt.Message = "pruning: " + op.Failure()
	default:
		state.ToPrune = nil
	}
	return state, nil
}

// ToolOf names who has started an automated sync, unless that is the agent or Argo CD's own auto-sync.
func ToolOf(f *evidence.Facts, automated bool, by string) string {
	switch {
	case !automated || by == observed.AgentName:
		return ""
	case by == "" && f.Mode.AgentSyncs() && !f.AutoSync:
		return "an automated client that gave no name"
	}
	return by
}
