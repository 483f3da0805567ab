package cache

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

const (
	// pageSize bounds the work of one request for the server.
	pageSize = 100
	// listTries is how often a listing begins, if its pages keep expiring.
	listTries = 3
)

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
	links  []*link
}

// link is the state of one source's watch.
type link struct {
	open atomic.Bool
	// failure is the last error, until the source is watched again.
	failure atomic.Pointer[error]
}

// Interruption says why the copy is not being kept current, or is nil.
func (w *watcher) Interruption() error {
	for _, l := range w.links {
		if err := l.failure.Load(); err != nil {
			return *err
		}
	}
	return nil
}

// IsCurrent is false while any watch is closed, even between two that have not failed. The copy may then lack a pause or an Application.
func (w *watcher) IsCurrent() bool {
	return !slices.ContainsFunc(w.links, func(l *link) bool { return !l.open.Load() })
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

// list returns every object as of one moment, or an error. It reads from etcd and not from the server's cache,
// so that a new leader never sees less than the last one did.
func (s source[V]) list(ctx context.Context) (runtime.Object, error) {
	whole := &internalversion.List{}
	for tries := 1; ; {
		var err error
		whole.ListMeta, err = s.objects.List(ctx, metav1.ListOptions{Limit: pageSize, Continue: whole.Continue}, func(text []byte) error {
			object, err := s.slim(text)
			whole.Items = append(whole.Items, object)
			return err
		})
		switch {
		case apierrors.IsResourceExpired(err) && tries < listTries:
			whole, tries = &internalversion.List{}, tries+1
		case err != nil:
			return nil, err
		case whole.Continue == "":
			return whole, nil
		}
	}
}

// watch keeps the link's state. An informer stops each watch that has ended, for whatever reason.
func (s source[V]) watch(ctx context.Context, l *link, options metav1.ListOptions) (watch.Interface, error) {
	events, err := s.objects.Watch(ctx, options, func(text []byte) (runtime.Object, error) { return s.slim(text) })
	if err != nil {
		l.failure.Store(&err)
		return nil, err
	}
	l.failure.Store(nil)
	l.open.Store(true)
	return linkedWatch{watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if event.Type == watch.Error { // A new listing follows, after a pause.
			l.failure.Store(new(apierrors.FromObject(event.Object)))
		}
		return event, true
	}), l}, nil
}

type linkedWatch struct {
	watch.Interface
	link *link
}

func (w linkedWatch) Stop() {
	w.link.open.Store(false)
	w.Interface.Stop()
}

// follow starts an informer. Objects are slimmed as they arrive, since an informer's own transform waits for the whole list.
func follow[V any](w *watcher, s source[V], put, remove func(*V)) {
	listed, l := false, &link{}
	w.links = append(w.links, l)
	_, informer := informers.NewInformerWithOptions(informers.InformerOptions{
		ObjectType: &slim[V]{},
		ListerWatcher: &informers.ListWatch{
			ListFunc: func(metav1.ListOptions) (runtime.Object, error) {
				whole, err := s.list(w.ctx)
				if err != nil && !listed {
					w.fail(fmt.Errorf("list %s: %w", s.name, err))
				}
				if listed = true; err != nil {
					l.failure.Store(&err)
				}
				return whole, err
			},
			WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) { return s.watch(w.ctx, l, options) },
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
