package frozen

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// findPause prefers the Application's own pause to that of every target, and that to its target's.
func (u update) findPause() {
	commands := &u.target.Commands
	switch own, found := commands.Pauses[u.Name.Name]; {
	case found && own.InForce(u.now):
		u.pause, u.resumeArgument = &own, u.Name.String()
	case u.pass.PauseAll.InForce(u.now):
		u.pause, u.resumeArgument = u.pass.PauseAll, "--all"
	case commands.Pause.InForce(u.now):
		u.pause, u.resumeArgument = commands.Pause, u.target.Ref.Name.String()
	}
	if u.pause != nil && u.now.Before(u.pause.Until) {
		u.pass.wakeAt(u.pause.Until)
	}
}

// takeRequest carries a resume, a skip or a rollback into the record, once.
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
	case request.Verb == record.Skip:
		r.Skipped = &request.Stamp
	}
}

// planRollback accepts a rollback across a spec that has moved since the request: the status then says what to do.
func (u update) planRollback(stamp record.Stamp) {
	rollback, err := RollbackOf(u.policy(), u.Application, u.record)
	if err == nil || errors.Is(err, ErrSpecMoved) {
		u.reject(change.Diff(rollback.To, rollback.From, nil), stamp)
		u.record.Rollback, u.record.Rejected.Revisions = &rollback.To, rollback.From.Revisions()
		u.record.RollsBackItself = false
	}
}

// resume leaves a failure that cannot be tried again as it is.
func (u update) resume() {
	r := &u.record
	r.Rejected, r.Rollback, r.Drift.Repairs, r.RendersNothing = record.Rejection{}, nil, nil, ""
	r.Skipped, r.Readings = nil, where(r.Readings, func(readings record.Readings) bool { return !readings.HasFailed() })
	switch {
	case !canRepeatSync(u.policy(), *r):
	case len(r.ToPrune) > 0:
		u.advance(record.PruneRetried)
	default:
		u.advance(record.Retried)
	}
}
