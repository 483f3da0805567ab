package agent

import (
	"cmp"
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
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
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
	if isOwn, claim := c.isClaimed(target); !isOwn {
		return c.writeAll(ctx, ref, claim)
	}
	if hold != nil {
		target.Policy, target.PolicyError = nil, hold
	}
	var archive *history.History
	if target.StoredLedger == nil && target.Policy != nil {
		archive, target.LedgerError = c.loadArchive(ctx, ref)
	}

	t, began := c.track(ref), time.Now()
	out := decide.Decide(decide.Input{
		Target: target.Target, Fleet: c.fleet, Windows: target.Windows, PauseAll: target.PauseAll,
		JournalOfAll: target.JournalOfAll, Subscriptions: target.Subscriptions, Archive: archive,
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

	// The ledger goes first, and then what moves a rollout on. Statuses go last, since they would spoil the others' preconditions.
	if out.Ledger != nil {
		var err error
		if !c.writeAll(ctx, ref, []write{func(ctx context.Context) error { err = c.saveLedger(ctx, &target, out.Ledger); return err }}) {
			c.ask(ref, t, out.Queries) // The memory has them as asked.
			c.holdForLedger(ctx, target, t, out.Decisions, cmp.Or(err, errPanicked), took)
			return false
		}
	}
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
	c.metrics.report(ref, out.Decisions, took)
	refreshed := writeEach(ctx, c, ref, out.Refreshes, t.memory.AddRefresh, c.requestRefresh)
	probed := c.probeAll(ctx, ref, t, out.Probes)
	saved := c.writeAll(ctx, ref, records)
	c.ask(ref, t, out.Queries) // A snapshot is stored under its record.
	reported := c.writeAll(ctx, ref, c.statusWrites(target, t, out.Decisions))
	isLoaded := target.StoredLedger != nil || target.LedgerError == nil
	return c.writeAll(ctx, ref, c.archiveWrites(target)) && reported && acted && refreshed && probed && saved && isLoaded
}

func (c *controller) ask(ref observed.Ref, t *targetState, queries []evidence.Query) {
	for _, query := range queries {
		c.queries.add(ref, query, func(response evidence.Response) {
			c.deliver(ref, t, response.Urgent || response.OfSet || response.Topic == evidence.Health.Name || response.Topic == evidence.Existing.Name, func(m *decide.Memory) { m.AddResponse(response) })
		})
	}
}

// holdForLedger ends a pass whose ledger could not be stored. It only says so in each status, unless another write was faster.
func (c *controller) holdForLedger(ctx context.Context, target cache.View, t *targetState, decisions []decide.Decision, cause error, took time.Duration) {
	if lostRace(cause) {
		return
	}
	for i := range decisions {
		decisions[i].WriteFailed(cause)
	}
	c.metrics.report(target.Ref, decisions, took)
	c.writeAll(ctx, target.Ref, c.statusWrites(target, t, decisions))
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

// writeEach makes a write for each request, and then calls note for those that have succeeded. It reports whether all have.
func writeEach[Request any](ctx context.Context, c *controller, target observed.Ref, requests []Request, note func(Request), send func(context.Context, Request) error) bool {
	written := make([]bool, len(requests))
	var writes []write
	for i, request := range requests {
		writes = append(writes, func(ctx context.Context) error {
			err := send(ctx, request)
			written[i] = err == nil
			return err
		})
	}
	succeeded := c.writeAll(ctx, target, writes)
	for i, request := range requests {
		if written[i] {
			note(request)
		}
	}
	return succeeded
}

func needsSaving(target cache.View, d decide.Decision) bool {
	stored := target.Stored[d.Application.Name]
	if !d.HasRecord() {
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
