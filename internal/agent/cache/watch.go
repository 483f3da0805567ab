package cache

import (
	"context"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	informers "k8s.io/client-go/tools/cache"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// pageSize bounds how many whole objects are in memory at once.
const pageSize = 100

// Watch lists the cluster, and keeps the Fleet current until ctx ends. It fails if the first listing does.
// It calls changed from other goroutines, and before it returns.
func Watch(ctx context.Context, cluster *kube.Cluster, changed func(refs ...observed.Ref)) (*Fleet, error) {
	f := newFleet(changed)
	ctx, fail := context.WithCancelCause(ctx)
	w := &watcher{ctx: ctx, fail: fail}
	f.watcher = w
	namespaces := cluster.Watched
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		follow(w, argoSource(cluster, kube.ApplicationSets, namespace, observed.SetOf), func(s *observed.Set) { f.putSet(s, false) }, f.deleteSet)
		follow(w, argoSource(cluster, kube.Applications, namespace, observed.ApplicationOf), func(a *observed.Application) { f.putApplication(a, false) }, f.deleteApplication)
	}
	follow(w, argoSource(cluster, kube.Projects, cluster.ArgoCDNamespace, projectOf), f.putProject, f.deleteProject)
	follow(w, entrySource(cluster), func(e *store.Entry) { f.putEntry(e, false) }, f.deleteEntry)
	if !informers.WaitForCacheSync(ctx.Done(), w.synced...) {
		return nil, context.Cause(ctx)
	}
	return f, nil
}

func projectOf(object document.Document) *project { return &project{object.Name(), window.Of(object)} }

type watcher struct {
	ctx    context.Context
	fail   context.CancelCauseFunc
	synced []informers.InformerSynced
	// failures has the last error of each source, until it is watched again.
	failures []*atomic.Pointer[error]
}

// Interruption says why the copy is not being kept current, or is nil.
func (w *watcher) Interruption() error {
	for _, failure := range w.failures {
		if err := failure.Load(); err != nil {
			return *err
		}
	}
	return nil
}

// source lists and watches one kind, and boils its objects down.
type source[V any] struct {
	name  string
	list  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	read  func(runtime.Object) *V
}

func argoSource[V any](cluster *kube.Cluster, resource schema.GroupVersionResource, namespace string, read func(document.Document) *V) source[V] {
	client := cluster.Dynamic.Resource(resource).Namespace(namespace)
	return source[V]{
		name: resource.Resource,
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		watch: client.Watch,
		read:  func(object runtime.Object) *V { return read(object.(*unstructured.Unstructured).Object) },
	}
}

func entrySource(cluster *kube.Cluster) source[store.Entry] {
	return configMapSource(cluster, store.Selector, func(object runtime.Object) *store.Entry { return store.EntryOf(object.(*corev1.ConfigMap)) })
}

func configMapSource[V any](cluster *kube.Cluster, selector string, read func(runtime.Object) *V) source[V] {
	client := store.In(cluster).ConfigMaps
	return source[V]{
		name: "the ConfigMaps in namespace " + cluster.Namespace,
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return client.List(ctx, options)
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return client.Watch(ctx, options)
		},
		read: read,
	}
}

// slim is all that an informer keeps of an object.
type slim[V any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value *V
}

// DeepCopyObject shares the value, which is immutable.
func (s *slim[V]) DeepCopyObject() runtime.Object {
	clone := *s
	return &clone
}

func (s source[V]) slim(object runtime.Object) *slim[V] {
	m := object.(metav1.Object)
	return &slim[V]{ObjectMeta: metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName(), ResourceVersion: m.GetResourceVersion()}, value: s.read(object)}
}

// page reads from etcd and not from the server's cache, so that a new leader never sees less than the last one did.
func (s source[V]) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	list, err := s.list(ctx, metav1.ListOptions{Limit: pageSize, Continue: options.Continue})
	if err != nil {
		return nil, err
	}
	m := list.(metav1.ListInterface)
	page := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: m.GetResourceVersion(), Continue: m.GetContinue()}}
	return page, meta.EachListItem(list, func(object runtime.Object) error {
		page.Items = append(page.Items, s.slim(object))
		return nil
	})
}

// follow starts an informer. Objects are slimmed page by page, since an informer's own transform waits for the whole list.
func follow[V any](w *watcher, s source[V], put, remove func(*V)) {
	listed, failure := false, new(atomic.Pointer[error])
	w.failures = append(w.failures, failure)
	_, informer := informers.NewInformerWithOptions(informers.InformerOptions{
		ObjectType: &slim[V]{},
		ListerWatcher: &informers.ListWatch{
			ListFunc: func(options metav1.ListOptions) (runtime.Object, error) {
				page, err := s.page(w.ctx, options)
				if err != nil && !listed {
					w.fail(fmt.Errorf("list %s: %w", s.name, err))
				}
				if listed = true; err != nil {
					failure.Store(&err)
				}
				return page, err
			},
			WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) {
				events, err := s.watch(w.ctx, options)
				if err != nil {
					failure.Store(&err)
					return nil, err
				}
				failure.Store(nil)
				return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
					if event.Type == watch.Error { // A new listing follows, after a pause.
						failure.Store(new(apierrors.FromObject(event.Object)))
					} else {
						event.Object = s.slim(event.Object)
					}
					return event, true
				}), nil
			},
		},
		Handler: informers.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { put(object.(*slim[V]).value) },
			UpdateFunc: func(_, object any) { put(object.(*slim[V]).value) },
			DeleteFunc: func(object any) {
				if missed, ok := object.(informers.DeletedFinalStateUnknown); ok {
					object = missed.Obj
				}
				remove(object.(*slim[V]).value)
			},
		},
	})
	w.synced = append(w.synced, informer.HasSynced)
	go informer.Run(w.ctx.Done())
}
