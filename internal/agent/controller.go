package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	workers           = 8
	heartbeatInterval = 10 * time.Second
	inboxDelay        = 100 * time.Millisecond
	holdAfterPanic    = time.Minute
	// watchWait is how often a pass that is due looks whether every watch is open again.
	watchWait = 250 * time.Millisecond
)

// heartbeat goes through the queue like a target, so that it stops when the workers do.
var heartbeat = observed.Ref{Name: observed.Name{Name: "heartbeat"}}

// controller works through targets for one term. The queue gives a target to one worker at a time.
type controller struct {
	*agent
	fleet   *cache.Fleet
	queue   workqueue.TypedRateLimitingInterface[observed.Ref]
	events  *events
	queries *queryQueue
	watches *watches
	rounds  *rounds
	// orphanedAt belongs to sweep.
	orphanedAt map[string]time.Time
	// heldUntil has a time.Time for the observed.Ref of each target whose pass has lately panicked.
	heldUntil sync.Map
	// foreign has the ID of each claim of another agent's that has been reported, by the observed.Ref of its target.
	foreign sync.Map

	mu      sync.Mutex
	targets map[observed.Ref]*targetState
	// dependents has the targets that looked at a set or an Application in their last pass.
	dependents map[observed.Ref]map[observed.Ref]bool
}

// targetState is what the controller keeps for one target. Its inbox is under the controller's lock,
// and the rest belongs to the worker that has the target.
type targetState struct {
	memory decide.Memory
	// outdated says since when each status has been out of date.
	outdated  map[observed.Name]time.Time
	consulted []observed.Ref
	// inbox has the responses and signals that have come since the last pass.
	inbox []func(*decide.Memory)
}

func newController(a *agent) *controller {
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[observed.Ref](20*time.Millisecond, 10*time.Second)
	return &controller{
		agent: a, queue: workqueue.NewTypedRateLimitingQueue(retries),
		targets: map[observed.Ref]*targetState{}, dependents: map[observed.Ref]map[observed.Ref]bool{},
	}
}

func (c *controller) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, c.queue.ShutDown)
	var err error
	if c.fleet, err = cache.Watch(ctx, c.Cluster, c.changed); err != nil {
		return err
	}
	c.events, c.queries, c.watches = newEvents(ctx, c.Cluster), newQueryQueue(ctx, newResponder(c.agent, c.fleet).respond, c.pool, c.Log), newWatches(ctx, c.api, c.pool, c.Streams)
	c.rounds = newRounds(ctx, c.watches.readVersions)
	c.Log.Info("Watching", "targets", len(c.fleet.Governed()))

	var running sync.WaitGroup
	running.Go(func() { wait.Until(func() { c.queue.Add(heartbeat) }, heartbeatInterval, ctx.Done()) })
	running.Go(func() { wait.UntilWithContext(ctx, c.sweep, sweepInterval) })
	running.Go(func() { c.sweepHistories(ctx) })
	running.Go(func() { c.watchEndpoints(ctx) })
	for range workers {
		running.Go(func() {
			for c.workOnNext(ctx) {
				continue
			}
		})
	}
	running.Wait()
	return nil
}

func (c *controller) changed(refs ...observed.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ref := range refs {
		c.queue.Add(ref)
		for dependent := range c.dependents[ref] {
			c.queue.Add(dependent)
		}
	}
}

func (c *controller) workOnNext(ctx context.Context) bool {
	ref, closed := c.queue.Get()
	if closed || ctx.Err() != nil {
		return false
	}
	defer c.queue.Done(ref)
	switch ref {
	case heartbeat:
		c.health.beat(time.Now())
		c.metrics.heartbeat.SetToCurrentTime()
	case store.Everything:
		c.changed(c.fleet.Governed()...)
	default:
		switch {
		case !c.fleet.IsCurrent():
			c.queue.AddAfter(ref, watchWait)
		case c.passOrHold(ref, func(hold error) bool { return c.reconcile(ctx, ref, hold) }):
			c.queue.Forget(ref)
		default:
			c.queue.AddRateLimited(ref)
		}
	}
	return true
}

// passOrHold outlives a pass that panics. It drops the target's memory, which may be half written. For a while,
// the target's passes then only say in each status that it is held.
func (c *controller) passOrHold(ref observed.Ref, pass func(hold error) (succeeded bool)) (succeeded bool) {
	var hold error
	if until, has := c.heldUntil.Load(ref); has && time.Now().Before(until.(time.Time)) {
		hold = errPanicked
		c.queue.AddAfter(ref, time.Until(until.(time.Time)))
	} else {
		c.heldUntil.Delete(ref)
	}
	panicked := contain(c.Log, ref, func() error {
		succeeded = pass(hold)
		return nil
	})
	if panicked != nil {
		c.forget(ref)
		c.heldUntil.Store(ref, time.Now().Add(holdAfterPanic))
	}
	return succeeded
}

// track returns a target's state, with its inbox emptied into its memory.
func (c *controller) track(ref observed.Ref) *targetState {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.targets[ref]
	if t == nil {
		t = &targetState{}
		c.targets[ref] = t
	}
	for _, takeIn := range t.inbox {
		takeIn(&t.memory)
	}
	t.inbox = nil
	return t
}

// deliver has the target decided again. Messages that come in a flood are gathered, since each pass covers a whole set.
func (c *controller) deliver(ref observed.Ref, t *targetState, urgent bool, message func(*decide.Memory)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.inbox = append(t.inbox, message); urgent {
		c.queue.Add(ref)
	} else {
		c.queue.AddAfter(ref, inboxDelay)
	}
}

func (c *controller) forget(ref observed.Ref) {
	c.mu.Lock()
	t := c.targets[ref]
	delete(c.targets, ref)
	c.mu.Unlock()
	if t != nil {
		c.subscribe(ref, t, nil)
		c.watches.set(ref, nil, nil)
		c.rounds.set(ref, nil, nil)
		c.metrics.forget(ref)
	}
}

// subscribe has the target decided again when anything changes that it has consulted.
func (c *controller) subscribe(ref observed.Ref, t *targetState, consulted []observed.Ref) {
	if slices.Equal(t.consulted, consulted) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range t.consulted {
		if delete(c.dependents[other], ref); len(c.dependents[other]) == 0 {
			delete(c.dependents, other)
		}
	}
	for _, other := range consulted {
		if c.dependents[other] == nil {
			c.dependents[other] = map[observed.Ref]bool{}
		}
		c.dependents[other][ref] = true
	}
	t.consulted = consulted
	c.queue.Add(ref) // One of them may have changed during the pass.
}
