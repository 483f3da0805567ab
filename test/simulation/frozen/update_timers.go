package frozen

import (
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// repairTimeout frees the operation slot from a repair that waits for an object that never turns Healthy.
const repairTimeout = 2 * time.Minute

// runTimers times the running operation, and notes a limit that it has reached.
func (u update) runTimers() {
	op, timers := u.Operation, &u.record.Timers
	if !op.Active() || timers.Operation != op.Key {
		*timers = record.Timers{}
	}
	if !op.Active() || op.Phase == observed.Requested {
		delete(u.memory.queries, Health)
		return
	}
	if timers.Termination != nil {
		return
	}
	if u.timeout = u.endIfMoved(); u.timeout != nil {
		return
	}
	tree := u.askHealth()
	u.findAwaited(tree)
	u.trackParking()
	if op.Parked || op.Unconfirmed != "" || op.Phase == observed.Terminating {
		timers.Objects = nil
		return
	}
	started := op.StartedAt.Add(timers.Parked)
	if op.IsRepairOrPrune() && op.Purpose != record.Prune {
		u.timeout = u.timeRepair(started)
		return
	}
	timeout := u.timeObjects(tree) // A rule may limit how long an object is Suspended.
	if timeout == nil && !u.suspended {
		timeout = u.timeSync(started)
	}
	if u.pause == nil {
		u.timeout = timeout
	}
}

// endIfMoved ends an operation of the agent's once the spec has changed in what no operation can pin.
// Its next step or retry would deploy that change, past every gate.
func (a *app) endIfMoved() *record.Termination {
	attempt, op := a.record.Attempt, a.Operation
	inputs := attempt.Inputs
	if intent := a.record.Intent; intent != nil && a.runs(intent) {
		inputs = intent.Inputs
	} else if op.Purpose == "" || op.Key != attempt.Key {
		return nil
	}
	var moved string
	namespace := a.Desired.Settings.Namespace
	switch {
	case !isResolved(inputs):
		return nil
	case inputs.Destination != a.Desired.Destination:
		moved = "destination"
	case op.Purpose == record.Rollout && len(attempt.Changes) > 0 && namespace != "" && namespace != inputs.Settings.Namespace:
		moved = "managedNamespaceMetadata"
	default:
		return nil
	}
	return &record.Termination{Outcome: record.Interrupted, Message: "the agent ended the sync, since it would have deployed the new " + moved}
}

func (u update) timeRepair(started time.Time) *record.Termination {
	if deadline := started.Add(repairTimeout); u.now.Before(deadline) {
		u.pass.wakeAt(deadline)
		return nil
	}
	message := fmt.Sprintf("the %s took over %s", u.Operation.Purpose, repairTimeout)
	return &record.Termination{Outcome: record.TimedOut, After: repairTimeout, Message: message}
}

func (u update) timeSync(started time.Time) *record.Termination {
	limit := shortestTimeout(u.policy())
	if limit == nil {
		return nil
	}
	if deadline := started.Add(limit.Timeout.Value()); u.now.Before(deadline) {
		u.pass.wakeAt(deadline)
		return nil
	}
	timeout := &record.Termination{Outcome: record.TimedOut, Rule: limit.Name, After: u.now.Sub(started).Truncate(time.Second)}
	timeout.Message = fmt.Sprintf("rule %q ended the sync after %s", limit.Name, timeout.After)
	if u.awaited != nil {
		timeout.Object = u.awaited.Object
		timeout.Message += ", while it waited for " + describeAwaited(*u.awaited)
	} else if u.Operation.Message != "" {
		timeout.Message += ", at: " + u.Operation.Failure()
	}
	return timeout
}

// trackParking stops the clock while the operation waits for a sync window or for a person.
func (u update) trackParking() {
	op, timers := u.Operation, &u.record.Timers
	switch parked := op.Parked || op.Unconfirmed != "" || u.suspended; {
	case parked && timers.ParkedSince.IsZero():
		timers.Operation, timers.ParkedSince = op.Key, u.now
		started, limit := op.StartedAt.Add(timers.Parked), shortestTimeout(u.policy())
		// Past the deadline, no agent was there to see when the wait began.
		if unseen := limit != nil && u.now.After(started.Add(limit.Timeout.Value())); unseen || len(op.Results) == 0 {
			timers.ParkedSince = started
		}
	case !parked && !timers.ParkedSince.IsZero():
		timers.Parked, timers.ParkedSince = timers.ParkedUntil(u.now), time.Time{}
	}
}

func shortestTimeout(p *policy.Policy) *rule.TerminationRule {
	var shortest *rule.TerminationRule
	for i, t := range p.Terminations {
		if t.Timeout != "" && (shortest == nil || t.Timeout.Value() < shortest.Timeout.Value()) {
			shortest = &p.Terminations[i]
		}
	}
	return shortest
}
