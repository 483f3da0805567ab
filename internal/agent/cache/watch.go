package cache

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// pageSize bounds the work of one request for the server.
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

func projectOf(object document.Document) *project {
	return &project{object.Name(), window.Of(object), observed.SubscriptionsOf(object)}
}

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

// source lists and watches one kind, and boils its objects down one at a time.
type source[V any] struct {
	name    string
	objects kube.Collection
	slim    func(object []byte) (*slim[V], error)
}

func argoSource[V any](cluster *kube.Cluster, resource schema.GroupVersionResource, namespace string, read func(document.Document) *V) source[V] {
	return source[V]{resource.Resource, cluster.Collection(resource, namespace, ""), func(text []byte) (s *slim[V], _ error) {
		err := observed.Decode(text, func(object document.Document) { s = slimOf(&unstructured.Unstructured{Object: object}, read(object)) })
		return s, err
	}}
}

func entrySource(cluster *kube.Cluster) source[store.Entry] {
	return configMapSource(cluster, store.Selector, store.EntryOf)
}

func configMapSource[V any](cluster *kube.Cluster, selector string, read func(*corev1.ConfigMap) *V) source[V] {
	objects := cluster.Collection(corev1.SchemeGroupVersion.WithResource("configmaps"), cluster.Namespace, selector)
	return source[V]{"the ConfigMaps in namespace " + cluster.Namespace, objects, func(text []byte) (*slim[V], error) {
		var configMap corev1.ConfigMap
		if err := json.Unmarshal(text, &configMap); err != nil {
			return nil, err
		}
		return slimOf(&configMap, read(&configMap)), nil
	}}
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

func slimOf[V any](m metav1.Object, value *V) *slim[V] {
	return &slim[V]{ObjectMeta: metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName(), ResourceVersion: m.GetResourceVersion()}, value: value}
}

// page reads from etcd and not from the server's cache, so that a new leader never sees less than the last one did.
func (s source[V]) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	page := &internalversion.List{}
	var err error
	page.ListMeta, err = s.objects.List(ctx, metav1.ListOptions{Limit: pageSize, Continue: options.Continue}, func(text []byte) error {
		object, err := s.slim(text)
		page.Items = append(page.Items, object)
		return err
	})
	if err != nil {
		return nil, err
	}
	return page, nil
}

// follow starts an informer. Objects are slimmed as they arrive, since an informer's own transform waits for the whole list.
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
				events, err := s.objects.Watch(w.ctx, options, func(text []byte) (runtime.Object, error) { return s.slim(text) })
				if err != nil {
					failure.Store(&err)
					return nil, err
				}
				failure.Store(nil)
				return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
					if event.Type == watch.Error { // A new listing follows, after a pause.
						failure.Store(new(apierrors.FromObject(event.Object)))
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
