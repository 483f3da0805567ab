package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	writeTimeout = 20 * time.Second
	// parallelWrites bounds the writes of one pass that run at once.
	parallelWrites = 8
)

// write is one request, or a record and the action that depends on it.
type write func(context.Context) error

// reconcile runs one pass over a target, and reports whether every write succeeded.
// With hold, the pass starts nothing, and gives that as the reason.
func (c *controller) reconcile(ctx context.Context, ref observed.Ref, hold error) bool {
	meta := c.fleet.Meta(ref)
	if meta == nil || meta.Policy == "" || meta.Deleting || !c.Selector.Matches(labels.Set(meta.Labels)) {
		c.forget(ref)
		return c.writeAll(ctx, ref, c.restoreLeftovers(ref, meta)) && c.writeAll(ctx, ref, c.removeStatus(ref, meta))
	}
	target, found := c.fleet.View(ref)
	if !found || target.Ref != ref || target.Meta.Policy == "" {
		return true // It has just changed, and is queued again.
	}
	if hold != nil {
		target.Policy, target.PolicyError = nil, hold
	}

	t, began := c.track(ref), time.Now()
	out := decide.Decide(decide.Input{
		Target: target.Target, Fleet: c.fleet, Windows: target.Windows, PauseAll: target.PauseAll,
		Offline: c.api.offline(), Now: began.UTC(),
	}, &t.memory)
	took := time.Since(began)
	c.subscribe(ref, t, out.Consulted)
	deliver := func(signal evidence.Signal) {
		c.deliver(ref, t, !signal.Polled, func(m *decide.Memory) { m.AddSignal(signal) })
	}
	c.watches.set(ref, out.Watches, deliver)
	c.rounds.set(ref, out.Polls, deliver)
	if !out.Wake.IsZero() {
		c.queue.AddAfter(ref, time.Until(out.Wake))
	}

	// What moves a rollout on goes first. Statuses go last, since they would spoil the others' preconditions.
	var actions, records []write
	for i, d := range out.Decisions {
		if d.Action != decide.None {
			actions = append(actions, func(ctx context.Context) error {
				err := c.act(ctx, target, d)
				if err != nil && !lostRace(err) {
					out.Decisions[i].WriteFailed(err)
				}
				return err
			})
		} else if needsSaving(target, d) {
			records = append(records, func(ctx context.Context) error { return c.saveRecord(ctx, target, d) })
		}
	}
	acted := c.writeAll(ctx, ref, actions)
	c.history.observe(target, out.Decisions, &t.history, began)
	c.metrics.report(ref, out.Decisions, took)
	refreshed := c.refreshAll(ctx, ref, t, out.Refreshes)
	saved := c.writeAll(ctx, ref, records)
	for _, query := range out.Queries { // A snapshot is stored under its record.
		c.queries.add(ref, query, func(response evidence.Response) {
			c.deliver(ref, t, response.Urgent || response.Topic == evidence.Health.Name || response.Topic == evidence.Existing.Name, func(m *decide.Memory) { m.AddResponse(response) })
		})
	}
	return c.writeAll(ctx, ref, c.statusWrites(target, t, out.Decisions)) && acted && refreshed && saved
}

func (c *controller) writeAll(ctx context.Context, target observed.Ref, writes []write) bool {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(parallelWrites)
	for _, w := range writes {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, min(writeTimeout, c.Cluster.Timeout))
			defer cancel()
			if err := contain(c.Log, target, func() error { return w(ctx) }); err != nil {
				failed.Store(true)
				c.noteFailure(target, err)
			}
			return nil
		})
	}
	_ = group.Wait() // Each failure has been noted.
	return !failed.Load()
}

func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || errors.Is(err, errStale) || errors.Is(err, context.Canceled)
}

func (c *controller) noteFailure(target observed.Ref, err error) {
	if lostRace(err) {
		c.Log.Debug("A write lost a race, and will be decided again", "target", target.String(), "error", err)
		return
	}
	c.metrics.writeErrors.Inc()
	c.Log.Error("A write failed", "target", target.String(), "error", err)
}

func (c *controller) refreshAll(ctx context.Context, target observed.Ref, t *targetState, refreshes []evidence.Refresh) bool {
	requested := make([]bool, len(refreshes))
	var writes []write
	for i, refresh := range refreshes {
		writes = append(writes, func(ctx context.Context) error {
			err := c.requestRefresh(ctx, refresh)
			requested[i] = err == nil
			return err
		})
	}
	succeeded := c.writeAll(ctx, target, writes)
	for i, refresh := range refreshes {
		if requested[i] {
			t.memory.AddRefresh(refresh)
		}
	}
	return succeeded
}

func needsSaving(target cache.View, d decide.Decision) bool {
	stored := target.Stored[d.Application.Name]
	if d.Record.UID != d.Application.UID {
		return false // Nothing is known about it yet.
	}
	return stored == nil || stored.Err == nil && stored.Digest != document.Digest(d.Record.Encode())
}

func (c *controller) saveRecord(ctx context.Context, target cache.View, d decide.Decision) error {
	stored := target.Stored[d.Application.Name]
	saved, err := store.In(c.Cluster).SaveRecord(ctx, d.Application.Name, d.Record.Encode(), stored)
	switch {
	case err == nil:
		c.fleet.Saved(saved)
		c.announce(target.Ref, d.Application, d.Transitions.OnRecord)
	case apierrors.IsNotFound(err) && stored != nil:
		c.fleet.Lost(stored)
	}
	return err
}
