package decide

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// planRollbacks answers each failure under a class that rolls back, and returns the rollouts that it has planned for.
// None of those starts a rollback in this pass, so the failure still stands if the agent dies before every Application
// has the plan in its record.
func planRollbacks(rollouts []*waves.Rollout, t *target) map[*waves.Rollout]bool {
	planned := map[*waves.Rollout]bool{}
	for _, r := range rollouts {
		if !r.Class.RollsBack() {
			continue
		}
		var answered []change.Change
		for _, m := range failedBeyondTolerance(r) {
			cause := t.appOf(m)
			failed := cause.UndoOf(r.Class, cause.attempted.Items).Changes
			if len(failed) == 0 || cause.HasUndone(failed) && !cause.rollbackIsDue() {
				continue
			}
			planned[r] = planUndo(cause, r.Class, cause, failed) || planned[r]
			if !r.Class.HasWaves() || resemble(answered, failed) {
				continue
			}
			answered = append(answered, failed...)
			for _, w := range r.Waves {
				for _, other := range w.Everyone() {
					a := t.appOf(other)
					planned[r] = planUndo(a, r.Class, cause, mayHave(a, r.Class, cause, failed)) || planned[r]
				}
			}
		}
	}
	return planned
}

// failedBeyondTolerance lists the Applications that have failed with a rollout's class, from the last wave back. It leaves
// out a wave whose failures are within max_failures, and count only because others are out of reach.
func failedBeyondTolerance(r *waves.Rollout) (failed []*waves.Member) {
	for _, w := range slices.Backward(r.Waves) {
		failing := list.Where(w.Members, func(m *waves.Member) bool { return m.Failure != nil })
		for _, m := range failing {
			isTolerated := len(failing) <= m.WaveOf(r.Class).MaxFailures.Of(len(w.Members))
			if mayAct := m.Mode.AgentSyncs() && m.Pause == nil; mayAct && !isTolerated && slices.Contains(m.BlamedClasses(), r.Class) {
				failed = append(failed, m)
			}
		}
	}
	return failed
}

// mayHave returns those of the changes that have failed in another Application which this one may have deployed too.
// Inline settings are alike only by their key, which an earlier rollout may have had too.
func mayHave(a *app, class *rule.RolloutClass, cause *app, failed []change.Change) []change.Change {
	synced := slices.Concat(a.record.Rollouts, a.record.Attempt.Changes)
	isInRollout := a.Wave() <= cause.Wave() && slices.Contains(synced.Classes(a.Policy), class)
	return list.Where(failed, func(c change.Change) bool {
		isYetToCome := func(next *pending.Item) bool { return next.Part == c.Part && next.IsAutomatic() && a.IsUntried(next) }
		return c.Revision() != "" || isInRollout && !a.plan.Has(isYetToCome)
	})
}

// planUndo makes a rollback of an Application due if it has deployed what has failed, and reports whether it has.
func planUndo(a *app, class *rule.RolloutClass, cause *app, failed []change.Change) bool {
	undo := a.UndoOf(class, a.attempted.Items)
	if a.Unreadable || !resemble(undo.Changes, failed) || a.HasUndone(undo.Changes) {
		return false
	}
	undo, isPossible := a.ToLastGood(undo)
	if !isPossible {
		return false
	}
	if a.Failure != nil {
		cause = a
	}
	r := &a.record
	stamp := record.Stamp{By: observed.AgentName, At: a.Now.Truncate(time.Second), Reason: cause.ShortName() + " failed: " + cause.Failure.Message}
	r.Pending = pending.Blame(pending.RejectForRollback(r.Pending, undo.Changes, r.Attempt.Inputs, stamp), a == cause)
	r.Results = outcome.PlanUndo(r.Results, undo)
	return true
}

func resemble(some, others []change.Change) bool {
	return slices.ContainsFunc(some, func(c change.Change) bool {
		return slices.ContainsFunc(others, func(other change.Change) bool {
			return c.Key() == other.Key() && c.Artifact() == other.Artifact()
		})
	})
}
