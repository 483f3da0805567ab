package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rollbackState passes every gate but a sync window, and deletes nothing that a guard holds. It yields to any sync but the agent's own.
func (s *survey) rollbackState(a *app) state {
	to, op := *a.record.Rollback, a.Operation
	if op.Active() {
		current := running.with(s.explainOperation(a))
		isRollout := op.Purpose == record.Rollout || op.Purpose == record.Prune
		if isRollout && !op.Parked && (a.pause == nil || !a.record.RollsBackItself) { // Ending a parked sync hangs.
			current.termination = &record.Termination{Outcome: record.Interrupted, Message: "the sync is ended for a rollback"}
		}
		return current
	}
	if !canDeploy(a.Application, to) {
		return blocked.with(because(status.RolledBack, "%v; revert that in the spec, or resume", ErrSpecMoved))
	}
	if wait := s.awaitTurnToRollBack(a); wait != nil {
		return blocked.with(wait)
	}
	if closed := s.closedWindow(a, manualSync); closed != nil {
		return blocked.with(closed)
	}
	verdict, wait := s.judgeDeletions(a, guard.Rollback, to, "the rollback")
	if wait != nil {
		return blocked.with(wait)
	}
	intent := record.Intent{Purpose: record.Rollback, Inputs: to, Summary: summarise(a.changesUpTo(to)), DefersPruning: a.defersForGuards(verdict)}
	return rollbackDue.starting(intent, because(status.Syncing, "rolling back"))
}

func (a *app) explainRolledBack() *explanation {
	// The held files of a commit are rejected with its automatic ones, and need never have shipped.
	rejected := summarise(where(a.changes, func(c *pendingChange) bool {
		isAutomaticPart := func(other *pendingChange) bool {
			return other != c && other.verdict == c.verdict && other.isRolledBack()
		}
		return c.isRolledBack() && (!c.manual || c.verdict == nil || !a.has(isAutomaticPart))
	}))
	why := because(status.RolledBack, "%s was rolled back %s", rejected, a.record.Rejected.Explained())
	if a.has(func(c *pendingChange) bool { return !c.inert && !c.rejected }) {
		why = why.noting("a sync in Argo CD would deploy it again, with the other changes")
	}
	return why.withNext(a.howToEndRollback())
}

func (a *app) howToEndRollback() status.Step {
	return status.Run("argosync resume %s", a.resumedWith()).After("push a fix, or")
}

// resumedWith names what to resume after a rollback. A class has rolled back more than this Application.
func (a *app) resumedWith() observed.Name {
	if a.record.Rejected.By == observed.AgentName {
		return a.target.Ref.Name
	}
	return a.Name
}

// awaitTurnToRollBack is for a class's rollback, which a pause stops, and which takes the last wave first.
func (s *survey) awaitTurnToRollBack(a *app) *explanation {
	if !a.record.RollsBackItself || !a.isPlaced() {
		return nil
	}
	if paused := (pauseGate{}).check(s, subject{app: a}); paused != nil {
		return paused.noting("a rollback is due")
	}
	for _, class := range s.own.automaticClasses() {
		r := s.byKey[rolloutKey{a.group, class}]
		if r.planning {
			return because(status.RollbackQueued, "it is about to roll back, because %s", a.record.Rejected.Reason)
		}
		for _, w := range r.waves[a.wave()+1:] {
			if later := w.rollingBack; later != nil && rollsBack(*class) && hasWaves(*class) {
				return because(status.RollbackQueued, "it rolls back after %s, because %s", s.own.nameOf(later), a.record.Rejected.Reason).behind(later, status.NeedsSync)
			}
		}
	}
	return nil
}
