package agent

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	// queriesPerLane bounds the load on Argo CD, however many Applications have a query.
	queriesPerLane = 4
	// queriesPerTarget leaves room in each lane, however slow one target's queries are.
	queriesPerTarget = queriesPerLane - 1
	queryTimeout     = time.Minute
)

// laneKey names a lane. Each runs its own queries, so that slow renders delay no timeout and no repair.
type laneKey struct {
	topic  string
	urgent bool
}

// lane is a queue of queries in which targets take turns.
type lane struct {
	running  int
	backlogs map[observed.Ref]*backlog
	// turns has the backlogs with queries that wait, in the order in which they are served.
	turns []*backlog
}

// backlog is the queries of one target in one lane.
type backlog struct {
	target  observed.Ref
	waiting []queuedQuery
	running int
	// peak is the memory that the last query took. A target's Applications are mostly alike.
	peak int
}

type queuedQuery struct {
	evidence.Query
	deliver func(evidence.Response)
}

// queryQueue answers off the work queue, so that a slow Argo CD API holds up only what needs it.
// Each query has a budget.Share of the pool in its context.
type queryQueue struct {
	ctx     context.Context
	respond func(context.Context, evidence.Query) evidence.Response
	pool    *budget.Pool
	log     *slog.Logger

	mu    sync.Mutex
	lanes map[laneKey]*lane
}

func newQueryQueue(ctx context.Context, respond func(context.Context, evidence.Query) evidence.Response, pool *budget.Pool, log *slog.Logger) *queryQueue {
	return &queryQueue{ctx: ctx, respond: respond, pool: pool, log: log, lanes: map[laneKey]*lane{}}
}

func (q *queryQueue) add(target observed.Ref, query evidence.Query, deliver func(evidence.Response)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := laneKey{query.Topic, query.Urgent}
	if q.lanes[key] == nil {
		q.lanes[key] = &lane{backlogs: map[observed.Ref]*backlog{}}
	}
	l := q.lanes[key]
	if l.backlogs[target] == nil {
		l.backlogs[target] = &backlog{target: target}
	}
	b := l.backlogs[target]
	if b.waiting = append(b.waiting, queuedQuery{query, deliver}); len(b.waiting) == 1 {
		l.turns = append(l.turns, b)
	}
	q.start(l)
}

// start runs as many queries as the lane has room for. The caller holds the lock.
func (q *queryQueue) start(l *lane) {
	for l.running < queriesPerLane && q.ctx.Err() == nil {
		i := slices.IndexFunc(l.turns, func(b *backlog) bool { return b.running < queriesPerTarget })
		if i < 0 {
			return
		}
		b := l.turns[i]
		next := b.waiting[0]
		b.waiting[0] = queuedQuery{} // The array outlives it.
		if l.turns, b.waiting = slices.Delete(l.turns, i, i+1), b.waiting[1:]; len(b.waiting) > 0 {
			l.turns = append(l.turns, b)
		}
		l.running++
		b.running++
		go q.run(l, b, next, b.peak)
	}
}

func (q *queryQueue) run(l *lane, b *backlog, next queuedQuery, expected int) {
	response, peak := q.answer(b.target, next.Query, expected)
	next.deliver(response)
	q.mu.Lock()
	defer q.mu.Unlock()
	l.running--
	b.running--
	if b.peak = peak; b.running+len(b.waiting) == 0 {
		delete(l.backlogs, b.target)
	}
	q.start(l)
}

// answer throws away the response of a query that has panicked or was refused memory, whatever that says.
func (q *queryQueue) answer(target observed.Ref, query evidence.Query, expected int) (response evidence.Response, peak int) {
	err := contain(q.log, target, func() (err error) {
		peak, err = q.pool.Run(q.ctx, budget.Work{
			Owner: target.String(), Expected: expected, Timeout: queryTimeout,
			Do: func(ctx context.Context) { response = q.respond(ctx, query) },
		})
		return err
	})
	switch {
	case err == nil:
	case query.Topic == evidence.Check.Name:
		response = evidence.Check.Respond(query, check.Reading{Outcome: check.Inconclusive, Text: err.Error()}, nil)
	default:
		response = evidence.Response{Query: query, Err: err}
	}
	return response, peak
}
