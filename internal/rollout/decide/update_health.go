package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// followHealth keeps the record of an Application that a rollout has left unhealthy. ongoing are the changes that it has
// deployed and others have not. Degraded blocks at once, and fails after the grace. A timeout fails without any.
func (u update) followHealth(ongoing record.Changes) {
	r := &u.record
	applied := r.Attempt.Outcome == record.Applied
	if u.isSyncing() || applied && !u.fresh {
		return
	}
	u.stopClockWhileSuspended()
	if applied {
		ongoing = slices.Concat(r.Attempt.Changes, u.besideAttempt(ongoing))
	}
	switch {
	case u.Health == rule.Healthy && u.Compared && u.fresh && r.Unreachable == "":
		r.Unhealthy = nil
	case u.Health == rule.Suspended && r.Unhealthy != nil && !r.Unhealthy.Failed:
		r.Unhealthy = nil
	case u.Health == rule.Degraded && r.Unhealthy == nil && (applied || len(ongoing) > 0):
		r.Unhealthy = &record.Unhealthy{Since: u.now, Changes: ongoing}
	}
	if r.Unhealthy != nil && r.Unhealthy.Failed || u.Health == rule.Healthy || u.Health == rule.Suspended {
		return
	}

	if limit := shortestTimeout(u.policy()); limit != nil && applied && u.hasPassed(r.Attempt.StartedAt.Add(limit.Timeout.Value())) {
		timeout := fmt.Sprintf("rule %q allows %s from the start of a sync", limit.Name, limit.Timeout)
		r.Unhealthy = &record.Unhealthy{Since: u.now, Changes: ongoing, Failed: true, Timeout: timeout}
	} else if u.Health == rule.Degraded && r.Unhealthy != nil && u.hasPassed(u.graceEnd()) && !u.causeAwaited {
		r.Unhealthy = &record.Unhealthy{Since: r.Unhealthy.Since, Changes: r.Unhealthy.Changes, Failed: true}
	}
}

// hasPassed asks for a pass at a moment that has not.
func (u update) hasPassed(moment time.Time) bool {
	if u.now.Before(moment) {
		u.pass.wakeAt(moment)
	}
	return !u.now.Before(moment)
}

func (a *app) graceEnd() time.Time {
	unhealthy := a.record.Unhealthy
	return unhealthy.Since.Add(a.policy().GraceFor(unhealthy.Changes.Claims()))
}

// stopClockWhileSuspended keeps that time out of the timeout that runs until the Application is Healthy.
func (u update) stopClockWhileSuspended() {
	attempt := &u.record.Attempt
	switch suspended := u.Health == rule.Suspended && attempt.Outcome == record.Applied; {
	case suspended && attempt.SuspendedSince.IsZero():
		attempt.SuspendedSince = latest(cmp.Or(u.HealthChangedAt, u.now), attempt.StartedAt)
	case !suspended && !attempt.SuspendedSince.IsZero():
		attempt.StartedAt, attempt.SuspendedSince = attempt.StartedAt.Add(u.now.Sub(attempt.SuspendedSince)), time.Time{}
	}
}

// supersedeUnhealthy gives a new sync the benefit of the doubt for the classes that it has changes of, and for no other.
func (u update) supersedeUnhealthy() {
	r := &u.record
	if r.Unhealthy == nil {
		return
	}
	remaining := *r.Unhealthy
	remaining.Changes = u.besideAttempt(remaining.Changes)
	if r.Unhealthy = &remaining; len(remaining.Changes) == 0 {
		r.Unhealthy = nil
	}
}

// explainUnhealthy is for an Application whose record says so.
func (a *app) explainUnhealthy() string {
	unhealthy := a.record.Unhealthy
	after := cmp.Or(unhealthy.Changes.String(), "its sync")
	switch {
	case a.causeAwaited && unhealthy.Failed && a.record.Failure != "":
		return a.record.Failure // A restart of the agent must not lose the object.
	case a.Health == rule.Healthy:
		return fmt.Sprintf("it was unhealthy after %s, and Argo CD has yet to confirm that it has recovered", after)
	case unhealthy.Timeout != "":
		return fmt.Sprintf("it is still %s, and %s: %s", a.Health, unhealthy.Timeout, a.cause.After(after))
	case a.Health != rule.Degraded:
		return fmt.Sprintf("it was Degraded after %s, and now %s", after, a.cause)
	}
	return a.cause.After(after)
}

// explainGrace is for one that is unhealthy, and has not failed.
func (a *app) explainGrace() string {
	if a.Health != rule.Degraded {
		return a.explainUnhealthy()
	}
	return fmt.Sprintf("%s; that is a failure if it lasts until %s", a.explainUnhealthy(), record.FormatTime(a.graceEnd()))
}
