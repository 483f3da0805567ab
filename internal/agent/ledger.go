package agent

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// loadArchive returns the history that a target's first ledger starts from. It is nil if that cannot be read, since no gate needs it.
func (c *controller) loadArchive(ctx context.Context, target observed.Ref) (*history.History, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	stored, err := store.In(c.Cluster).LoadHistory(ctx, target)
	if err != nil {
		return nil, err
	}
	archive, err := stored.Decode()
	if err != nil {
		c.Log.Warn("Cannot read a history", "target", target.String(), "error", err)
	}
	return archive, nil
}

// saveLedger stores the next ledger, and puts it into the view.
func (c *controller) saveLedger(ctx context.Context, target *cache.View, next *ledger.Ledger) error {
	saved, err := store.In(c.Cluster).SaveLedger(ctx, target.Ref, next, target.StoredLedger)
	switch {
	case err == nil:
		c.fleet.Saved(saved)
		target.Ledger, target.StoredLedger = next, saved
	case apierrors.IsNotFound(err) && target.StoredLedger != nil:
		c.fleet.Lost(target.StoredLedger)
	}
	return err
}

// archiveWrites moves the rollouts that the ledger no longer needs. They are in the archive before they leave the ledger.
func (c *controller) archiveWrites(target cache.View) []write {
	if target.Ledger == nil {
		return nil
	}
	current := target.Ledger.History
	spare := current.Spare()
	if len(spare) == 0 {
		return nil
	}
	return []write{func(ctx context.Context) error {
		stored, err := store.In(c.Cluster).LoadHistory(ctx, target.Ref)
		if err != nil {
			return err
		}
		archive, err := stored.Decode()
		if errors.Is(err, record.ErrNewer) { // The ledger then keeps what fits.
			return nil
		}
		if err := store.In(c.Cluster).SaveHistory(ctx, history.Join(cmp.Or(archive, &history.History{}), current, spare), stored); err != nil {
			return err
		}
		next := *target.Ledger
		next.History = current.Without(spare)
		return c.saveLedger(ctx, &target, &next)
	}}
}
