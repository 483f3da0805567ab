package agent

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

const (
	// roundSpacing is the time between two polls of a round, whatever the size of the fleet.
	roundSpacing = 200 * time.Millisecond
	// maxRoundDoublings bounds how far the polls of an Application whose objects keep changing are spaced out.
	maxRoundDoublings = 4
)

// rounds carries out each evidence.Poll in turn. It has a queue of its own, so that it never delays a watch.
type rounds struct {
	readVersions versionReader
	queue        workqueue.TypedDelayingInterface[*turn]

	mu      sync.Mutex
	targets map[observed.Ref]map[observed.Name]*turn
}

// turn is one Application's place in the rounds, and is under their lock.
type turn struct {
	evidence.Poll
	signal func(evidence.Signal)
	// changes counts the polls in a row that have found one. Each costs an inspection.
	changes        int
	failing, ended bool
}

func newRounds(ctx context.Context, readVersions versionReader) *rounds {
	r := &rounds{readVersions: readVersions, queue: workqueue.TypedNewDelayingQueue[*turn](), targets: map[observed.Ref]map[observed.Name]*turn{}}
	context.AfterFunc(ctx, r.queue.ShutDown)
	go r.run(ctx)
	return r
}

// set replaces the polls of a target.
func (r *rounds) set(target observed.Ref, wanted []evidence.Poll, signal func(evidence.Signal)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, after := r.targets[target], make(map[observed.Name]*turn, len(wanted))
	for _, want := range wanted {
		name := want.Application.Name
		t := before[name]
		if delete(before, name); t == nil {
			t = &turn{signal: signal}
			r.queue.AddAfter(t, pollInterval)
		}
		t.Poll, after[name] = want, t
	}
	for _, t := range before {
		t.ended = true
	}
	if r.targets[target] = after; len(after) == 0 {
		delete(r.targets, target)
	}
}

func (r *rounds) run(ctx context.Context) {
	spacing := time.NewTicker(roundSpacing)
	defer spacing.Stop()
	for {
		t, closed := r.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		r.mu.Lock()
		wanted, ended := t.Poll, t.ended
		r.mu.Unlock()
		if !ended {
			<-spacing.C
			r.queue.AddAfter(t, r.poll(t, wanted))
		}
		r.queue.Done(t)
	}
}

// poll signals what is news, and returns how long the next poll has to wait.
func (r *rounds) poll(t *turn, wanted evidence.Poll) time.Duration {
	signal := evidence.Signal{Application: wanted.Application.Name, Polled: true}
	versions, err := r.readVersions(signal.Application)
	if signal.Err = err; err == nil {
		signal.Versions = snapshot.VersionsOfRendered(versions, wanted.Application.Renders)
	}
	r.mu.Lock()
	hasChanged := err == nil && signal.Versions != t.Versions
	isNews := hasChanged || t.failing != (err != nil)
	if t.changes++; !hasChanged {
		t.changes = 0
	}
	t.failing = err != nil
	doublings := min(max(t.changes-1, 0), maxRoundDoublings)
	r.mu.Unlock()
	if isNews {
		t.signal(signal)
	}
	return pollInterval << doublings
}
