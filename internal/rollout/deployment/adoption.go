package deployment

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Adopt is for an Application whose record is not its own. One that its set or its parent has made again keeps what it
// ran before, or deleting it would release what is held. For any other the event is nil, and the whole record starts afresh.
func Adopt(state State, f *evidence.Facts) (State, Event) {
	if state.SetUID != f.SetUID || state.Baseline == nil {
		return State{UID: f.UID, SetUID: f.SetUID}, nil
	}
	state.UID, state.History = f.UID, 0
	state.Intent, state.Timers, state.SavedResult = nil, record.Timers{}, nil
	// A deletion spares some objects, such as definitions, so only Synced shows that none is missing.
	if state.New = f.Operation == nil && !f.Synced; state.New {
		state.ToPrune = nil
	}
	state.Attempt = state.Attempt.After(record.Recreated)
	return state, Recreated{}
}

// DistrustHistory follows the first reading of an adopted Application's syncs, and takes back what history cannot tell.
func DistrustHistory(state State, f *evidence.Facts) (State, Event) {
	if isGone := f.Compared && f.Absent && f.IsLongAfterOperation(); isGone && state.Baseline != nil && !state.New {
		// It may have been deployed elsewhere.
		state.Baseline, state.Previous, state.Attempt = nil, nil, record.Attempt{Key: state.Attempt.Key, Outcome: record.Closed}
	}
	if state.Attempt.Outcome != record.Running { // What history shows was not held by anyone.
		state.Attempt.Bypassed, state.Attempt.BypassedKey = "", change.Key{}
	}
	if state.Attempt.Purpose == record.Rollback && f.Operation != nil {
		return state, FoundRollback{state.Attempt.Inputs, f.Operation.StartedAt}
	}
	return state, nil
}
