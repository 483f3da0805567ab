package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	controllerWorkers = 4
	// timeToHealthy is how long a simulated Application stays Progressing after its sync.
	timeToHealthy = time.Second
)

// controller stands in for Argo CD's application controller, which cannot compare thousands of Applications
// on a small machine. It writes statuses of a real size, and deploys to a simulated cluster.
type controller struct {
	client  dynamic.Interface
	cluster *cluster
	// fail ends the measurement.
	fail  func(error)
	queue workqueue.TypedRateLimitingInterface[string]

	mu sync.Mutex
	// waiting has the latest version of each Application that needs a write.
	waiting map[string]document.Document
	// healthyAt has, by set, when an Application was last made Healthy with no sync requested since.
	healthyAt map[string]time.Time
	latencies []time.Duration
	syncs     int
}

func startController(ctx context.Context, client dynamic.Interface, cluster *cluster, fail func(error)) (*controller, error) {
	c := &controller{
		client: client, cluster: cluster, fail: fail,
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]()),
		waiting: map[string]document.Document{}, healthyAt: map[string]time.Time{},
	}
	context.AfterFunc(ctx, c.queue.ShutDown)
	for range controllerWorkers {
		go c.work(ctx)
	}
	return c, follow(ctx, client, sandbox.Applications, c.note)
}

// follow watches without a cache, which for a whole fleet would take gigabytes.
func follow(ctx context.Context, client dynamic.Interface, resource schema.GroupVersionResource, note func(document.Document)) error {
	list, err := client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	watcher, err := toolswatch.NewRetryWatcher(list.GetResourceVersion(), &cache.ListWatch{
		WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) {
			return client.Resource(resource).Watch(context.WithoutCancel(ctx), options)
		},
	})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, watcher.Stop)
	go func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Deleted {
				note(object.Object)
			}
		}
	}()
	return nil
}

// consumeSetRefreshes stands in for the set controller. It has no probe to wipe, since the agent probes only what a listing lacks.
func consumeSetRefreshes(ctx context.Context, client dynamic.Interface) error {
	return follow(ctx, client, sandbox.ApplicationSets, func(set document.Document) {
		if set.Annotation(document.SetRefreshAnnotation) != "" {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, document.SetRefreshAnnotation)
			_, _ = client.Resource(sandbox.ApplicationSets).Namespace(set.Namespace()).Patch(ctx, set.Name(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
	})
}

func setOf(application document.Document) string {
	return application.Objects("metadata", "ownerReferences")[0].Text("name")
}

func (c *controller) note(application document.Document) {
	c.mu.Lock()
	defer c.mu.Unlock()
	name := application.Name()
	if application["operation"] != nil && c.waiting[name]["operation"] == nil {
		c.syncs++
		if at, found := c.healthyAt[setOf(application)]; found {
			c.latencies = append(c.latencies, time.Since(at))
			delete(c.healthyAt, setOf(application))
		}
	}
	stale := !document.Equal(application.Get("spec", "sources"), application.Get("status", "sync", "comparedTo", "sources"))
	switch c.waiting[name] = application; {
	case stale || application["operation"] != nil || application.Annotation(document.RefreshAnnotation) != "":
		c.queue.Add(name)
	case application.Text("status", "health", "status") == "Progressing":
		c.queue.AddAfter(name, timeToHealthy)
	default:
		delete(c.waiting, name)
	}
}

func (c *controller) work(ctx context.Context) {
	for {
		name, closed := c.queue.Get()
		if closed {
			return
		}
		c.mu.Lock()
		application := c.waiting[name]
		c.mu.Unlock()
		if application != nil && c.advance(ctx, application.Clone()) != nil {
			c.queue.AddRateLimited(name)
		} else {
			c.queue.Forget(name)
		}
		c.queue.Done(name)
	}
}

// advance finishes a sync, or compares and turns Healthy.
func (c *controller) advance(ctx context.Context, application document.Document) error {
	recovers := application["operation"] == nil && application.Text("status", "health", "status") == "Progressing"
	switch {
	case application["operation"] != nil:
		if err := c.cluster.sync(application); err != nil {
			c.fail(err)
		}
	case len(application.List("status", "history")) == 0:
		c.cluster.install(application)
	default:
		c.cluster.compare(application, "Healthy")
	}
	application.Delete("metadata", "annotations", document.RefreshAnnotation)
	if recovers { // The clock starts before the write, so the figure includes it.
		c.mu.Lock()
		c.healthyAt[setOf(application)] = time.Now()
		c.mu.Unlock()
	}
	_, err := c.client.Resource(sandbox.Applications).Namespace(application.Namespace()).Update(ctx, &unstructured.Unstructured{Object: application}, metav1.UpdateOptions{})
	return err
}

// edit changes an object by hand. As in Argo CD, the Application changes only if the object was Synced.
func (c *controller) edit(ctx context.Context, id objectID) error {
	return c.report(ctx, id.application, c.cluster.edit(id), document.Document{})
}

// commit changes the shared values, and returns once each Application has been compared with them.
func (c *controller) commit(ctx context.Context) error {
	c.cluster.commit()
	head := c.cluster.head()
	var group errgroup.Group
	group.SetLimit(controllerWorkers)
	for _, name := range c.cluster.applications() {
		group.Go(func() error {
			compared, patch := c.cluster.update(name, func(w *workload) { w.target.values = head }), document.Document{}
			patch.Set([]string{compared.target.chart, head}, "status", "sync", "revisions")
			patch.Set(timestamp(time.Now()), "status", "reconciledAt")
			return c.report(ctx, name, compared, patch)
		})
	}
	return group.Wait()
}

// report writes which objects are Synced, along with what the patch has.
func (c *controller) report(ctx context.Context, name string, w workload, patch document.Document) error {
	patch.Set(name, "metadata", "name")
	setSyncStatus(patch, w)
	_, err := c.client.Resource(sandbox.Applications).Namespace(sandbox.Namespace).Patch(ctx, name, types.MergePatchType, patch.JSON(), metav1.PatchOptions{})
	return err
}
