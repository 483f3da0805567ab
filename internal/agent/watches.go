package agent

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// DefaultStreams is how many streams an agent keeps open. Each costs Argo CD a connection to Redis.
const DefaultStreams = 200

const (
	// The Applications that get no stream are polled in turn: each at most every pollInterval, and one every pollSpacing.
	pollInterval = 10 * time.Second
	pollSpacing  = 40 * time.Millisecond
	// streamWarmUp is how long Argo CD gets to subscribe. It gives no sign of that, so a poll then covers the gap.
	streamWarmUp = time.Second
	// streamRetry spaces out a stream that breaks.
	streamRetry = 5 * time.Second
)

// watches tells when an object changes that is OutOfSync already. Its load on Argo CD does not grow with the fleet.
type watches struct {
	ctx        context.Context
	api        *api
	pool       *budget.Pool
	maxStreams int
	// polls has the watches that are due for one. Those that have a stream need only the odd one, and do not wait their turn.
	polls, gaps workqueue.TypedDelayingInterface[*watch]

	mu      sync.Mutex
	targets map[observed.Ref]map[observed.Name]*watch
	streams int
}

// watch is under the lock of its watches.
type watch struct {
	evidence.Watch
	signal func(evidence.Signal)
	// stop is set while it has a stream.
	stop           context.CancelFunc
	failing, ended bool
}

func newWatches(ctx context.Context, api *api, pool *budget.Pool, maxStreams int) *watches {
	ws := &watches{
		ctx: ctx, api: api, pool: pool, maxStreams: maxStreams, targets: map[observed.Ref]map[observed.Name]*watch{},
		polls: workqueue.TypedNewDelayingQueue[*watch](), gaps: workqueue.TypedNewDelayingQueue[*watch](),
	}
	for _, queue := range []workqueue.TypedDelayingInterface[*watch]{ws.polls, ws.gaps} {
		context.AfterFunc(ctx, queue.ShutDown)
		go ws.pollInTurn(queue)
	}
	go wait.Until(func() { api.client() }, streamRetry, ctx.Done()) // With only streams open, nothing else would notice a new token.
	return ws
}

// set replaces the watches of a target.
func (ws *watches) set(target observed.Ref, wanted []evidence.Watch, signal func(evidence.Signal)) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	before, after := ws.targets[target], make(map[observed.Name]*watch, len(wanted))
	for _, want := range wanted {
		w := before[want.Application]
		delete(before, want.Application)
		switch {
		case w == nil:
			w = &watch{Watch: want, signal: signal}
			ws.schedule(w)
		case w.Versions != want.Versions:
			if w.Watch = want; w.stop != nil { // An object may have changed between its inspection and now.
				ws.gaps.Add(w)
			}
		}
		after[want.Application] = w
	}
	for _, w := range before {
		if w.ended = true; w.stop != nil {
			w.stop()
			ws.streams--
		}
	}
	if ws.targets[target] = after; len(after) == 0 {
		delete(ws.targets, target)
	}
	ws.api.metrics.streams.Set(float64(ws.streams))
}

// schedule gives a watch that has no stream one if there is room, and otherwise its next poll.
func (ws *watches) schedule(w *watch) {
	if ws.streams >= ws.maxStreams {
		ws.polls.AddAfter(w, pollInterval)
		return
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(ws.ctx)
	ws.streams++
	ws.api.metrics.streams.Set(float64(ws.streams))
	go ws.stream(ctx, w, w.Application)
}

func (ws *watches) stream(ctx context.Context, w *watch, name observed.Name) {
	for ctx.Err() == nil {
		next := time.After(streamRetry)
		ws.gaps.AddAfter(w, streamWarmUp)
		ws.api.metrics.requested("stream", nil)
		ws.api.stream(ctx, func(ctx context.Context, client *argocd.Client) {
			// Proxies end idle streams, so that is no fault. The poll after each attempt reports what is one.
			_ = client.WatchResourceTree(ctx, name.Namespace, name.Name, func(nodes []argocd.Node) { ws.report(w, versionsOf(nodes), nil) },
				func() { ws.gaps.AddAfter(w, streamWarmUp) })
		})
		select {
		case <-ctx.Done():
		case <-next:
		}
	}
}

func (ws *watches) pollInTurn(queue workqueue.TypedDelayingInterface[*watch]) {
	spacing := time.NewTicker(pollSpacing)
	defer spacing.Stop()
	for {
		w, closed := queue.Get()
		if closed || ws.ctx.Err() != nil {
			return
		}
		ws.mu.Lock()
		name, ended := w.Application, w.ended
		ws.mu.Unlock()
		if !ended {
			<-spacing.C
			ws.poll(w, name)
		}
		queue.Done(w)
	}
}

func (ws *watches) poll(w *watch, name observed.Name) {
	versions, err := ws.readVersions(name)
	ws.report(w, versions, err)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	switch {
	case w.ended:
	case w.stop == nil:
		ws.schedule(w)
	case w.failing:
		ws.gaps.AddAfter(w, streamRetry)
	}
}

// versionReader returns the resourceVersion of each live object of an Application.
type versionReader func(observed.Name) (map[manifest.Object]string, error)

func (ws *watches) readVersions(name observed.Name) (map[manifest.Object]string, error) {
	var nodes []argocd.Node
	var err error
	_, refusal := ws.pool.Run(ws.ctx, budget.Work{Owner: "polls", Timeout: queryTimeout, Do: func(ctx context.Context) {
		nodes, err = ws.api.client().ResourceTree(ctx, name.Namespace, name.Name)
		ws.api.metrics.requested("poll", err)
	}})
	if err = cmp.Or(refusal, err); err != nil {
		return nil, fmt.Errorf("Argo CD does not answer: %s", observed.Brief(err.Error())) //nolint:staticcheck // It is a name.
	}
	return versionsOf(nodes), nil
}

func versionsOf(nodes []argocd.Node) map[manifest.Object]string {
	versions := make(map[manifest.Object]string, len(nodes))
	for _, node := range nodes {
		versions[node.Object] = node.ResourceVersion
	}
	return versions
}

func (ws *watches) report(w *watch, versions map[manifest.Object]string, err error) {
	ws.mu.Lock()
	expected, wasFailing := w.Watch, w.failing
	w.failing = err != nil
	ws.mu.Unlock()
	signal := evidence.Signal{Application: expected.Application, Err: err}
	if err == nil {
		signal.Versions = snapshot.VersionsOf(expected.Objects, versions)
	}
	if wasFailing != (err != nil) || err == nil && signal.Versions != expected.Versions {
		w.signal(signal)
	}
}
