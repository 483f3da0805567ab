package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// Topic is what a Question is about.
type Topic string

// The topics.
const (
	// Renders asks whether an Application renders the same at the revisions Before and After.
	Renders Topic = "renders"
	// Pins asks whether it renders any object at the revisions After.
	Pins Topic = "pins"
	// Health asks for the health of each object.
	Health Topic = "health"
	// Live asks for snapshot.Inspect of the Deployment, and for its snapshot to be stored.
	Live Topic = "live"
)

// Question is a read from the Argo CD API. The caller must answer each one, if only with an error.
type Question struct {
	Application observed.Name
	Topic       Topic
	// Urgent questions do not wait behind the others of their topic.
	Urgent        bool
	Before, After []string
	// BeforeDigest is that of the render at Before, if it is known. The answer has it filled in.
	BeforeDigest string
	Deployment   snapshot.Deployment

	// subject changes when earlier answers stop being of use.
	subject string
	at      time.Time
}

// Answer has the fields of its Topic, or Err.
type Answer struct {
	Question
	Same   bool
	Empty  bool
	Health []observed.ObjectHealth
	Report snapshot.Report

	Err error
	// Refused is true if Err is Argo CD's own word that it cannot render, and BeforeFailed if that is only so at Before.
	Refused, BeforeFailed bool
}

type inquiry struct {
	open   bool
	answer *Answer
	// failures counts the errors since the last good answer.
	failures int
}

// A question that failed is asked again after firstRetry, and then twice as late each time.
const (
	firstRetry        = 5 * time.Second
	maxRetryDoublings = 3
)

// Answer stores an answer for the next pass.
func (m *Memory) Answer(answer Answer) {
	s := m.sightings[observed.Ref{Name: answer.Application}]
	if s == nil || s.answers[answer.Topic] == nil {
		return
	}
	failures := 0
	if answer.Err != nil {
		failures = s.answers[answer.Topic].failures + 1
	}
	answer.Deployment = snapshot.Deployment{} // It would be kept for a whole fleet.
	s.answers[answer.Topic] = &inquiry{answer: &answer, failures: failures}
}

func (s *sighting) answerOn(topic Topic, subject string) *Answer {
	if asked := s.answers[topic]; asked != nil && asked.answer != nil && asked.answer.subject == subject {
		return asked.answer
	}
	return nil
}

// ask returns the latest answer on the subject, or nil. It asks again once that answer is as old as every,
// or never if every is zero. fill, which may be nil, completes a question that is about to be asked.
func (p *pass) ask(a *app, topic Topic, subject string, every time.Duration, fill func(*Question)) *Answer {
	if a.seen.answers == nil {
		a.seen.answers = map[Topic]*inquiry{}
	}
	if a.seen.answers[topic] == nil {
		a.seen.answers[topic] = &inquiry{}
	}
	asked := a.seen.answers[topic]
	if asked.answer = a.seen.answerOn(topic, subject); asked.answer != nil && asked.answer.Err != nil {
		every = firstRetry
		if topic != Health { // A timeout waits for that one.
			every <<= min(asked.failures-1, maxRetryDoublings)
		}
	}
	if !asked.open && (asked.answer == nil || every > 0 && p.reached(asked.answer.at.Add(every))) {
		q := Question{Application: a.Name, Topic: topic, subject: subject, at: p.Now}
		if fill != nil {
			fill(&q)
		}
		p.out.Questions, asked.open = append(p.out.Questions, q), true
	}
	return asked.answer
}

const noAccount = "the agent has no Argo CD account (set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN)"
