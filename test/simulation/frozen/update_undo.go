package frozen

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// undoneKept bounds Record.Undone.
const undoneKept = 16

// keepUndo is for a deployment, while the baseline is still the one before it. What it replaces can no longer be taken back.
func (u update) keepUndo() {
	r := &u.record
	if r.Baseline == nil || len(r.Undoable) == 0 && !slices.ContainsFunc(u.policy().Classes, rollsBack) {
		r.Undoable = nil
		return
	}
	changes := u.changesUpTo(r.Attempt.Inputs)
	r.Undoable = where(r.Undoable, func(undo record.Undo) bool {
		replaces := func(c *pendingChange) bool { return c.bringsAll() || slices.Contains(undo.Parts, c.Part) }
		return !slices.ContainsFunc(changes, replaces) && len(u.besideAttempt(record.Changes{{Claim: undo.Claim}})) > 0
	})
	if r.Attempt.Purpose != record.Rollout || slices.ContainsFunc(changes, (*pendingChange).bringsAll) {
		return
	}
	for _, class := range u.classesFor(r.Attempt.Changes) {
		if !rollsBack(*class) {
			continue
		}
		i := slices.IndexFunc(r.Attempt.Changes, func(c record.Change) bool { return u.policy().ClassFor(c.Claim...) == class })
		undo := record.Undo{Claim: r.Attempt.Changes[i].Claim, Before: *r.Baseline}
		for _, c := range changes {
			if slices.Contains(c.classes, class) {
				undo.Parts = append(undo.Parts, c.Part)
			}
		}
		r.Undoable = append(r.Undoable, undo)
	}
}

// forgetUndos is for the rollouts that have ended, by reaching the last wave or by lasting no longer.
// Nothing rolls back a change that a fleet has long run, such as for a straggler that fails with it later.
func (p *pass) forgetUndos(open openRollouts) {
	lastWave, reachedAt := map[string]int{}, map[rolloutKey]time.Time{}
	placed := where(p.own.apps, (*app).isPlaced)
	for _, a := range placed {
		lastWave[a.group] = max(lastWave[a.group], a.wave())
	}
	for _, a := range placed {
		for _, c := range a.record.Rollouts {
			if key := (rolloutKey{a.group, a.policy().ClassFor(c.Claim...)}); a.wave() == lastWave[a.group] {
				reachedAt[key] = latest(reachedAt[key], c.DeployedAt)
			}
		}
	}
	for _, a := range placed {
		a.record.Undoable = where(a.record.Undoable, func(undo record.Undo) bool {
			key := rolloutKey{a.group, a.policy().ClassFor(undo.Claim...)}
			return len(open[key]) > 0 || slices.ContainsFunc(a.record.Rollouts, func(c record.Change) bool {
				return a.policy().ClassFor(c.Claim...) == key.class && c.DeployedAt.After(reachedAt[key])
			})
		})
	}
}

func rollsBack(class rule.RolloutClass) bool { return class.OnFailure == rule.FailureRollback }

// undoOf returns the class's changes that the agent has last synced in a rollout, and the inputs without them.
func (a *app) undoOf(class *rule.RolloutClass) (changes []change.Change, to change.Inputs) {
	r := &a.record
	if r.Baseline == nil || r.New || r.Rollback != nil && !r.RollsBackItself {
		return nil, to
	}
	to = *cmp.Or(r.Rollback, r.Baseline)
	if r.Attempt.Unfinished() && len(r.ToPrune) == 0 && slices.Contains(a.classesFor(r.Attempt.Changes), class) {
		attempted := a.changesUpTo(r.Attempt.Inputs)
		if r.Attempt.Purpose != record.Rollout || slices.ContainsFunc(attempted, (*pendingChange).bringsAll) {
			return nil, to
		}
		for _, c := range attempted {
			if slices.Contains(c.classes, class) && c.Part != change.Content {
				changes = append(changes, c.Change)
			}
		}
		return changes, to
	}
	isOfClass := func(undo record.Undo) bool { return a.policy().ClassFor(undo.Claim...) == class }
	if i := slices.IndexFunc(r.Undoable, isOfClass); i >= 0 {
		undo := r.Undoable[i]
		changes = where(change.Diff(undo.Before, *r.Baseline, nil), func(c change.Change) bool { return slices.Contains(undo.Parts, c.Part) })
		to = change.Pin(to, changes)
	}
	return changes, to
}

func (a *app) hasUndone(changes []change.Change) bool {
	return slices.ContainsFunc(changes, func(c change.Change) bool { return slices.Contains(a.record.Undone, document.Digest(c.IDs)) })
}

// planRollbacks answers each failure under a class that rolls back. None starts in the pass that plans one,
// so the failure still stands if the agent dies before every Application has the plan in its record.
func (p *pass) planRollbacks(s *survey) {
	for _, r := range s.rollouts {
		if !rollsBack(*r.class) || !p.own.Policy.AgentSyncs() {
			continue
		}
		var answered []change.Change
		for _, w := range slices.Backward(r.waves) {
			failing := where(w.apps, func(a *app) bool { return a.failure != nil })
			for _, a := range failing {
				if len(failing) <= a.waveOf(r.class).MaxFailures.Of(len(w.apps)) { // An outage of others has made it count.
					break
				}
				if a.pause != nil || !slices.Contains(a.blamedClasses(), r.class) {
					continue
				}
				failed, _ := a.undoOf(r.class)
				if len(failed) == 0 || a.hasUndone(failed) && a.record.Rollback == nil {
					continue
				}
				p.planUndo(r, a, a, failed)
				if hasWaves(*r.class) && !resemble(answered, failed) {
					answered = append(answered, failed...)
					p.planUndoOfOthers(r, a, failed)
				}
			}
		}
	}
}

func (p *pass) planUndoOfOthers(r *rollout, cause *app, failed []change.Change) {
	for i, w := range r.waves {
		for _, a := range w.everyone() {
			// Inline settings are alike only by their key, which an earlier rollout may have had too.
			mayHaveThem := i <= cause.wave() && slices.Contains(a.classesFor(slices.Concat(a.record.Rollouts, a.record.Attempt.Changes)), r.class)
			alike := where(failed, func(c change.Change) bool {
				isUntried := func(pending *pendingChange) bool {
					return pending.Part == c.Part && pending.isAutomatic() && a.isUntried(pending)
				}
				return c.Revision() != "" || mayHaveThem && !a.has(isUntried)
			})
			p.planUndo(r, a, cause, alike)
		}
	}
}

func (p *pass) planUndo(r *rollout, a, cause *app, failed []change.Change) {
	changes, to := a.undoOf(r.class)
	if a.unreadable() != nil || !resemble(changes, failed) || a.hasUndone(changes) {
		return
	}
	if a.failure != nil {
		cause = a
	}
	stamp := record.Stamp{By: observed.AgentName, At: p.Now.Truncate(time.Second), Reason: p.own.nameOf(cause) + " failed: " + cause.failure.message}
	update{app: a, pass: p, now: p.Now}.reject(changes, stamp)
	stored := &a.record
	stored.Rollback, stored.RollsBackItself, r.planning = &to, true, true
	stored.Rejected.Revisions, stored.Rejected.Failed = stored.Attempt.Inputs.Revisions(), a == cause
	for _, c := range changes {
		stored.Undone = withLatest(stored.Undone, document.Digest(c.IDs), undoneKept)
	}
}

func resemble(some, others []change.Change) bool {
	return slices.ContainsFunc(some, func(c change.Change) bool {
		return slices.ContainsFunc(others, func(other change.Change) bool {
			return c.Key() == other.Key() && c.Artifact() == other.Artifact()
		})
	})
}

// isRollingBack is false for a rollback that cannot go on, which would keep the earlier waves from theirs.
func (a *app) isRollingBack() bool {
	r := &a.record
	isGuarded := r.Offer != nil && r.Offer.Deletion != nil
	isDue := r.Rollback != nil && !isGuarded && a.pause == nil && a.Error == "" && r.Unreachable == "" && canDeploy(a.Application, *r.Rollback)
	return isDue || r.Attempt.Purpose == record.Rollback && r.Attempt.Outcome == record.Running
}

// standingFailure keeps the failure in sight after a class has rolled it back, until a fix or a resume.
func (a *app) standingFailure() string {
	if r := &a.record; r.Failure == "" && r.Rejected.Failed && a.has((*pendingChange).isRolledBack) {
		return r.Rejected.Reason
	}
	return a.record.Failure
}
