package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/decide"
	"github.com/argosync/terraform-provider-argosync/internal/fleet"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/state"
)

const (
	workers           = 8
	heartbeatInterval = 10 * time.Second
	// sweepInterval is also the least age of a record that is swept, since another shard may have just written it.
	sweepInterval = 5 * time.Minute
)

// heartbeat goes through the queue like a target, so that it stops when the workers do.
var heartbeat = observed.Ref{Name: observed.Name{Name: "heartbeat"}}

// controller works through targets for one term. The queue gives a target to one worker at a time.
type controller struct {
	*agent
	fleet     *fleet.Fleet
	queue     workqueue.TypedRateLimitingInterface[observed.Ref]
	events    *events
	questions *questions

	mu      sync.Mutex
	targets map[observed.Ref]*tracked
	// dependents has the targets that looked at a set or an Application in their last pass.
	dependents map[observed.Ref]map[observed.Ref]bool
}

// tracked is what the controller keeps for one target. Its answers are under the controller's lock,
// and the rest belongs to the worker that has the target.
type tracked struct {
	memory decide.Memory
	// outdated says since when each mirror has been out of date.
	outdated  map[observed.Name]time.Time
	consulted []observed.Ref
	answers   []decide.Answer
}

func newController(a *agent) *controller {
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[observed.Ref](20*time.Millisecond, 10*time.Second)
	return &controller{
		agent: a, queue: workqueue.NewTypedRateLimitingQueue(retries),
		targets: map[observed.Ref]*tracked{}, dependents: map[observed.Ref]map[observed.Ref]bool{},
	}
}

func (c *controller) run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(ctx, c.queue.ShutDown)
	var err error
	if c.fleet, err = fleet.Watch(ctx, c.Cluster, c.changed); err != nil {
		return err
	}
	c.events, c.questions = newEvents(ctx, c.Cluster), newQuestions(c.api)
	c.Log.Info("Watching", "targets", len(c.fleet.Governed()))

	var running sync.WaitGroup
	running.Go(func() { wait.Until(func() { c.queue.Add(heartbeat) }, heartbeatInterval, ctx.Done()) })
	running.Go(func() { wait.UntilWithContext(ctx, c.sweep, sweepInterval) })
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
	case state.Everything:
		c.changed(c.fleet.Governed()...)
	default:
		if c.reconcile(ctx, ref) {
			c.queue.Forget(ref)
		} else {
			c.queue.AddRateLimited(ref)
		}
	}
	return true
}

// track returns a target's state, with the answers that have come since its last pass taken in.
func (c *controller) track(ref observed.Ref) *tracked {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.targets[ref]
	if t == nil {
		t = &tracked{}
		c.targets[ref] = t
	}
	for _, answer := range t.answers {
		t.memory.Answer(answer)
	}
	t.answers = nil
	return t
}

func (c *controller) deliver(ref observed.Ref, t *tracked, answer decide.Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.answers = append(t.answers, answer)
	c.queue.Add(ref)
}

func (c *controller) forget(ref observed.Ref) {
	c.mu.Lock()
	t := c.targets[ref]
	delete(c.targets, ref)
	c.mu.Unlock()
	if t != nil {
		c.subscribe(ref, t, nil)
		c.metrics.forget(ref)
	}
}

// subscribe has the target decided again when anything changes that it has consulted.
func (c *controller) subscribe(ref observed.Ref, t *tracked, consulted []observed.Ref) {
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

// sweep deletes the records that no Application needs any more.
func (c *controller) sweep(ctx context.Context) {
	for _, entry := range c.fleet.Orphans() {
		watched := len(c.Cluster.Watched) == 0 || slices.Contains(c.Cluster.Watched, entry.Application.Namespace)
		if !watched || time.Since(entry.CreatedAt) < sweepInterval {
			continue
		}
		if err := c.Cluster.Store().Delete(ctx, entry); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			c.Log.Warn("Cannot delete an unused record", "configMap", entry.Name, "error", err)
		}
	}
}
