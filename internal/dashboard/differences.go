package dashboard

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	keptDifferences = 50
	// A difference is read again when its Application changes, but no more often than rereadAfter. An edit of a drifted
	// object need not change the Application, so it is also read again after differenceLasts.
	rereadAfter     = 2 * time.Second
	differenceLasts = 30 * time.Second
)

// differences reads the fields of pending changes and of drift off the request, once for all tabs.
type differences struct {
	ctx     context.Context
	session *operate.Session
	options operate.DiffOptions

	mu    sync.Mutex
	known *lru.Cache
}

// difference is that of one Application.
type difference struct {
	Pending, Drift operate.DiffReport
	// subject is the changes and the drift that it is of, and stamp the Application's when it was read.
	subject, stamp string
	at             time.Time
	reading        bool
}

func newDifferences(ctx context.Context, session *operate.Session, options operate.DiffOptions) *differences {
	return &differences{ctx: ctx, session: session, options: options, known: lru.New(keptDifferences)}
}

// of returns nil until the difference of that subject has been read, so that none passes for another change's.
func (d *differences) of(scope operate.Scope, subject, stamp string) *difference {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry, _ := d.known.Get(scope.Named.Name)
	last, _ := entry.(difference)
	age := time.Since(last.at)
	if !last.reading && (last.subject != subject || last.stamp != stamp && age >= rereadAfter || age >= differenceLasts) {
		last.reading = true
		d.known.Add(scope.Named.Name, last)
		go d.refresh(scope, subject, stamp)
	}
	if last.subject != subject {
		return nil
	}
	return &last
}

func (d *differences) refresh(scope operate.Scope, subject, stamp string) {
	next := difference{subject: subject, stamp: stamp}
	var err error
	if next.Pending, err = d.session.DiffPending(d.ctx, scope, d.options); err != nil {
		next.Pending.Note = observed.Brief(err.Error())
	}
	if next.Drift, err = d.session.DiffDrift(d.ctx, scope, d.options); err != nil {
		next.Drift.Note = observed.Brief(err.Error())
	}
	next.at = time.Now()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known.Add(scope.Named.Name, next)
}
