package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rollbackState is for a person's wish, so it passes every gate but a sync window. It yields to any sync but the agent's own.
func (s *survey) rollbackState(a *app) state {
	to, op := *a.record.Rollback, a.Operation
	if op.Active() {
		current := running.with(s.explainOperation(a))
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
	rejected := summarise(where(a.changes, (*pendingChange).isRolledBack))
	why := because(status.RolledBack, "%s was rolled back %s", rejected, a.record.Rejected.Stamp)
	if a.has(func(c *pendingChange) bool { return !c.inert && !c.rejected }) {
		why = why.noting("a sync in Argo CD would deploy it again, with the other changes")
	}
	return why.advising("push a fix, or run: argosync resume %s", a.Name)
}
