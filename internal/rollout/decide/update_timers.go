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

// repairTimeout frees the operation slot from a repair that waits for an object that never turns Healthy.
const repairTimeout = 2 * time.Minute

// runClocks times the running operation, and ends it when a limit is reached.
func (p *pass) runClocks(a *app) {
	op, timers := a.Operation, &a.record.Timers
	if !op.Active() || timers.Operation != op.Key {
		*timers = record.Timers{}
	}
	if !op.Active() || op.Phase == observed.Requested {
		delete(a.memory.queries, Health)
		return
	}
	if timers.Termination != nil { // Argo CD can overwrite a request to terminate.
		p.end(a, *timers.Termination)
		return
	}
	p.trackParking(a)
	if op.Parked || op.Phase == observed.Terminating {
		return
	}
	started := op.StartedAt.Add(timers.Parked)
	if op.IsRepairOrPrune() && op.Purpose != record.Prune {
		if p.reached(started.Add(repairTimeout)) {
			p.end(a, record.Termination{Outcome: record.TimedOut, After: repairTimeout, Message: fmt.Sprintf("the %s took over %s", op.Purpose, repairTimeout)})
		}
		return
	}
	termination := p.timeObjects(a)
	if limit := shortestTimeout(a.policy()); termination == nil && limit != nil && p.reached(started.Add(limit.Timeout.Value())) {
		termination = &record.Termination{Outcome: record.TimedOut, Rule: limit.Name, After: p.Now.Sub(started).Truncate(time.Second)}
		termination.Message = fmt.Sprintf("rule %q ended the sync after %s", limit.Name, termination.After)
		if i := slices.IndexFunc(op.Results, func(r observed.Result) bool { return r.Running }); i >= 0 {
			termination.Object = op.Results[i].Object
			termination.Message += ", while it waited for " + termination.Object.String()
		}
	}
	if termination != nil && p.pauseOf(a) == nil {
		p.end(a, *termination)
	}
}

func (p *pass) trackParking(a *app) {
	timers := &a.record.Timers
	switch parked := a.Operation.Parked; {
	case parked && timers.ParkedSince.IsZero():
		timers.Operation, timers.ParkedSince, timers.Objects = a.Operation.Key, p.Now, nil
		if len(a.Operation.Results) == 0 { // It has done nothing yet.
			timers.ParkedSince = a.Operation.StartedAt.Add(timers.Parked)
		}
	case !parked && !timers.ParkedSince.IsZero():
		timers.Parked, timers.ParkedSince = timers.Parked+p.Now.Sub(timers.ParkedSince), time.Time{}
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
	newer := !a.policy().AgentStarts || slices.ContainsFunc(next.changes, func(c *pendingChange) bool { return !attempt.Inputs.Has(c.Change) })
	if !isResolved(attempt.Inputs) || attempt.Inputs.Equal(next.inputs) || !newer && !a.attemptIsWithdrawn() || a.wouldPruneEverything(next) {
		return
	}
	// Auto-sync can be ahead of the status, as after a retry that has refreshed.
	if digest := attempt.Inputs.Digest(); a.memory.running != digest {
		a.memory.running, a.memory.runningAt = digest, p.memory.now
	}
	if op.Purpose == "" && a.memory.refreshedAt < a.memory.runningAt && !a.policy().Observe {
		p.refresh(a)
		return
	}
	name, after := a.policy().Terminations[i].Name, p.Now.Sub(op.StartedAt).Truncate(time.Second)
	p.end(a, record.Termination{
		Outcome: record.Interrupted, Rule: name, After: after,
		Message: fmt.Sprintf("rule %q ended the sync after %s, in favour of %s", name, after, next.summary),
	})
}

// end decides to terminate the running operation. The first cause stands.
func (p *pass) end(a *app, termination record.Termination) {
	if a.policy().Observe {
		a.notes = append(a.notes, fmt.Sprintf("the agent only observes; rule %q would end this sync", termination.Rule))
		return
	}
	timers := &a.record.Timers
	if a.ending() == nil {
		timers.Operation, timers.Termination = a.Operation.Key, &termination
	}
	if a.Operation.Phase == observed.Running {
		a.action = Terminate
	}
}

// ending returns the decision to terminate the present operation, if there is one.
func (a *app) ending() *record.Termination {
	if a.Operation != nil && a.record.Timers.Operation == a.Operation.Key {
		return a.record.Timers.Termination
	}
	return nil
}
