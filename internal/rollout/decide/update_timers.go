package decide

import (
	"fmt"
	"slices"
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
	u.trackParking()
	if op.Parked || op.Phase == observed.Terminating {
		return
	}
	started := op.StartedAt.Add(timers.Parked)
	if op.IsRepairOrPrune() && op.Purpose != record.Prune {
		u.timeout = u.timeRepair(started)
		return
	}
	timeout := u.timeObjects()
	if timeout == nil {
		timeout = u.timeSync(started)
	}
	if u.pause == nil {
		u.timeout = timeout
	}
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
	if i := slices.IndexFunc(u.Operation.Results, func(r observed.Result) bool { return r.Running }); i >= 0 {
		timeout.Object = u.Operation.Results[i].Object
		timeout.Message += ", while it waited for " + timeout.Object.String()
	}
	return timeout
}

func (u update) trackParking() {
	timers := &u.record.Timers
	switch parked := u.Operation.Parked; {
	case parked && timers.ParkedSince.IsZero():
		timers.Operation, timers.ParkedSince, timers.Objects = u.Operation.Key, u.now, nil
		if len(u.Operation.Results) == 0 { // It has done nothing yet.
			timers.ParkedSince = u.Operation.StartedAt.Add(timers.Parked)
		}
	case !parked && !timers.ParkedSince.IsZero():
		timers.Parked, timers.ParkedSince = timers.Parked+u.now.Sub(timers.ParkedSince), time.Time{}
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
