package evidence

import (
	"cmp"
	"time"
)

// A Topic is one kind of query. Q is the type of its questions, and A that of its answers.
//
// Each Application remembers one reply for each topic, with its subject: a text that changes when earlier replies stop
// being of use.
type Topic[Q, A any] struct {
	// Name sorts queries into the agent's queues and metrics.
	Name string
	// retry, if set, is the time between tries, in place of one that doubles.
	retry time.Duration
	// purpose tells apart the replies that one Application needs at the same time.
	purpose string
}

// For returns the topic with a memory of its own.
func (t Topic[Q, A]) For(purpose string) Topic[Q, A] {
	t.purpose = " " + purpose
	return t
}

// Reply is what has come of a question so far: nothing yet, an answer or an error.
type Reply[A any] struct {
	Receipt
	// Answer is zero unless IsAnswered.
	Answer A
}

// Receipt is the part of a Reply that is the same for every topic.
type Receipt struct {
	Arrived bool
	Err     error
	// FromArgoCD is true if Argo CD itself has reported Err, and false if it could not be asked.
	FromArgoCD bool
	// Lasting is true once the query has failed so often in a row that something else should be asked, or a person.
	Lasting bool
	// SeenAt is when a pass first had the reply, which can be long after AskedAt.
	AskedAt, SeenAt time.Time

	askedIn PassNumber
}

// IsAnswered reports whether there is an answer.
func (r Receipt) IsAnswered() bool { return r.Arrived && r.Err == nil }

// IsSettled is true of an answer, and of an error that has lasted.
func (r Receipt) IsSettled() bool { return r.IsAnswered() || r.Lasting }

func (t Topic[Q, A]) slotOf(f *Facts) *slot { return f.memory.slots[t.Name+t.purpose] }

// Reply returns the latest on a subject, and asks nothing.
func (t Topic[Q, A]) Reply(f *Facts, subject string) Reply[A] {
	if s := t.slotOf(f); s == nil || s.subject != subject {
		return Reply[A]{}
	}
	return t.Latest(f)
}

// Latest returns the reply that the Application has, whatever its subject.
func (t Topic[Q, A]) Latest(f *Facts) Reply[A] {
	s := t.slotOf(f)
	if s == nil {
		return Reply[A]{}
	}
	answer, _ := s.answer.(A)
	return Reply[A]{s.receipt, answer}
}

// IsAwaited reports whether an earlier pass has asked, and has no reply.
func (t Topic[Q, A]) IsAwaited(f *Facts) bool {
	s := t.slotOf(f)
	return s != nil && !s.receipt.Arrived
}

// Ask returns the latest reply on a subject, with the need for a newer one once that is as old as every. If every is
// zero, an answer stays good. The question, which may be nil, is called only if a query is due.
func (t Topic[Q, A]) Ask(f *Facts, subject string, every time.Duration, question func() Q) (Reply[A], Need) {
	reply, s := t.Reply(f, subject), t.slotOf(f)
	if reply.Err != nil {
		every = cmp.Or(t.retry, firstRetry<<min(s.failures-1, maxRetryDoublings))
	}
	isOpen := s != nil && s.open
	if reply.IsAnswered() && (isOpen || every == 0) {
		return reply, nil
	}
	need := &ask{of: f, slot: t.Name + t.purpose, subject: subject}
	switch due := reply.AskedAt.Add(every); {
	case isOpen:
	case reply.Arrived && f.Now.Before(due):
		need.wake = due
	default:
		need.query = t.queryOf(f, subject, question)
	}
	return reply, need
}

// AskAgain is the need to drop the reply, and to get a new one.
func (t Topic[Q, A]) AskAgain(f *Facts, subject string, question func() Q) Need {
	return &ask{of: f, slot: t.Name + t.purpose, subject: subject, drops: true, query: t.queryOf(f, subject, question)}
}

// Drop is the need to drop the reply, so that the next pass asks again.
func (t Topic[Q, A]) Drop(f *Facts) Need {
	return &ask{of: f, slot: t.Name + t.purpose, drops: true}
}

// Forget is the need to free the topic's memory. A response that is on its way is lost.
func (t Topic[Q, A]) Forget(f *Facts) Need {
	if t.slotOf(f) == nil {
		return nil
	}
	return forget{f.memory, t.Name + t.purpose}
}

func (t Topic[Q, A]) queryOf(f *Facts, subject string, question func() Q) *Query {
	var asked Q
	if question != nil {
		asked = question()
	}
	query := &Query{Application: f.Name, OfSet: f.isSet, Topic: t.Name, question: asked, slot: t.Name + t.purpose, subject: subject, at: f.Now, in: f.PassNumber()}
	if live, isLive := query.question.(LiveQuestion); isLive {
		query.Urgent = live.Urgent
	}
	return query
}

// Question returns that of a query of this topic.
func (t Topic[Q, A]) Question(query Query) Q { return query.question.(Q) }

// Answer returns that of a response of this topic. It is zero if the response has an error.
func (t Topic[Q, A]) Answer(response Response) A {
	answer, _ := response.answer.(A)
	return answer
}

// Respond makes the response to a query of this topic.
func (t Topic[Q, A]) Respond(query Query, answer A, err error) Response {
	if err != nil {
		return Response{Query: query, Err: err}
	}
	return Response{Query: query, answer: answer}
}
