package deployment

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Adopt is for an Application whose record is not its own. One that its set or its parent has made again, or that was
// restored from a backup, keeps what it ran before, or deleting it would release what is held. For any other the event
// is nil, and the whole record starts afresh.
func Adopt(state State, f *evidence.Facts) (State, Event) {
	if !f.Ledger.IsOfTarget(&state, f.Application) || state.Baseline == nil && f.Operation == nil {
		return State{UID: f.UID, SetUID: f.SetUID}, nil
	}
	if op := f.Operation; op != nil && (op.Key == state.Attempt.Key || f.Runs(state.Intent)) {
		state.UID = f.UID
		return state, Restored{}
	}
	state.UID, state.History, state.Outdated = f.UID, 0, ""
	state.Intent, state.Timers, state.SavedResult = nil, record.Timers{}, nil
	// A backup brings back syncs that the record has accounted for.
	for _, entry := range f.History {
		if !entry.StartedAt.After(state.Attempt.StartedAt) {
			state.History = entry.Number
		}
	}
	if op := f.Operation; op != nil && op.IsOlderThan(&state.Attempt) {
		state.Outdated = op.Key
	}
	// A deletion spares some objects, such as definitions, so only Synced shows that none is missing.
	if state.New = f.Operation == nil && len(f.History) == 0 && !f.Synced || state.Outdated == "" && isFirstRollout(f.Application); state.New {
		state.ToPrune = nil
	}
	state.Attempt = state.Attempt.After(record.Recreated)
	return state, Recreated{}
}

// isFirstRollout reports whether an Application's only sync is the agent's, which a record from an older backup has yet to read.
func isFirstRollout(a *observed.Application) bool {
	op := a.Operation
	return op.Full() && op.Purpose == record.Rollout && !slices.ContainsFunc(a.History, func(e observed.HistoryEntry) bool { return !e.StartedAt.Equal(op.StartedAt) })
}

// DistrustHistory follows the first reading of an adopted Application's syncs, and takes back what history cannot tell.
// isRemembered is true if it has kept the record of an earlier one.
func DistrustHistory(state State, isRemembered bool, f *evidence.Facts) (State, Event) {
	isGone := f.Compared && f.Absent && f.IsLongAfterOperation()
	if state.Baseline != nil && !state.New && (isGone || !isRemembered && hasMoved(f)) {
		// It may have been deployed elsewhere.
		state.Baseline, state.Attempt = nil, record.Attempt{Key: state.Attempt.Key, Outcome: record.Closed}
	}
	if state.Attempt.Outcome != record.Running { // What history shows was not held by anyone.
		state.Attempt.Bypassed, state.Attempt.BypassedKey = "", change.Key{}
	}
	if state.Attempt.Purpose == record.Rollback && f.Operation != nil && !isRemembered && len(f.Stops) == 0 {
		return state, FoundRollback{state.Attempt.Inputs, f.Operation.StartedAt}
	}
	return state, nil
}

// hasMoved reports whether there are signs of a pending change to what history lacks: the destination, the project or the
// settings. One is an object that a sync would move to another namespace, and another is the status that an agent has left.
func hasMoved(f *evidence.Facts) bool {
	for _, object := range f.LeftOver {
		if object.Namespace = f.Desired.Destination.Namespace; slices.Contains(f.OutOfSync, object) {
			return true
		}
	}
	left, _ := status.Parse(f.StatusText)
	return slices.ContainsFunc(left.Pending, func(c status.PendingChange) bool { return c.Key.IsOfPlace() })
}

// TakeOver says whether the Application's next sync is a first deployment over objects that exist.
func TakeOver(state State, isFirst bool) State {
	state.New = isFirst
	return state
}
