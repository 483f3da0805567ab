package frozen

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// recoveryLimit is how long an Application that has been Healthy in a rollout may take to be so again, where no rule has a timeout.
// Kubernetes never calls a Deployment Degraded whose pods begin to crash once it has rolled out.
const recoveryLimit = 10 * time.Minute

// followHealth keeps the record of an Application that a rollout has left unhealthy. ongoing are the changes that it has
// deployed and others have not. Degraded blocks at once, and fails after the grace. A timeout fails without any.
func (u update) followHealth(ongoing record.Changes) {
	r := &u.record
	applied := r.Attempt.Outcome == record.Applied
	if u.isSyncing() || applied && !u.fresh || u.healthUnknown {
		return
	}
	u.stopClockWhileSuspended()
	if u.isWell() {
		if u.Compared && u.fresh && r.Unreachable == "" || !r.Unhealthy.Blocks() {
			r.Unhealthy = nil
		}
		return
	}
	if applied {
		ongoing = slices.Concat(r.Attempt.Changes, u.besideAttempt(ongoing))
	}

	next := *cmp.Or(r.Unhealthy, &record.Unhealthy{Since: u.now, Changes: ongoing})
	inRollout := applied || len(ongoing) > 0
	if next.DegradedSince.IsZero() && u.Health == rule.Degraded && inRollout {
		next.DegradedSince = u.now
	}
	hasRelapsed := inRollout && r.Attempt.Outcome == record.Closed && u.Error == ""
	if !next.Failed && (applied || hasRelapsed || next.Blocks()) {
		u.timeHealth(&next)
	}
	if r.Unhealthy = nil; next.Blocks() || hasRelapsed {
		r.Unhealthy = &next
	}
}

// isWell is true of Suspended too, which Argo CD gives only if every other object is Healthy.
func (a *app) isWell() bool { return a.Health == rule.Healthy || a.Health == rule.Suspended }

// timeHealth marks the failure once a timeout or the grace has run out.
func (u update) timeHealth(unhealthy *record.Unhealthy) {
	attempt, limit := u.record.Attempt, shortestTimeout(u.policy())
	switch applied := attempt.Outcome == record.Applied; {
	case applied && limit != nil && u.hasPassed(attempt.StartedAt.Add(limit.Timeout.Value())):
		unhealthy.Timeout = fmt.Sprintf("rule %q allows %s from the start of a sync", limit.Name, limit.Timeout)
	case u.Health == rule.Degraded:
		unhealthy.Failed = unhealthy.Blocks() && u.hasPassed(u.graceEnd(unhealthy)) && !u.causeAwaited
	case applied && !unhealthy.Blocks(), applied && limit != nil:
	case limit != nil && u.hasPassed(unhealthy.Since.Add(limit.Timeout.Value())):
		unhealthy.Timeout = fmt.Sprintf("rule %q allows it %s to recover", limit.Name, limit.Timeout)
	case limit == nil && u.hasPassed(unhealthy.Since.Add(recoveryLimit)):
		unhealthy.Timeout = fmt.Sprintf("it has had %s to recover", recoveryLimit)
	}
	unhealthy.Failed = unhealthy.Failed || unhealthy.Timeout != ""
}

// hasPassed asks for a pass at a moment that has not.
func (u update) hasPassed(moment time.Time) bool {
	if u.now.Before(moment) {
		u.pass.wakeAt(moment)
	}
	return !u.now.Before(moment)
}

func (a *app) graceEnd(unhealthy *record.Unhealthy) time.Time {
	return unhealthy.DegradedSince.Add(a.policy().GraceFor(unhealthy.Changes.Claims()))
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
	case a.isWell():
		return fmt.Sprintf("it was unhealthy after %s, and Argo CD has yet to confirm that it has recovered", after)
	case unhealthy.Timeout != "":
		return fmt.Sprintf("it is still %s, and %s: %s", a.Health, unhealthy.Timeout, a.cause.After(after))
	case a.Health != rule.Degraded && unhealthy.Blocks():
		return fmt.Sprintf("it was Degraded after %s, and now %s", after, a.cause)
	}
	return a.cause.After(after)
}

// explainGrace is for one that is unhealthy, and has not failed.
func (a *app) explainGrace() string {
	if a.Health != rule.Degraded || !a.record.Unhealthy.Blocks() {
		return a.explainUnhealthy()
	}
	return fmt.Sprintf("%s; that is a failure if it lasts until %s", a.explainUnhealthy(), record.FormatTime(a.graceEnd(a.record.Unhealthy)))
}
