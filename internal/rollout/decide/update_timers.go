package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// errandTimeout frees the operation slot from a repair that waits for an object that never turns Healthy.
const errandTimeout = 2 * time.Minute

// runClocks times the running operation, and ends it when a limit is reached.
func (p *pass) runClocks(a *app) {
	op, clocks := a.Operation, &a.record.Clocks
	if !op.Active() || clocks.Operation != op.Key {
		*clocks = record.Clocks{}
	}
	if !op.Active() || op.Phase == observed.Requested {
		delete(a.seen.answers, Health)
		return
	}
	if clocks.Ending != nil { // Argo CD can overwrite a request to terminate.
		p.end(a, *clocks.Ending)
		return
	}
	p.trackParking(a)
	if op.Parked || op.Phase == observed.Terminating {
		return
	}
	started := op.StartedAt.Add(clocks.Parked)
	if op.Errand() && op.Purpose != record.Prune {
		if p.reached(started.Add(errandTimeout)) {
			p.end(a, record.Ending{Outcome: record.TimedOut, After: errandTimeout, Message: fmt.Sprintf("the %s took over %s", op.Purpose, errandTimeout)})
		}
		return
	}
	ending := p.timeObjects(a)
	if limit := shortestTimeout(a.policy()); ending == nil && limit != nil && p.reached(started.Add(limit.Timeout.Value())) {
		ending = &record.Ending{Outcome: record.TimedOut, Rule: limit.Name, After: p.Now.Sub(started).Truncate(time.Second)}
		ending.Message = fmt.Sprintf("rule %q ended the sync after %s", limit.Name, ending.After)
		if i := slices.IndexFunc(op.Results, func(r observed.Result) bool { return r.Running }); i >= 0 {
			ending.Object = op.Results[i].Object
			ending.Message += ", while it waited for " + ending.Object.String()
		}
	}
	if ending != nil && p.pauseOf(a) == nil {
		p.end(a, *ending)
	}
}

func (p *pass) trackParking(a *app) {
	clocks := &a.record.Clocks
	switch parked := a.Operation.Parked; {
	case parked && clocks.ParkedSince.IsZero():
		clocks.Operation, clocks.ParkedSince, clocks.Objects = a.Operation.Key, p.Now, nil
		if len(a.Operation.Results) == 0 { // It has done nothing yet.
			clocks.ParkedSince = a.Operation.StartedAt.Add(clocks.Parked)
		}
	case !parked && !clocks.ParkedSince.IsZero():
		clocks.Parked, clocks.ParkedSince = clocks.Parked+p.Now.Sub(clocks.ParkedSince), time.Time{}
	}
}

func shortestTimeout(p *policy.Policy) *rule.TerminationRule {
	var shortest *rule.TerminationRule
	for i, t := range p.Terminations {
		if t.Timeout != "" && (shortest == nil || t.Timeout.Value() < shortest.Timeout.Value()) {
			shortest = &p.Terminations[i]
		}
	}
	return shortest
}

// supersede ends an automatic sync that only stands in the way of a newer one.
func (p *pass) supersede(a *app, next candidate) {
	op, attempt := a.Operation, a.record.Attempt
	i := slices.IndexFunc(a.policy().Terminations, func(t rule.TerminationRule) bool { return t.Supersede })
	if i < 0 || !op.Automated || !op.Full() || op.Phase != observed.Running || op.Parked || op.Key != attempt.Key {
		return
	}
	// Fewer changes than are running, say after a gate has closed, are nothing newer.
	newer := !a.policy().AgentStarts || slices.ContainsFunc(next.changes, func(c *pending) bool { return !attempt.Inputs.Has(c.Change) })
	if !isResolved(attempt.Inputs) || attempt.Inputs.Equal(next.inputs) || !newer && !a.attemptIsWithdrawn() || a.wouldPruneTarget(next) {
		return
	}
	// Auto-sync can be ahead of the status, as after a retry that has refreshed.
	if digest := attempt.Inputs.Digest(); a.seen.running != digest {
		a.seen.running, a.seen.runningAt = digest, p.memory.now
	}
	if op.Purpose == "" && a.seen.refreshedAt < a.seen.runningAt && !a.policy().Observe {
		p.refresh(a)
		return
	}
	name, after := a.policy().Terminations[i].Name, p.Now.Sub(op.StartedAt).Truncate(time.Second)
	p.end(a, record.Ending{
		Outcome: record.Interrupted, Rule: name, After: after,
		Message: fmt.Sprintf("rule %q ended the sync after %s, in favour of %s", name, after, next.summary),
	})
}

// end decides to terminate the running operation. The first cause stands.
func (p *pass) end(a *app, ending record.Ending) {
	if a.policy().Observe {
		a.notes = append(a.notes, fmt.Sprintf("the agent only observes; rule %q would end this sync", ending.Rule))
		return
	}
	clocks := &a.record.Clocks
	if a.ending() == nil {
		clocks.Operation, clocks.Ending = a.Operation.Key, &ending
	}
	if a.Operation.Phase == observed.Running {
		a.action = Terminate
	}
}

// ending returns the decision to terminate the present operation, if there is one.
func (a *app) ending() *record.Ending {
	if a.Operation != nil && a.record.Clocks.Operation == a.Operation.Key {
		return a.record.Clocks.Ending
	}
	return nil
}
