package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// Topic is what a Query is about.
type Topic string

// The topics.
const (
	// Renders asks for the Likeness of an Application's renders at the revisions Before and After.
	Renders Topic = "renders"
	// Files asks Git for the Likeness of the Question's commits.
	Files Topic = "files"
	// Pins asks whether it renders any object at the revisions After.
	Pins Topic = "pins"
	// Commits asks for the verdicts on the Question's commits, which come from Git.
	Commits Topic = "commits"
	// Effects asks what a sync does to each object, for the guards.
	Effects Topic = "effects"
	// Health asks for the health of each object.
	Health Topic = "health"
	// Causes asks the same of an idle Application, for the objects that are not Healthy.
	Causes Topic = "causes"
	// Existing asks the same for the objects that exist, where the status does not say which do.
	Existing Topic = "existing"
	// Cluster asks whether its cluster answers.
	Cluster Topic = "cluster"
	// Windows asks whether Argo CD's sync windows, those of global projects included, let it sync.
	Windows Topic = "windows"
	// Check asks an endpoint for a reading.
	Check Topic = "check"
	// Live asks for snapshot.Inspect of the Deployment, and for its snapshot to be stored.
	Live Topic = "live"
)

// Query is a read from the Argo CD API, from Git, or from a check's endpoint. The caller must answer each one, if only with an error.
type Query struct {
	Application observed.Name
	Topic       Topic
	// Urgent queries do not wait behind the others of their topic.
	Urgent        bool
	Before, After []string
	// BeforeDigest is that of the render at Before, if it is known. The response has it filled in.
	BeforeDigest string
	// StaleVersion is the one that the last response about the Cluster had, if any.
	StaleVersion string
	Deployment   snapshot.Deployment
	Question     *commit.Question
	Sync         *guard.Sync
	Check        *check.Request

	// key is the Topic, or a finer one where an Application has several queries of it at once.
	key Topic
	// subject changes when earlier responses stop being of use.
	subject string
	at      time.Time
	// beforeInputs is the digest of the inputs that Before is of.
	beforeInputs string
}

// Response has the fields of its Topic, or Err. An error is no answer, whatever it says, so Memory keeps none beside it.
type Response struct {
	Query
	Likeness manifest.Likeness
	Empty    bool
	Health   []observed.ObjectHealth
	Report   snapshot.Report
	Verdicts []change.Verdict
	// Guards is what they say of the Sync.
	Guards guard.Verdict
	// SeparatesPinnedRefs comes with a Report that has drift. It is true if a sync that pins a ref source
	// has another cached render than the comparison of the same revisions, as on Argo CD 2.14 and 3.1.
	SeparatesPinnedRefs bool
	// Reading is that of a Check, which never has Err.
	Reading check.Reading
	// Silence says how the cluster has failed to answer. Stale is set if it has answered with a newer object
	// than Argo CD knows, to the version that Argo CD knows.
	Silence, Stale string
	// OpenToAutomatic and OpenToManual say which syncs the windows allow.
	OpenToAutomatic, OpenToManual bool

	// seenAt is when a pass first had it, which can be long after it was asked for.
	seenAt time.Time

	Err error
	// FromArgoCD is true if Argo CD itself has reported Err, and false if it could not be asked.
	FromArgoCD bool
	// lasting is true once the query has failed so often in a row that another witness should be asked, or a person.
	lasting bool
}

type queryMemory struct {
	open     bool
	response *Response
	// failures counts the errors since the last good response.
	failures int
}

const (
	// A query that failed is asked again after firstRetry, and then twice as late each time.
	firstRetry        = time.Second
	maxRetryDoublings = 5
	// healthRetry is for the one query that a timeout waits for.
	healthRetry = 5 * time.Second
	// lastingFailures take 15 seconds at the least.
	lastingFailures = 5
)

// AddResponse stores a response for the next pass.
func (m *Memory) AddResponse(response Response) {
	s := m.objects[observed.Ref{Name: response.Application}]
	if s == nil || s.queries[response.key] == nil {
		return
	}
	failures := 0
	if response.Err != nil {
		failures = s.queries[response.key].failures + 1
		response = Response{Query: response.Query, Err: response.Err, FromArgoCD: response.FromArgoCD, lasting: failures >= lastingFailures}
	} else if response.Topic == Renders {
		s.rendered = knownRender{response.beforeInputs, response.BeforeDigest}
	}
	response.Deployment, response.Question, response.Sync, response.Check = snapshot.Deployment{}, nil, nil, nil // They would be kept for a whole fleet.
	s.queries[response.key] = &queryMemory{response: &response, failures: failures}
}

func (s *objectMemory) responseOn(topic Topic, subject string) *Response {
	if asked := s.queries[topic]; asked != nil && asked.response != nil && asked.response.subject == subject {
		return asked.response
	}
	return nil
}

// ask returns the latest response on the subject, or nil. It asks again once that response is as old as every,
// or never if every is zero. fill, which may be nil, completes a query that is about to be sent.
func (p *pass) ask(a *app, topic Topic, subject string, every time.Duration, fill func(*Query)) *Response {
	if a.memory.queries == nil {
		a.memory.queries = map[Topic]*queryMemory{}
	}
	if a.memory.queries[topic] == nil {
		a.memory.queries[topic] = &queryMemory{}
	}
	asked, response := a.memory.queries[topic], a.memory.responseOn(topic, subject)
	asked.response = response
	if response != nil && response.Err != nil {
		if every = firstRetry << min(asked.failures-1, maxRetryDoublings); topic == Health {
			every = healthRetry
		}
	}
	switch {
	case asked.open || response != nil && every == 0:
	case response != nil && p.Now.Before(response.at.Add(every)):
		p.wakeAt(response.at.Add(every))
	default:
		q := Query{Application: a.Name, Topic: topic, key: topic, subject: subject, at: p.Now}
		if fill != nil {
			fill(&q)
		}
		p.out.Queries, asked.open = append(p.out.Queries, q), true
	}
	return response
}

const noAccount = "the agent has no Argo CD account (set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN)"
