package agent

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

const (
	// queriesPerLane bounds the load on Argo CD, however many Applications have a query.
	queriesPerLane = 4
	queryTimeout   = time.Minute
)

// lane is a queue of queries. Each has its own workers, so that slow renders delay no timeout and no repair.
type lane struct {
	topic  decide.Topic
	urgent bool
}

type queuedQuery struct {
	decide.Query
	deliver func(decide.Response)
}

// queryQueue answers off the work queue, so that a slow Argo CD API holds up only what needs it.
type queryQueue struct {
	ctx     context.Context
	respond func(context.Context, decide.Query) decide.Response

	mu    sync.Mutex
	lanes map[lane]workqueue.TypedInterface[*queuedQuery]
}

func newQueryQueue(ctx context.Context, response func(context.Context, decide.Query) decide.Response) *queryQueue {
	return &queryQueue{ctx: ctx, respond: response, lanes: map[lane]workqueue.TypedInterface[*queuedQuery]{}}
}

func (q *queryQueue) add(query decide.Query, deliver func(decide.Response)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := lane{query.Topic, query.Urgent}
	if q.lanes[key] == nil {
		queue := workqueue.NewTyped[*queuedQuery]()
		context.AfterFunc(q.ctx, queue.ShutDown)
		for range queriesPerLane {
			go q.work(queue)
		}
		q.lanes[key] = queue
	}
	q.lanes[key].Add(&queuedQuery{query, deliver})
}

func (q *queryQueue) work(queue workqueue.TypedInterface[*queuedQuery]) {
	for {
		next, closed := queue.Get()
		if closed || q.ctx.Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(q.ctx, queryTimeout)
		next.deliver(q.respond(ctx, next.Query))
		cancel()
		queue.Done(next)
	}
}
