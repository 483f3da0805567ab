package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rollbackState is for a person's wish, so it passes every gate but a sync window. It yields to any sync but the agent's own.
func (s *survey) rollbackState(a *app) state {
	to, op := *a.record.Rollback, a.Operation
	if op.Active() {
		current := running.with(a.explainOperation())
		isRollout := op.Purpose == record.Rollout || op.Purpose == record.Prune
		if isRollout && !op.Parked { // Ending a parked sync hangs.
			current.termination = &record.Termination{Outcome: record.Interrupted, Message: "the sync is ended for a rollback"}
		}
		return current
	}
	if !canDeploy(a.Application, to) {
		return blocked.with(because(status.RolledBack, "%v; revert that in the spec, or resume", ErrSpecMoved))
	}
	if closed := s.closedWindow(a, manualSync); closed != nil {
		return blocked.with(closed)
	}
	intent := record.Intent{Purpose: record.Rollback, Inputs: to, Summary: summarise(a.changesUpTo(to))}
	return rollbackDue.starting(intent, because(status.Syncing, "rolling back"))
}

func (a *app) explainRolledBack() *explanation {
	return because(status.RolledBack, "rolled back %s; push a fix, or resume", a.record.Rejected.Stamp)
}
