package evidence

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Query is a read from the Argo CD API, from Git, or from a check's endpoint. The caller must respond to each one, if
// only with an error.
type Query struct {
	// Application names a set if OfSet is true.
	Application observed.Name
	OfSet       bool
	// Topic is the Name of one.
	Topic string
	// Urgent queries do not wait behind the others of their topic.
	Urgent bool

	question      any
	slot, subject string
	at            time.Time
	in            PassNumber
}

// Response is the answer to a Query, or an error.
type Response struct {
	Query
	// Err, if set, leaves no answer, whatever came with it.
	Err error
	// FromArgoCD is true if Argo CD itself has reported Err, and false if it could not be asked.
	FromArgoCD bool
	// OutOfReach is true if Err is about the way to Argo CD or the account, and not about what was asked.
	OutOfReach bool

	answer any
}

// slot is the memory of the queries about one thing.
type slot struct {
	// open is true from a query until its response.
	open bool
	// failures counts the errors since the last answer.
	failures int
	// outOfReach is that of the last response.
	outOfReach bool
	subject    string
	receipt    Receipt
	answer     any
}

const (
	// A query that failed is asked again after firstRetry, and then twice as late each time.
	firstRetry        = time.Second
	maxRetryDoublings = 5
	// lastingFailures take 15 seconds at the least.
	lastingFailures = 5
)

// AddResponse stores a response for the next pass.
func (m *Memory) AddResponse(response Response) {
	o := m.objects[observed.Ref{Name: response.Application, IsSet: response.OfSet}]
	if o == nil || o.slots[response.slot] == nil {
		return
	}
	next := &slot{subject: response.subject, receipt: Receipt{Arrived: true, AskedAt: response.at, askedIn: response.in}}
	if response.Err != nil {
		next.failures, next.outOfReach = o.slots[response.slot].failures+1, response.OutOfReach
		next.receipt.Err, next.receipt.FromArgoCD, next.receipt.Lasting = response.Err, response.FromArgoCD, next.failures >= lastingFailures
	} else {
		next.answer = response.answer
	}
	switch answer := next.answer.(type) { // These two say something of their questions, which are not kept.
	case RendersAnswer:
		o.rendered = knownRender{Renders.Question(response.Query).beforeInputs, answer.BeforeDigest}
	case ClusterAnswer:
		answer.WasStale = Cluster.Question(response.Query).StaleVersion != ""
		next.answer = answer
	}
	o.slots[response.slot] = next
}

// ask is the need that Topic.Ask returns. It drops a response on another subject, and sends the query or waits for its time.
type ask struct {
	of            *Facts
	slot, subject string
	// drops is true if the response on the same subject has to go too.
	drops bool
	query *Query
	wake  time.Time
}

func (a *ask) meet(p *Pass) {
	o := a.of.memory
	if o.slots == nil {
		o.slots = map[string]*slot{}
	}
	s := o.slots[a.slot]
	if s == nil {
		s = &slot{}
		o.slots[a.slot] = s
	}
	if a.drops || s.subject != a.subject {
		s.receipt, s.answer = Receipt{}, nil
	}
	if s.receipt.Err != nil && s.outOfReach {
		a.of.APIError = cmp.Or(a.of.APIError, s.receipt.Err)
	}
	switch {
	case s.open:
	case a.query != nil:
		p.requests.Queries, s.open = append(p.requests.Queries, *a.query), true
	case !a.wake.IsZero():
		WakeAt(a.wake).meet(p)
	}
}

// forget is the need that Topic.Forget returns.
type forget struct {
	of   *object
	slot string
}

func (f forget) meet(*Pass) { delete(f.of.slots, f.slot) }
