package agent

import (
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const (
	// historyDelay gathers the passes of a busy target into one write.
	historyDelay = 500 * time.Millisecond
	// maxBacklog counts the passes of one target. Once all backlogs together have maxWaiting Applications, each keeps only its last.
	maxBacklog = 32
	maxWaiting = 4000
)

// historian keeps the histories, off the work queue, so that no sync waits for one.
// It reads a history for each write and keeps none in memory.
type historian struct {
	store store.Store
	log   *slog.Logger
	// failed is told of a read or a write that will be tried again.
	failed func(observed.Ref, error)
	queue  workqueue.TypedRateLimitingInterface[observed.Ref]
	seed   maphash.Seed
	outbox *outbox

	mu       sync.Mutex
	backlogs map[observed.Ref][]observation
	waiting  int
}

// observation is the facts of one pass.
type observation struct {
	facts history.Facts
	// policy is the text that the cache holds anyway. A decoded one for each target would cost megabytes at the start.
	policy string
	at     time.Time
	// since is when this agent first saw the target.
	since time.Time
	// tried is true if a write that seemed to fail may have stored it.
	tried bool
}

// historyMark is what a target's worker remembers, to tell whether a pass has anything new.
type historyMark struct {
	digest uint64
	since  int64
}

func newHistorian(configMaps store.Store, log *slog.Logger, failed func(observed.Ref, error), notices *outbox) *historian {
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[observed.Ref](100*time.Millisecond, time.Minute)
	return &historian{
		store: configMaps, log: log, failed: failed, outbox: notices, queue: workqueue.NewTypedRateLimitingQueue(retries),
		seed: maphash.MakeSeed(), backlogs: map[observed.Ref][]observation{},
	}
}

// observe queues the facts of a pass, unless they are those of the last.
func (h *historian) observe(target cache.View, decisions []decide.Decision, mark *historyMark, at time.Time) {
	digest := h.digestOf(target, decisions)
	if digest == mark.digest || target.PolicyError != nil || target.CommandsError != nil {
		return
	}
	if mark.digest = digest; mark.since == 0 {
		mark.since = at.Unix()
	}
	facts := history.Facts{
		Target: target.Ref.Name.String(), Journal: target.Commands.Journal, JournalOfAll: target.JournalOfAll,
		Members: make([]history.Member, len(decisions)),
	}
	for i := range decisions {
		facts.Members[i] = decisions[i].Progress
		facts.Members[i].Subscriptions = target.SubscriptionsOf(decisions[i].Application)
	}
	h.enqueue(target.Ref, nil, observation{facts: facts, policy: target.Meta.Policy, at: at, since: time.Unix(mark.since, 0).UTC()})
	if h.queue.NumRequeues(target.Ref) == 0 {
		h.queue.AddAfter(target.Ref, historyDelay)
	}
}

func (h *historian) digestOf(target cache.View, decisions []decide.Decision) uint64 {
	var hash maphash.Hash
	hash.SetSeed(h.seed)
	for _, journal := range []record.Journal{target.Commands.Journal, target.JournalOfAll} {
		if len(journal) > 0 {
			maphash.WriteComparable(&hash, journal[len(journal)-1].ID)
		}
	}
	for i := range decisions {
		m := &decisions[i].Progress
		maphash.WriteComparable(&hash, m.State)
		for _, c := range m.Pending {
			maphash.WriteComparable(&hash, c.Key)
			maphash.WriteComparable(&hash, [2]string{c.Class, c.Summary})
			maphash.WriteComparable(&hash, [2]bool{c.Deferred, c.Rejected})
		}
		maphash.WriteComparable(&hash, [2]int{len(m.Synced), len(m.Undoing)})
		for _, c := range m.Held {
			maphash.WriteComparable(&hash, c.Key)
			maphash.WriteComparable(&hash, c.Summary)
		}
		for _, drifted := range m.Drift {
			maphash.WriteComparable(&hash, drifted.Object)
		}
		for _, source := range m.Desired {
			maphash.WriteComparable(&hash, source.Revision)
		}
	}
	return hash.Sum64()
}

// enqueue puts observations before and after the backlog. If that is then too long it loses those before the last,
// which costs only the exact times, and what has come and gone meanwhile.
func (h *historian) enqueue(target observed.Ref, before []observation, after ...observation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	backlog := slices.Concat(before, h.backlogs[target], after)
	h.waiting += membersIn(before) + membersIn(after)
	for len(backlog) > maxBacklog || len(backlog) > 1 && h.waiting > maxWaiting {
		i := len(backlog) - 2
		h.waiting -= len(backlog[i].facts.Members)
		backlog = slices.Delete(backlog, i, i+1)
	}
	h.backlogs[target] = backlog
}

func membersIn(backlog []observation) (count int) {
	for _, o := range backlog {
		count += len(o.facts.Members)
	}
	return count
}

func (h *historian) take(target observed.Ref) []observation {
	h.mu.Lock()
	defer h.mu.Unlock()
	backlog := h.backlogs[target]
	h.waiting -= membersIn(backlog)
	if delete(h.backlogs, target); len(h.backlogs) == 0 {
		h.backlogs = map[observed.Ref][]observation{} // A map never shrinks, and at the start it has every target.
	}
	return backlog
}

func (h *historian) run(ctx context.Context) {
	defer context.AfterFunc(ctx, h.queue.ShutDown)()
	for {
		target, closed := h.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		if err := contain(h.log, target, func() error { return h.flush(ctx, target) }); err != nil {
			h.failed(target, err)
			h.queue.AddRateLimited(target)
		} else {
			h.queue.Forget(target)
			h.requeueIfBehind(target)
		}
		h.queue.Done(target)
	}
}

// requeueIfBehind is for what was observed during a retry, which queues nothing.
func (h *historian) requeueIfBehind(target observed.Ref) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.backlogs[target]) > 0 {
		h.queue.AddAfter(target, historyDelay)
	}
}

// flush stores a target's backlog, and keeps it if that fails.
func (h *historian) flush(ctx context.Context, target observed.Ref) error {
	backlog := h.take(target)
	if len(backlog) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := h.write(ctx, target, backlog)
	if err != nil {
		for i := range backlog {
			backlog[i].tried = true
		}
		h.enqueue(target, backlog)
	}
	return err
}

func (h *historian) write(ctx context.Context, target observed.Ref, backlog []observation) error {
	stored, err := h.store.LoadHistory(ctx, target)
	if err != nil {
		return err
	}
	current, err := stored.Decode()
	if err != nil {
		h.log.Warn("Cannot read a history", "target", target.String(), "error", err)
		if errors.Is(err, record.ErrNewer) {
			return nil
		}
		current = &history.History{}
	}
	if current.Since.IsZero() {
		current.Since = backlog[0].since
	}
	changed, storedAt := false, current.UpdatedAt
	for _, o := range backlog {
		if !o.tried || o.at.After(storedAt) {
			o.facts.Policy, _ = policy.Decode(o.policy) // The pass has read it.
			changed = history.Advance(current, o.facts, o.at) || changed
		}
	}
	if changed {
		if err := h.store.SaveHistory(ctx, current, stored); err != nil {
			return err
		}
	}
	h.outbox.put(target, current.RecentNotices(time.Now()))
	return nil
}
