package decide

import (
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// findPause prefers the Application's own pause to that of every target, and that to its target's.
func (u update) findPause() {
	commands := &u.target.Commands
	pauses := []*record.Pause{u.pass.PauseAll, commands.Pause}
	if own, found := commands.Pauses[u.Name.Name]; found {
		pauses = slices.Insert(pauses, 0, &own)
	}
	if i := slices.IndexFunc(pauses, func(pause *record.Pause) bool { return pause.InForce(u.now) }); i >= 0 {
		u.pause = pauses[i]
	}
	if u.pause != nil && u.now.Before(u.pause.Until) {
		u.pass.wakeAt(u.pause.Until)
	}
}

// takeRequest carries a resume or a rollback into the record, once.
func (u update) takeRequest() {
	r := &u.record
	request, found := u.target.Commands.Requests[u.Name.Name]
	if !found || request.ID == r.Request {
		return
	}
	r.Request = request.ID
	switch {
	case request.Attempt != r.Attempt.Key:
	case request.Verb == record.Resume:
		u.resume()
	case request.Verb == record.RollBack:
		u.planRollback(request.Stamp)
	}
}

// planRollback accepts a rollback across a spec that has moved since the request: the status then says what to do.
func (u update) planRollback(stamp record.Stamp) {
	rollback, err := RollbackOf(u.policy(), u.Application, u.record)
	if err == nil || errors.Is(err, ErrSpecMoved) {
		u.reject(change.Diff(rollback.To, rollback.From, nil), stamp)
		u.record.Rollback, u.record.Rejected.Revisions = &rollback.To, rollback.From.Revisions()
	}
}

func (u update) resume() {
	r := &u.record
	r.Rejected, r.Rollback, r.Drift.Repairs, r.RendersNothing = record.Rejection{}, nil, nil, ""
	wasAutomatic := r.Attempt.Purpose == record.Rollout || !u.policy().AgentStarts
	hasWorkLeft := r.Baseline == nil || len(u.changesUpTo(r.Attempt.Inputs)) > 0
	if r.Attempt.HasFailed() && wasAutomatic && hasWorkLeft {
		u.advance(record.Retried)
	} else {
		u.advance(record.Dismissed)
	}
}
