package dashboard

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	// probeInterval is how often the Leases are listed, which also shows that the cluster answers.
	probeInterval = 2 * time.Second
	probeTimeout  = 4 * time.Second
	userInterval  = time.Minute
	// An overview is made anew after a change, but not sooner than freshFor, and after staleAfter in any case: pauses run out.
	freshFor   = 250 * time.Millisecond
	staleAfter = 2 * time.Second
)

// source gives every tab the same view of the cluster. What it asks of the API server does not depend on who looks.
type source struct {
	session *operate.Session

	mu         sync.Mutex
	agents     operate.Agents
	user       operate.User
	probeError error
	// currentAt is when the view was last known to be current.
	currentAt time.Time

	targets    []operate.TargetOverview
	madeAt     time.Time
	generation uint64
}

// view is the cluster as of one request.
type view struct {
	Targets  []operate.TargetOverview
	User     operate.User
	AnyAgent bool
	// Outage says why the view is that of CurrentAt, and not of now.
	Outage    string
	CurrentAt time.Time
}

func followCluster(ctx context.Context, session *operate.Session) *source {
	s := &source{session: session, currentAt: session.Now()}
	s.probe(ctx)
	s.identify(ctx)
	go wait.UntilWithContext(ctx, s.probe, probeInterval)
	go wait.UntilWithContext(ctx, s.identify, userInterval)
	return s
}

func (s *source) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	agents, err := s.session.Agents(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.probeError = err; err == nil {
		s.agents = agents
	}
	if err == nil && s.session.Interruption() == nil {
		s.currentAt = s.session.Now()
	}
}

// identify keeps what it knew if the cluster does not answer. The action itself has the last word on rights.
func (s *source) identify(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if user, err := s.session.User(ctx); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.user = user
	}
}

func (s *source) view() view {
	s.mu.Lock()
	defer s.mu.Unlock()
	generation := s.session.Generation()
	if age := time.Since(s.madeAt); age >= staleAfter || age >= freshFor && generation != s.generation {
		s.targets, s.generation, s.madeAt = s.session.Overview(s.agents), generation, time.Now()
	}
	v := view{Targets: s.targets, User: s.user, AnyAgent: len(s.agents) > 0}
	if err := cmp.Or(s.probeError, s.session.Interruption()); err != nil {
		v.Outage, v.CurrentAt = observed.Brief(err.Error()), s.currentAt
	}
	return v
}

// hurry makes the next view a new one, so that the page after an action shows it.
func (s *source) hurry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.madeAt = time.Time{}
}

func (v view) target(ref observed.Ref) *operate.TargetOverview {
	for i := range v.Targets {
		if v.Targets[i].Scope.Ref == ref {
			return &v.Targets[i]
		}
	}
	return nil
}
