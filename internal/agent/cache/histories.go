package cache

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	informers "k8s.io/client-go/tools/cache"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Histories is a current copy of every target's history, still compressed. The agent keeps none: it is for a front end that runs for long.
type Histories struct {
	*watcher
	mu     sync.RWMutex
	stored map[observed.Ref]store.StoredHistory
}

// WatchHistories is Watch for histories.
func WatchHistories(ctx context.Context, cluster *kube.Cluster, changed func()) (*Histories, error) {
	ctx, fail := context.WithCancelCause(ctx)
	h := &Histories{watcher: &watcher{ctx: ctx, fail: fail}, stored: map[observed.Ref]store.StoredHistory{}}
	edit := func(apply func(*store.StoredHistory)) func(*store.StoredHistory) {
		return func(stored *store.StoredHistory) {
			h.mu.Lock()
			apply(stored)
			h.mu.Unlock()
			changed()
		}
	}
	read := func(configMap *corev1.ConfigMap) *store.StoredHistory { return new(store.HistoryOf(configMap)) }
	follow(h.watcher, configMapSource(cluster, store.HistorySelector, read),
		edit(func(stored *store.StoredHistory) { h.stored[stored.Target] = *stored }),
		edit(func(stored *store.StoredHistory) { delete(h.stored, stored.Target) }))
	if !informers.WaitForCacheSync(ctx.Done(), h.synced...) {
		return nil, context.Cause(ctx)
	}
	return h, nil
}

// LoadHistory answers as the store does, from memory.
func (h *Histories) LoadHistory(_ context.Context, target observed.Ref) (store.StoredHistory, error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.stored[target], nil
}

// EachHistory answers as the store does, from memory.
func (h *Histories) EachHistory(_ context.Context, visit func(store.StoredHistory)) error {
	h.mu.RLock()
	all := slices.SortedFunc(maps.Values(h.stored), func(a, b store.StoredHistory) int { return a.Target.Compare(b.Target) })
	h.mu.RUnlock()
	for _, stored := range all {
		visit(stored)
	}
	return nil
}
