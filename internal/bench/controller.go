package main

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/sandbox"
)

const (
	objectsPerApplication = 20
	// timeToHealthy is how long a simulated Application stays Progressing after its sync.
	timeToHealthy = time.Second
)

// controller stands in for Argo CD's application controller, which cannot compare thousands of Applications
// on a small machine. It writes statuses of a real size, and deploys nothing.
type controller struct {
	client dynamic.Interface
	queue  workqueue.TypedRateLimitingInterface[string]

	mu sync.Mutex
	// waiting has the latest version of each Application that needs a write.
	waiting map[string]document.Document
	// healthyAt has, by set, when an Application was last made Healthy with no sync requested since.
	healthyAt map[string]time.Time
	latencies []time.Duration
	syncs     int
}

func startController(ctx context.Context, client dynamic.Interface) (*controller, error) {
	c := &controller{
		client: client, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[string]()),
		waiting: map[string]document.Document{}, healthyAt: map[string]time.Time{},
	}
	context.AfterFunc(ctx, c.queue.ShutDown)
	for range 4 {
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

// consumeSetRefreshes stands in for the set controller.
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
	stale := !document.Equal(application.Get("spec", "source"), application.Get("status", "sync", "comparedTo", "source"))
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
	if application["operation"] != nil || application["status"] == nil || len(application.List("status", "history")) == 0 {
		deploy(application)
	} else {
		compare(application, "Healthy")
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

// deploy records a sync of the spec. The first is Healthy at once, and long ago.
func deploy(application document.Document) {
	source, history := application.Object("spec", "source"), application.List("status", "history")
	operation, health, at := application["operation"], "Progressing", time.Now()
	if operation == nil {
		operation, health, at = map[string]any{"sync": map[string]any{}}, "Healthy", at.Add(-time.Hour)
	}
	stamp := at.UTC().Format(time.RFC3339)
	application.Append(map[string]any{
		"id": len(history), "source": source, "revision": source["targetRevision"], "deployStartedAt": stamp, "deployedAt": stamp,
		"initiatedBy": map[string]any{"automated": true},
	}, "status", "history")
	application.Set(map[string]any{
		"operation": operation, "phase": "Succeeded", "message": "successfully synced (all tasks run)", "startedAt": stamp, "finishedAt": stamp,
		"syncResult": map[string]any{
			"source": source, "revision": source["targetRevision"],
			"resources": objects(application, map[string]any{"status": "Synced", "hookPhase": "Running", "syncPhase": "Sync", "message": "deployment.apps/a-name configured"}),
		},
	}, "status", "operationState")
	delete(application, "operation")
	compare(application, health)
}

func compare(application document.Document, health string) {
	spec, status := application.Object("spec"), "OutOfSync"
	version := spec.Text("source", "targetRevision")
	if application.Text("status", "operationState", "syncResult", "revision") == version {
		status = "Synced"
	}
	application.Set(map[string]any{"status": status, "revision": version, "comparedTo": map[string]any{"source": spec["source"], "destination": spec["destination"]}}, "status", "sync")
	application.Set(objects(application, map[string]any{"status": status}), "status", "resources")
	application.Set("Helm", "status", "sourceType")
	application.Set(health, "status", "health", "status")
	application.Set(time.Now().UTC().Format(time.RFC3339), "status", "reconciledAt")
}

func objects(application document.Document, fields map[string]any) []any {
	var list []any
	for i := range objectsPerApplication {
		object := map[string]any{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "default", "name": fmt.Sprint(application.Name(), "-", i)}
		maps.Copy(object, fields)
		list = append(list, object)
	}
	return list
}
