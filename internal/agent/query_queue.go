package agent

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

const (
	// questionsPerLane bounds the load on Argo CD, however many Applications have a question.
	questionsPerLane = 4
	questionTimeout  = time.Minute
)

// lane is a queue of questions. Each has its own workers, so that slow renders delay no timeout and no repair.
type lane struct {
	topic  decide.Topic
	urgent bool
}

type question struct {
	decide.Question
	deliver func(decide.Answer)
}

// questions answers off the work queue, so that a slow Argo CD API holds up only what needs it.
type questions struct {
	ctx    context.Context
	answer func(context.Context, decide.Question) decide.Answer

	mu    sync.Mutex
	lanes map[lane]workqueue.TypedInterface[*question]
}

func newQuestions(ctx context.Context, answer func(context.Context, decide.Question) decide.Answer) *questions {
	return &questions{ctx: ctx, answer: answer, lanes: map[lane]workqueue.TypedInterface[*question]{}}
}

func (q *questions) ask(asked decide.Question, deliver func(decide.Answer)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := lane{asked.Topic, asked.Urgent}
	if q.lanes[key] == nil {
		queue := workqueue.NewTyped[*question]()
		context.AfterFunc(q.ctx, queue.ShutDown)
		for range questionsPerLane {
			go q.work(queue)
		}
		q.lanes[key] = queue
	}
	q.lanes[key].Add(&question{asked, deliver})
}

func (q *questions) work(queue workqueue.TypedInterface[*question]) {
	for {
		next, closed := queue.Get()
		if closed || q.ctx.Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(q.ctx, questionTimeout)
		next.deliver(q.answer(ctx, next.Question))
		cancel()
		queue.Done(next)
	}
}
