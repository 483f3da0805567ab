package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// recoveryLimit is how long an Application that has been Healthy in a rollout may take to be so again, where no rule has a timeout.
// Kubernetes never calls a Deployment Degraded whose pods begin to crash once it has rolled out.
const recoveryLimit = 10 * time.Minute

// followHealth keeps the record of an Application that a rollout has left unhealthy. ongoing are the changes that it has
// deployed and others have not. Degraded blocks at once, and fails after the grace. A timeout fails without any.
func (j *judging) followHealth(ongoing record.Changes) {
	r, attempt := j.Results, &j.Syncs.Attempt
	if !deployment.ShowsHealth(attempt, j.Evidence()) {
		return
	}
	if j.IsWell() {
		if isConfirmed := j.Compared && j.Fresh && r.Unreachable == ""; isConfirmed || !r.Unhealthy.Blocks() {
			r.Unhealthy = nil
		}
		return
	}
	applied := attempt.Outcome == record.Applied
	if applied {
		ongoing = slices.Concat(attempt.Changes, pending.NotReplaced(j.Policy, ongoing, attempt.Changes))
	}
	next := *cmp.Or(r.Unhealthy, &record.Unhealthy{Since: j.Now, Changes: ongoing})
	inRollout := applied || len(ongoing) > 0
	if next.DegradedSince.IsZero() && j.Health == rule.Degraded && inRollout {
		next.DegradedSince = j.Now
	}
	hasRelapsed := inRollout && attempt.Outcome == record.Closed && j.Error == ""
	if !next.Failed && (applied || hasRelapsed || next.Blocks()) {
		j.timeHealth(&next)
	}
	if r.Unhealthy = nil; next.Blocks() || hasRelapsed {
		r.Unhealthy = &next
	}
}

// timeHealth marks the failure once a timeout or the grace has run out.
func (j *judging) timeHealth(unhealthy *record.Unhealthy) {
	attempt, limit := &j.Syncs.Attempt, j.Policy.ShortestTimeout()
	switch applied := attempt.Outcome == record.Applied; {
	case applied && limit != nil && j.hasPassed(attempt.StartedAt.Add(limit.Timeout.Value())):
		unhealthy.Timeout = fmt.Sprintf("rule %q allows %s from the start of a sync", limit.Name, limit.Timeout)
	case j.Health == rule.Degraded:
		unhealthy.Failed = unhealthy.Blocks() && j.hasPassed(j.graceEnd(unhealthy)) && !j.CauseAwaited
	case applied && !unhealthy.Blocks(), applied && limit != nil:
	case limit != nil && j.hasPassed(unhealthy.Since.Add(limit.Timeout.Value())):
		unhealthy.Timeout = fmt.Sprintf("rule %q allows it %s to recover", limit.Name, limit.Timeout)
	case limit == nil && j.hasPassed(unhealthy.Since.Add(recoveryLimit)):
		unhealthy.Timeout = fmt.Sprintf("it has had %s to recover", recoveryLimit)
	}
	unhealthy.Failed = unhealthy.Failed || unhealthy.Timeout != ""
}

func (j *judging) hasPassed(moment time.Time) bool { return j.needs.HasPassed(moment, j.Now) }

func (v *View) graceEnd(unhealthy *record.Unhealthy) time.Time {
	return unhealthy.DegradedSince.Add(v.Policy.GraceFor(unhealthy.Changes.Claims()))
}

// stillUnhealthy gives a new sync the benefit of the doubt for the classes that it has changes of, and for no other.
func stillUnhealthy(unhealthy *record.Unhealthy, synced record.Changes, p *policy.Policy) *record.Unhealthy {
	if unhealthy == nil {
		return nil
	}
	remaining := *unhealthy
	if remaining.Changes = pending.NotReplaced(p, unhealthy.Changes, synced); len(remaining.Changes) == 0 {
		return nil
	}
	return &remaining
}

// describeUnhealthy is for an Application whose record says so.
func (v *View) describeUnhealthy() string {
	unhealthy := v.Results.Unhealthy
	after := cmp.Or(unhealthy.Changes.String(), "its sync")
	switch {
	case v.CauseAwaited && unhealthy.Failed && v.Results.Failure != "":
		return v.Results.Failure // A restart of the agent must not lose the object.
	case v.IsWell():
		return fmt.Sprintf("it was unhealthy after %s, and Argo CD has yet to confirm that it has recovered", after)
	case unhealthy.Timeout != "":
		return fmt.Sprintf("it is still %s, and %s: %s", v.Health, unhealthy.Timeout, v.Cause.After(after))
	case v.Health != rule.Degraded && unhealthy.Blocks():
		return fmt.Sprintf("it was Degraded after %s, and now %s", after, v.Cause)
	}
	return v.Cause.After(after)
}

// DescribeGrace is for an Application that is unhealthy, and has not failed.
func (v *View) DescribeGrace() string {
	unhealthy := v.Results.Unhealthy
	if v.Health != rule.Degraded || !unhealthy.Blocks() {
		return v.describeUnhealthy()
	}
	return fmt.Sprintf("%s; that is a failure if it lasts until %s", v.describeUnhealthy(), record.FormatTime(v.graceEnd(unhealthy)))
}
