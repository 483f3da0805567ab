package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// pauseOf returns the pause that covers an Application now, or nil.
func (p *pass) pauseOf(a *app) *record.Pause {
	pauses := []*record.Pause{p.own.Commands.Pause, p.PauseAll}
	if own, found := p.own.Commands.Pauses[a.Name.Name]; found {
		pauses = append(pauses, &own)
	}
	for _, pause := range slices.Backward(pauses) {
		if pause.InForce(p.Now) {
			p.reached(pause.Until)
			return pause
		}
	}
	return nil
}

// takeRequest carries a resume or a rollback into the record, once.
func (a *app) takeRequest() {
	r := &a.record
	request, found := a.target.Commands.Requests[a.Name.Name]
	if !found || request.ID == r.Request {
		return
	}
	r.Request = request.ID
	switch {
	case request.Attempt != r.Attempt.Key:
	case request.Verb == record.Resume:
		a.resume()
	case request.Verb == record.RollBack && a.policy().AgentStarts && !a.policy().Observe:
		if to, from := r.RollbackTo(); to != nil {
			a.reject(change.Diff(*to, *from, nil), request.Stamp)
			r.Rollback, r.Rejected.Revisions = to, from.Revisions()
		}
	}
}

func (a *app) resume() {
	r := &a.record
	r.Rejected, r.Rollback, r.Drift.Repairs, r.RendersNothing = record.Rejection{}, nil, nil, ""
	canRestart := (r.Attempt.Purpose == record.Rollout || !a.policy().AgentStarts) && (r.Baseline == nil || len(a.changesUpTo(r.Attempt.Inputs)) > 0)
	switch {
	case r.Attempt.HasFailed() && canRestart:
		r.Attempt.Outcome = record.Interrupted
	case r.Attempt.HasFailed() || r.Attempt.Outcome == record.Applied:
		r.Attempt.Outcome = record.Closed
	}
}

// rollBack is a person's wish, so it passes waves and pauses. It yields to any sync but the agent's own.
func (p *pass) rollBack(a *app) *explanation {
	to := *a.record.Rollback
	switch {
	case !a.policy().AgentStarts || a.policy().Observe:
		a.record.Rollback = nil
		return p.rest(a)
	case a.Operation.Active():
		isRollout := a.Operation.Purpose == record.Rollout || a.Operation.Purpose == record.Prune
		if isRollout && !a.Operation.Parked { // Ending a parked sync hangs.
			p.end(a, record.Termination{Outcome: record.Interrupted, Message: "the sync is ended for a rollback"})
		}
		return p.follow(a)
	case !a.canDeploy(to):
		return because(status.RolledBack, "cannot roll back across a change of destination, project or source list; revert that in the spec, or resume")
	}
	if wait := p.checkWindow(a, true); wait != nil {
		return wait
	}
	p.start(a, record.Intent{Purpose: record.Rollback, Inputs: to, Summary: summarise(a.changesUpTo(to))})
	return because(status.Syncing, "rolling back")
}
