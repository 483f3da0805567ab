package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Outcome is how a wait stands.
type Outcome string

// The outcomes.
const (
	UnderWay    Outcome = "UnderWay"
	RolledOut   Outcome = "RolledOut"
	Failed      Outcome = "Failed"
	Superseded  Outcome = "Superseded"
	NeedsPerson Outcome = "NeedsPerson"
	TimedOut    Outcome = "TimedOut"
)

// Wait says what to wait for.
type Wait struct {
	// Revision is a chart version, or at least seven digits of a commit. With none, it is whatever is desired now.
	Revision string
	// Chart says whose version the revision is, where the target has several.
	Chart string
	// Follows limits the wait to the sources that have one of these as their targetRevision.
	Follows []string
	// Wave is the last one to wait for.
	Wave    string
	Timeout time.Duration
	// Precedes, which may be nil, tells that Argo CD has passed over a commit that it never saw.
	Precedes func(url, earlier, later string) (bool, error)
}

// WaitReport is the output of 'wait -o json'.
type WaitReport struct {
	Version  int        `json:"version"`
	Target   TargetName `json:"target"`
	Revision string     `json:"revision,omitempty"`
	Outcome  Outcome    `json:"outcome"`
	Message  string     `json:"message"`
	// SupersededBy is the revision that has taken its place.
	SupersededBy string `json:"supersededBy,omitempty"`
	// Applications are those that are waited for, in order of wave.
	Applications []AwaitedApplication `json:"applications"`
}

// AwaitedApplication is one Application's part of a wait.
type AwaitedApplication struct {
	status.Answer
	Done bool `json:"done"`
}

const (
	// steadyFor outlasts a status that the agent is about to replace.
	steadyFor = 3 * time.Second
	// lookInterval spares a large target a look at each of its events, and readInterval the API server.
	lookInterval = 250 * time.Millisecond
	readInterval = 2 * time.Second
)

// Await follows a rollout to its outcome, and reports each look at it to progress. It only reads.
func (s *Session) Await(ctx context.Context, scope Scope, wait Wait, progress func(WaitReport)) (WaitReport, error) {
	if wait.Wave != "" {
		if err := (Filter{Waves: []string{wait.Wave}}).checkWaves([]Scope{scope}); err != nil {
			return WaitReport{}, err
		}
	}
	if err := wait.checkRevision(scope); err != nil {
		return WaitReport{}, err
	}
	w, began := newWatcher(wait), time.Now()
	var facts waitFacts
	var readAt, since time.Time
	var last Outcome
	var readErr error
	for {
		view, found := s.fleet.View(scope.Named)
		if !found || view.Meta.Policy == "" {
			return WaitReport{}, fmt.Errorf("%s is gone, or the agent no longer governs it", scope.Named)
		}
		now := time.Now()
		facts.Scope, facts.waited = s.scopeOf(view, scope.Named), now.Sub(began)
		if err := facts.checkStored(); err != nil {
			return WaitReport{}, err
		}
		if now.Sub(readAt) >= readInterval {
			// A failed read is tried again, since the API server may be away for a moment of a long wait.
			if readErr = s.readWaitFacts(ctx, &facts, wait); readErr != nil && readAt.IsZero() {
				return WaitReport{}, readErr
			}
			readAt = now
		}
		facts.outage = cmp.Or(readErr, s.Interruption())
		report := w.look(facts)
		if report.Outcome != last {
			last, since = report.Outcome, now
		}
		progress(report)
		switch isLate := facts.waited >= wait.Timeout; {
		case report.Outcome == UnderWay && isLate:
			report.Outcome = TimedOut
			return report, nil
		case report.Outcome == RolledOut, report.Outcome != UnderWay && (isLate || now.Sub(since) >= steadyFor):
			return report, nil
		}
		if !sleep(ctx, lookInterval) {
			return report, errors.New("the wait was interrupted, and the rollout goes on")
		}
	}
}

// Look is how a wait that began now would find the scope, with an agent running and no history. It is a pure function of the scope.
func (s Scope) Look(wait Wait) WaitReport {
	return newWatcher(wait).look(waitFacts{Scope: s, agentRuns: true})
}

// waitFacts are what one look goes by.
type waitFacts struct {
	Scope
	agentRuns bool
	// history is nil if it cannot be read.
	history *history.History
	waited  time.Duration
	// outage says why the other facts may be out of date.
	outage error
}

func (s *Session) readWaitFacts(ctx context.Context, facts *waitFacts, wait Wait) error {
	runs, err := s.AgentRuns(ctx, &facts.Scope)
	if err != nil {
		return err
	}
	if facts.agentRuns = runs; wait.Revision == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := s.histories.LoadHistory(ctx, facts.Ref)
	if err != nil {
		return err
	}
	facts.history, _ = joined(stored, facts.StoredLedger) // Without one, only what this wait has seen counts.
	return nil
}
