package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/observed"
)

// Topic is what a Question is about.
type Topic string

// The topics.
const (
	// Renders asks whether an Application renders the same at two lists of revisions.
	Renders Topic = "renders"
	// Health asks for the health of each object.
	Health Topic = "health"
	// Live asks for the live objects.
	Live Topic = "live"
)

// Question is a read from the Argo CD API. The caller must answer each one, if only with an error.
type Question struct {
	Application observed.Name
	Topic       Topic
	// Before and After are the revisions of a question about Renders.
	Before, After []string

	// subject changes when earlier answers stop being of use.
	subject string
	at      time.Time
}

// Answer has the field of its Topic, or Err.
type Answer struct {
	Question
	Same   bool
	Health []observed.ObjectHealth
	Live   []observed.LiveObject
	Err    error
}

type inquiry struct {
	open   bool
	answer *Answer
}

// retryQuestionAfter spaces out a question that failed.
const retryQuestionAfter = 5 * time.Second

// Answer stores an answer for the next pass.
func (m *Memory) Answer(answer Answer) {
	if s := m.sightings[observed.Ref{Name: answer.Application}]; s != nil && s.answers[answer.Topic] != nil {
		s.answers[answer.Topic] = &inquiry{answer: &answer}
	}
}

// ask returns the latest answer on the question's subject, or nil. It asks again once
// that answer is as old as every, or never if every is zero.
func (p *pass) ask(a *app, q Question, every time.Duration) *Answer {
	if a.seen.answers == nil {
		a.seen.answers = map[Topic]*inquiry{}
	}
	if a.seen.answers[q.Topic] == nil {
		a.seen.answers[q.Topic] = &inquiry{}
	}
	asked := a.seen.answers[q.Topic]
	if asked.answer != nil && asked.answer.subject != q.subject {
		asked.answer = nil
	}
	if asked.answer != nil && asked.answer.Err != nil {
		every = retryQuestionAfter
	}
	if !asked.open && (asked.answer == nil || every > 0 && p.reached(asked.answer.at.Add(every))) {
		q.Application, q.at, asked.open = a.Name, p.Now, true
		p.out.Questions = append(p.out.Questions, q)
	}
	return asked.answer
}

const noAccount = "the agent has no Argo CD account (set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN)"
