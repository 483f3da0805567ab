package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Each write of a status wakes Argo CD's controllers, so passing states and rewordings are spared.
const (
	// statusDelay is how long a status may be out of date.
	statusDelay = 500 * time.Millisecond
	// rewordingDelay applies where only the explanation, the blocker or the inert commits differ. It grows with the target, by rewordingPerApplication.
	rewordingDelay          = 3 * time.Second
	rewordingPerApplication = 50 * time.Millisecond
	// statusesPerPass keeps a large target's statuses from delaying its next sync by more than one round of writes.
	statusesPerPass = parallelWrites
)

// statusWrites returns the writes of the status annotation that are due, and queues the target for the rest.
func (c *controller) statusWrites(target cache.View, t *targetState, decisions []decide.Decision) []write {
	var writes []write
	if target.Set != nil {
		acknowledgement := status.Status{Version: status.Version, Policy: target.PolicyDigest, Endpoints: c.endpointNames(), Claim: target.Claim(target.Ledger)}
		if target.PolicyError != nil {
			acknowledgement.Reason = status.UnreadablePolicy
		}
		for i := range decisions {
			decisions[i].Status.Claim = status.Claim{Namespace: acknowledgement.Claim.Namespace, Since: acknowledgement.Claim.Since}
		}
		if text := acknowledgement.Encode(); target.Set.StatusText != text {
			writes = append(writes, func(ctx context.Context) error { return c.setStatus(ctx, target.Ref, text) })
		}
	} else if len(decisions) > 0 { // A standalone Application's status is its acknowledgement too.
		if decisions[0].Status.Claim = target.Claim(target.Ledger); target.Policy != nil && len(target.Policy.Checks) > 0 {
			decisions[0].Status.Endpoints = c.endpointNames()
		}
	}
	c.addNotices(target, decisions, time.Now())
	due, wait := t.dueStatuses(decisions, time.Now())
	for _, d := range due {
		writes = append(writes, func(ctx context.Context) error {
			err := c.setStatus(ctx, observed.Ref{Name: d.Application.Name}, d.Status.Encode())
			if err == nil {
				c.announce(target.Ref, d.Application, d.Transitions.OnStatus)
			}
			return err
		})
	}
	if wait > 0 {
		c.queue.AddAfter(target.Ref, wait)
	}
	return writes
}

// dueStatuses picks the statuses to write now, and says when the next is due. Those whose
// state has changed go together, so that a reader sees one moment of the rollout.
func (t *targetState) dueStatuses(decisions []decide.Decision, now time.Time) (due []decide.Decision, wait time.Duration) {
	outdated := map[observed.Name]time.Time{}
	var changed, reworded []decide.Decision
	anyChangeIsDue := false
	for _, d := range decisions {
		if d.Status.Encode() == d.Application.StatusText {
			continue
		}
		since := cmp.Or(t.outdated[d.Application.Name], now)
		before, _ := status.Parse(d.Application.StatusText)
		delay := delayFor(before, d.Status, len(decisions))
		left := delay - now.Sub(since)
		if delay <= statusDelay {
			changed, anyChangeIsDue = append(changed, d), anyChangeIsDue || left <= 0
		} else if left <= 0 {
			reworded = append(reworded, d)
		}
		if left = max(left, time.Millisecond); wait == 0 || left < wait {
			wait = left
		}
		outdated[d.Application.Name] = since
	}
	if anyChangeIsDue {
		due = changed
	}
	due = append(due, reworded...)
	due = due[:min(len(due), statusesPerPass)]
	for _, d := range due {
		delete(outdated, d.Application.Name)
	}
	t.outdated = outdated
	return due, wait
}

func delayFor(before, after status.Status, applications int) time.Duration {
	if before.State == status.Settled && after.State != status.Settled {
		return 0 // Someone may be waiting for the rollout to end.
	}
	before.Explanation, before.Unchanged = after.Explanation, after.Unchanged
	if before.Failure != "" && after.Failure != "" {
		before.Failure = after.Failure
	}
	if before.Blocker != nil && after.Blocker != nil {
		before.Blocker = after.Blocker
	}
	if before.Soak != nil && after.Soak != nil {
		before.Soak = after.Soak
	}
	if before.Encode() == after.Encode() {
		return max(rewordingDelay, time.Duration(applications)*rewordingPerApplication)
	}
	return statusDelay
}

// removeStatus clears the annotation from a target that has lost its policy. A set clears those of its Applications.
func (c *controller) removeStatus(ref observed.Ref, meta *observed.Meta) []write {
	if meta == nil || meta.Policy != "" || meta.StatusText == "" || meta.Deleting || c.fleet.IsGenerated(ref) {
		return nil
	}
	return []write{func(ctx context.Context) error { return c.setStatus(ctx, ref, nil) }}
}

// setStatus takes a string, or nil to remove the annotation.
func (c *controller) setStatus(ctx context.Context, ref observed.Ref, value any) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{policy.StatusAnnotation: value}}}
	if err := c.patch(ctx, ref, types.MergePatchType, patch); err != nil {
		return fmt.Errorf("write the status of %s: %w", ref, err)
	}
	return nil
}
