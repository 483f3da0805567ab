package deployment

import (
	"cmp"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// repairTimeout frees the operation slot from a repair that waits for an object that never turns Healthy.
const repairTimeout = 2 * time.Minute

// Timing is how a running operation gets on.
type Timing struct {
	// Limit is the cause for ending it, once one of its timers has run out or its spec has moved.
	Limit *record.Termination
	// Awaited is the object that it waits for. Suspended is true if all that it waits for is Suspended.
	Awaited   *observed.Cause
	Suspended bool

	Needs evidence.Needs
	// Notes are for the status.
	Notes []string
}

// timer times one operation.
type timer struct {
	*evidence.Facts
	Timing
	timers record.Timers
	// tree is the resource tree, if it is answered.
	tree evidence.Reply[evidence.Tree]
}

// RunTimers times the running operation, and finds out whether it has reached a limit.
func RunTimers(state State, f *evidence.Facts) (State, Timing) {
	op := f.Operation
	state.Attempt = stopClockWhileSuspended(state.Attempt, f)
	if !op.Active() || state.Timers.Operation != op.Key {
		state.Timers = record.Timers{}
	}
	var idle Timing
	if !op.Active() || op.Phase == observed.Requested {
		idle.Needs.Add(evidence.Health.Forget(f))
		return state, idle
	}
	if state.Timers.Termination != nil {
		return state, idle
	}
	if moved := endIfMoved(&state, f); moved != nil {
		return state, Timing{Limit: moved}
	}
	t := timer{Facts: f, timers: state.Timers}
	t.run()
	state.Timers = t.timers
	return state, t.Timing
}

func (t *timer) run() {
	op := t.Operation
	t.findAwaited()
	t.trackParking()
	if waitsForOthers(op) || op.Phase == observed.Terminating {
		t.timers.Objects = nil
		return
	}
	started := op.StartedAt.Add(t.timers.Parked)
	if op.IsRepairOrPrune() && op.Purpose != record.Prune {
		if t.Needs.HasPassed(started.Add(repairTimeout), t.Now) {
			t.Limit = &record.Termination{Outcome: record.TimedOut, After: repairTimeout, Message: fmt.Sprintf("the %s took over %s", op.Purpose, repairTimeout)}
		}
		return
	}
	limit := t.timeObjects() // A rule may limit how long an object is Suspended.
	if limit == nil && !t.Suspended {
		limit = t.timeSync(started)
	}
	if t.Pause == nil {
		t.Limit = limit
	}
}

// waitsForOthers is true of an operation that a sync window has parked, or that waits for a confirmation.
func waitsForOthers(op *observed.Operation) bool { return op.Parked || op.Unconfirmed != "" }

// endIfMoved ends an operation of the agent's once the spec has changed in what no operation can pin.
// Its next step or retry would deploy that change, past every gate.
func endIfMoved(s *State, f *evidence.Facts) *record.Termination {
	op, inputs := f.Operation, s.Attempt.Inputs
	if f.Runs(s.Intent) {
		inputs = s.Intent.Inputs
	} else if op.Purpose == "" || op.Key != s.Attempt.Key {
		return nil
	}
	var moved string
	namespace, rollsOut := f.Desired.Settings.Namespace, op.Purpose == record.Rollout && len(s.Attempt.Changes) > 0
	switch {
	case !inputs.IsResolved():
		return nil
	case inputs.Destination != f.Desired.Destination:
		moved = "destination"
	case rollsOut && namespace != "" && namespace != inputs.Settings.Namespace:
		moved = "managedNamespaceMetadata"
	default:
		return nil
	}
	return &record.Termination{Outcome: record.Interrupted, Message: "the agent ended the sync, since it would have deployed the new " + moved}
}

func (t *timer) timeSync(started time.Time) *record.Termination {
	limit := t.Policy.ShortestTimeout()
	if limit == nil || !t.Needs.HasPassed(started.Add(limit.Timeout.Value()), t.Now) {
		return nil
	}
	timeout := &record.Termination{Outcome: record.TimedOut, Rule: limit.Name, After: t.Now.Sub(started).Truncate(time.Second)}
	timeout.Message = fmt.Sprintf("rule %q ended the sync after %s", limit.Name, timeout.After)
	if t.Awaited != nil {
		timeout.Object = t.Awaited.Object
		timeout.Message += ", while it waited for " + t.DescribeAwaited()
	} else if t.Operation.Message != "" {
		timeout.Message += ", at: " + t.Operation.Failure()
	}
	return timeout
}

// trackParking stops the clock while the operation waits for a sync window or for a person.
func (t *timer) trackParking() {
	op, timers := t.Operation, &t.timers
	switch parked := waitsForOthers(op) || t.Suspended; {
	case parked && timers.ParkedSince.IsZero():
		timers.Operation, timers.ParkedSince = op.Key, t.Now
		started, limit := op.StartedAt.Add(timers.Parked), t.Policy.ShortestTimeout()
		// Past the deadline, no agent was there to see when the wait began.
		if unseen := limit != nil && t.Now.After(started.Add(limit.Timeout.Value())); unseen || len(op.Results) == 0 {
			timers.ParkedSince = started
		}
	case !parked && !timers.ParkedSince.IsZero():
		timers.Parked, timers.ParkedSince = timers.ParkedUntil(t.Now), time.Time{}
	}
}

// ShowsHealth reports whether the Application's health can be held against its last sync.
func ShowsHealth(attempt *record.Attempt, f *evidence.Facts) bool {
	awaitsStatus := attempt.Outcome == record.Applied && !f.Fresh
	return !awaitsStatus && !f.IsSyncing() && !f.HealthUnknown
}

// stopClockWhileSuspended keeps that time out of the timeout that runs from the start of a sync until the Application is Healthy.
func stopClockWhileSuspended(attempt record.Attempt, f *evidence.Facts) record.Attempt {
	switch suspended := f.Health == rule.Suspended && attempt.Outcome == record.Applied; {
	case !ShowsHealth(&attempt, f):
	case suspended && attempt.SuspendedSince.IsZero():
		attempt.SuspendedSince = clock.Latest(attempt.StartedAt, cmp.Or(f.HealthChangedAt, f.Now))
	case !suspended && !attempt.SuspendedSince.IsZero():
		attempt.StartedAt, attempt.SuspendedSince = attempt.StartedAt.Add(f.Now.Sub(attempt.SuspendedSince)), time.Time{}
	}
	return attempt
}
