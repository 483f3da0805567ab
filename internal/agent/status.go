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
)

// Each write of a mirror wakes Argo CD's controllers, so passing states and rewordings are spared.
const (
	// mirrorDelay is how long a mirror may be out of date.
	mirrorDelay = 500 * time.Millisecond
	// rewordingDelay applies where only the message or the inert commits differ. It grows with the target, by rewordingPerApplication.
	rewordingDelay          = 3 * time.Second
	rewordingPerApplication = 50 * time.Millisecond
	// mirrorsPerPass keeps a large target's mirrors from delaying its next sync by more than one round of writes.
	mirrorsPerPass = parallelWrites
)

// mirrors returns the writes of the status annotation that are due, and queues the target for the rest.
func (c *controller) mirrors(snapshot cache.Snapshot, t *tracked, decisions []decide.Decision) []write {
	var writes []write
	if snapshot.Set != nil {
		acknowledgement := policy.Status{Version: policy.StatusVersion, Policy: snapshot.PolicyDigest}
		if snapshot.PolicyError != nil {
			acknowledgement.Reason = policy.UnreadablePolicy
		}
		if text := acknowledgement.Encode(); snapshot.Set.Mirror != text {
			writes = append(writes, func(ctx context.Context) error { return c.setMirror(ctx, snapshot.Ref, text) })
		}
	}

	due, wait := t.dueMirrors(decisions, time.Now())
	for _, d := range due {
		writes = append(writes, func(ctx context.Context) error {
			err := c.setMirror(ctx, observed.Ref{Name: d.Application.Name}, d.Status.Encode())
			if err == nil {
				before, _ := policy.ParseStatus(d.Application.Mirror)
				c.announceStatus(d, before)
			}
			return err
		})
	}
	if wait > 0 {
		c.queue.AddAfter(snapshot.Ref, wait)
	}
	return writes
}

// dueMirrors picks the mirrors to write now, and says when the next is due. Those whose
// state has changed go together, so that a reader sees one moment of the rollout.
func (t *tracked) dueMirrors(decisions []decide.Decision, now time.Time) (due []decide.Decision, wait time.Duration) {
	outdated := map[observed.Name]time.Time{}
	var changed, reworded []decide.Decision
	anyChangeIsDue := false
	for _, d := range decisions {
		if d.Status.Encode() == d.Application.Mirror {
			continue
		}
		since := cmp.Or(t.outdated[d.Application.Name], now)
		before, _ := policy.ParseStatus(d.Application.Mirror)
		delay := delayFor(before, d.Status, len(decisions))
		left := delay - now.Sub(since)
		if delay <= mirrorDelay {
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
	due = due[:min(len(due), mirrorsPerPass)]
	for _, d := range due {
		delete(outdated, d.Application.Name)
	}
	t.outdated = outdated
	return due, wait
}

func delayFor(before, after policy.Status, applications int) time.Duration {
	if before.State == policy.Settled && after.State != policy.Settled {
		return 0 // Someone may be waiting for the rollout to end.
	}
	if before.Message, before.Unchanged = after.Message, after.Unchanged; before.Encode() == after.Encode() {
		return max(rewordingDelay, time.Duration(applications)*rewordingPerApplication)
	}
	return mirrorDelay
}

// removeMirror clears the annotation from a target that has lost its policy. A set clears those of its Applications.
func (c *controller) removeMirror(ref observed.Ref, meta *observed.Meta) []write {
	if meta == nil || meta.Policy != "" || meta.Mirror == "" || meta.Deleting || c.fleet.IsGenerated(ref) {
		return nil
	}
	return []write{func(ctx context.Context) error { return c.setMirror(ctx, ref, nil) }}
}

// setMirror takes a string, or nil to remove the annotation.
func (c *controller) setMirror(ctx context.Context, ref observed.Ref, value any) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{policy.StatusAnnotation: value}}}
	if err := c.patch(ctx, ref, types.MergePatchType, patch); err != nil {
		return fmt.Errorf("write the status of %s: %w", ref, err)
	}
	return nil
}
