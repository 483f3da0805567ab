package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// rollbackState passes every gate but a sync window, and deletes nothing that a guard holds. It yields to any sync but the agent's own.
func rollbackState(s *survey, a *app) state {
	r, op := &a.record, a.Operation
	if op.Active() {
		current := running.with(explainOperation(a))
		isOwn, isPaused := op.Purpose == record.Rollout || op.Purpose == record.Prune, r.RollsBackItself && a.Pause != nil
		if isOwn && !isPaused && !op.Parked { // Ending a parked sync hangs.
			current.termination = &record.Termination{Outcome: record.Interrupted, Message: "the sync is ended for a rollback"}
		}
		return current
	}
	to := *r.Rollback
	if !a.CanDeploy(to) {
		return blocked.with(explain.Because(status.RolledBack, "%v", outcome.ErrSpecMoved).WithNext(status.Run("argosync retry %s", a.Name).After("revert that in the spec, or")))
	}
	if wait := cmp.Or(awaitTurnToRollBack(s, a), closedWindow(s.windows, &a.facts, manualSync)); wait != nil {
		return blocked.with(wait)
	}
	verdict, waiting := judgeDeletions(a, guard.Rollback, to, "the rollback")
	if waiting != nil {
		return *waiting
	}
	summary := pending.UpTo(to, &r.Pending, &a.plan, a.pendingFacts()).Summary()
	intent := record.Intent{Purpose: record.Rollback, Inputs: to, Summary: summary, DefersPruning: defersPruning(a, verdict)}
	return rollbackDue.starting(intent, explain.Because(status.Syncing, "rolling back"))
}

// awaitTurnToRollBack is for a class's rollback, which a pause stops, and which takes the last wave first.
func awaitTurnToRollBack(s *survey, a *app) *explain.Why {
	if a.Ledger.Loss != nil { // The request may be an outdated copy too.
		return pauseGate(s, a).Noting("a rollback is due")
	}
	if !a.record.RollsBackItself || !a.IsPlaced() {
		return nil
	}
	if paused := pauseGate(s, a); paused != nil {
		return paused.Noting("a rollback is due")
	}
	cause := a.record.Rejected.Reason
	for _, class := range a.Policy.AutomaticClasses() {
		rollout := s.RolloutOf(&a.Member, class)
		if s.planningRollback[rollout] {
			return explain.Because(status.RollbackQueued, "it is about to roll back, because %s", cause)
		}
		for _, w := range rollout.Waves[a.Wave()+1:] {
			if later := w.RollingBack; later != nil && class.RollsBack() && class.HasWaves() {
				return explain.Because(status.RollbackQueued, "it rolls back after %s, because %s", later.ShortName(), cause).Behind(later.Name, status.NeedsSync)
			}
		}
	}
	return nil
}

func explainRolledBack(a *app) *explain.Why {
	why := explain.Because(status.RolledBack, "%s", describeRollbacks(a))
	if a.plan.Has(func(c *pending.Item) bool { return !c.IsInert() && !c.IsRolledBack() }) {
		why = why.Noting("a sync in Argo CD would deploy it again, with the other changes")
	}
	return why.WithNext(a.HowToEndRollback())
}

// describeRollbacks tells each change that is held as rolled back with its own rollback.
func describeRollbacks(a *app) string {
	var rollbacks []string
	changes := map[string]pending.Items{}
	for _, c := range a.plan.RolledBack() {
		rollback := rollbackOf(a, c).Explained()
		rollbacks, changes[rollback] = list.With(rollbacks, rollback), append(changes[rollback], c)
	}
	for i, rollback := range rollbacks {
		rollbacks[i] = changes[rollback].Summary() + " was rolled back " + rollback
	}
	return strings.Join(rollbacks, "; ")
}

// rollbackOf prefers the Application's own rollback to the first in its group. The record has only one,
// which is that of the last change to be rejected by then.
func rollbackOf(a *app, c *pending.Item) record.Stamp {
	own := a.record.Rejected.Stamp
	for _, stop := range c.Stops() {
		isBetween := func(v *ledger.Verdict) bool { return v.Rejected && v.At.After(stop.At) && !v.At.After(own.At) }
		if stop.Rejected && (stop.At.After(own.At) || slices.ContainsFunc(a.Stops, isBetween)) {
			return stop.Stamp
		}
	}
	return own
}
