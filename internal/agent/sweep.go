package agent

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
)

const (
	// sweepInterval is also how long a record outlives its use, since another shard may have just written it.
	sweepInterval = 5 * time.Minute
	// keptForReturn is how long what is stored outlives an Application or a target that may come back.
	keptForReturn = 24 * time.Hour
)

// sweep deletes the records and the ledgers that nothing needs any more. A snapshot goes with its record.
func (c *controller) sweep(ctx context.Context) {
	orphanedAt := map[string]time.Time{}
	for _, orphan := range c.fleet.Orphans() {
		since, known := c.orphanedAt[orphan.Name]
		if !known {
			since = time.Now()
		}
		orphanedAt[orphan.Name] = since
		kept := sweepInterval
		if orphan.MayReturn {
			kept = keptForReturn
		}
		watched := len(c.Cluster.Watched) == 0 || slices.Contains(c.Cluster.Watched, orphan.Namespace)
		if !watched || time.Since(since) < kept {
			continue
		}
		if err := store.In(c.Cluster).Delete(ctx, orphan.Entry); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			c.Log.Warn("Cannot delete an unused record or ledger", "configMap", orphan.Name, "error", err)
		}
	}
	c.orphanedAt = orphanedAt
}
