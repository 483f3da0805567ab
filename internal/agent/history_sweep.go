package agent

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// historySweepInterval is long, since a sweep reads every history.
const historySweepInterval = time.Hour

func (c *controller) sweepHistories(ctx context.Context) {
	isGone := func(target observed.Ref) bool {
		watched := len(c.Cluster.Watched) == 0 || slices.Contains(c.Cluster.Watched, target.Name.Namespace)
		meta := c.fleet.Meta(target)
		return watched && (meta == nil || meta.Policy == "")
	}
	var goneAt map[observed.Ref]time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) { goneAt = c.sweepGoneHistories(ctx, isGone, goneAt, time.Now()) }, historySweepInterval)
}

// sweepGoneHistories deletes the histories whose targets have been gone for keptForReturn. goneAt says since when, and it returns that for the next sweep.
func (c *controller) sweepGoneHistories(ctx context.Context, isGone func(observed.Ref) bool, goneAt map[observed.Ref]time.Time, now time.Time) map[observed.Ref]time.Time {
	stillGone := map[observed.Ref]time.Time{}
	err := store.In(c.Cluster).EachHistory(ctx, func(stored store.StoredHistory) {
		if !isGone(stored.Target) {
			return
		}
		since, known := goneAt[stored.Target]
		if !known {
			since = now
		}
		if stillGone[stored.Target] = since; now.Sub(since) < keptForReturn {
			return
		}
		if err := store.In(c.Cluster).Delete(ctx, &stored.Entry); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			c.Log.Warn("Cannot delete an unused history", "configMap", stored.Entry.Name, "error", err)
		}
	})
	if err != nil && ctx.Err() == nil {
		c.Log.Warn("Cannot look for unused histories", "error", err)
		return goneAt
	}
	return stillGone
}
