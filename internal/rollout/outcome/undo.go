package outcome

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// undoneKept bounds State.Undone.
const undoneKept = 16

// undoableAfter saves the baseline before a deployment, for each class that rolls back by itself, so that a failure of
// the deployment can be taken back. It drops what was saved for the changes that the deployment replaces.
func undoableAfter(undoable []record.Undo, before *record.Syncs, shipped pending.Items, p *policy.Policy) []record.Undo {
	if before.Baseline == nil || shipped.BringAll() {
		return nil
	}
	attempt := &before.Attempt
	undoable = list.Where(undoable, func(undo record.Undo) bool {
		isReplaced := shipped.Has(func(c *pending.Item) bool { return slices.Contains(undo.Parts, c.Part) })
		return !isReplaced && len(pending.NotReplaced(p, record.Changes{{Claim: undo.Claim}}, attempt.Changes)) > 0
	})
	if attempt.Purpose != record.Rollout {
		return undoable
	}
	for _, class := range list.Where(attempt.Changes.Classes(p), (*rule.RolloutClass).RollsBack) {
		i := slices.IndexFunc(attempt.Changes, func(c record.Change) bool { return p.ClassFor(c.Claim...) == class })
		undo := record.Undo{Claim: attempt.Changes[i].Claim, Before: *before.Baseline}
		for _, c := range shipped {
			if c.IsOf(class) {
				undo.Parts = append(undo.Parts, c.Part)
			}
		}
		undoable = append(undoable, undo)
	}
	return undoable
}

// Reach is how far one class has come in a group.
type Reach struct {
	// IsOpen is true while any Application has something of it left.
	IsOpen bool
	// LastWaveAt is when the last wave last deployed a change of it.
	LastWaveAt time.Time
}

// ForgetUndos is for the rollouts that have ended, by reaching the last wave or by lasting no longer.
// Nothing rolls back a change that a fleet has long run, such as for a straggler that fails with it later.
func ForgetUndos(state State, reach map[*rule.RolloutClass]Reach, p *policy.Policy) State {
	state.Undoable = list.Where(state.Undoable, func(undo record.Undo) bool {
		class := p.ClassFor(undo.Claim...)
		return reach[class].IsOpen || slices.ContainsFunc(state.Rollouts, func(c record.Change) bool {
			return p.ClassFor(c.Claim...) == class && c.DeployedAt.After(reach[class].LastWaveAt)
		})
	})
	return state
}

// Undo takes back some changes, and leaves what other classes have deployed since.
type Undo struct {
	Changes []change.Change
	To      change.Inputs
}

// ToLastGood has an undo go back to what the last good deployment had in the place of its changes. isPossible is false if there is none.
func (v *View) ToLastGood(undo Undo) (_ Undo, isPossible bool) {
	isUndone := func(c change.Change) bool {
		return slices.ContainsFunc(undo.Changes, func(undone change.Change) bool { return undone.Key().Subject() == c.Key().Subject() })
	}
	for good := range v.Past().Good() {
		if !slices.ContainsFunc(undo.Changes, good.Has) {
			undo.To = change.Pin(undo.To, list.Where(change.Diff(good, undo.To, nil), isUndone))
			return undo, true
		}
	}
	return undo, false
}

// UndoOf returns the class's changes that the agent has last synced in a rollout, which may be none, and what was there before.
// attempted are those of the last sync over the baseline.
func (v *View) UndoOf(class *rule.RolloutClass, attempted pending.Items) (undo Undo) {
	r, syncs := v.Results, v.Syncs
	// A rollback that runs is about to replace the baseline that an undo would start from.
	isRollingBack := syncs.Attempt.Purpose == record.Rollback && syncs.Attempt.Outcome == record.Running
	if isAskedByPerson := r.Rollback != nil && !r.RollsBackItself; isAskedByPerson || isRollingBack || syncs.Baseline == nil || syncs.New {
		return Undo{}
	}
	undo.To = *cmp.Or(r.Rollback, syncs.Baseline)
	if attempt := &syncs.Attempt; attempt.Unfinished() && len(syncs.ToPrune) == 0 && slices.Contains(attempt.Changes.Classes(v.Policy), class) {
		if attempt.Purpose != record.Rollout || attempted.BringAll() {
			return Undo{}
		}
		for _, c := range attempted {
			if c.IsOf(class) && c.Part != change.Content {
				undo.Changes = append(undo.Changes, c.Change)
			}
		}
		return undo
	}
	if i := slices.IndexFunc(r.Undoable, func(saved record.Undo) bool { return v.Policy.ClassFor(saved.Claim...) == class }); i >= 0 {
		saved := r.Undoable[i]
		undo.Changes = list.Where(change.Diff(saved.Before, *syncs.Baseline, nil), func(c change.Change) bool { return slices.Contains(saved.Parts, c.Part) })
		undo.To = change.Pin(undo.To, undo.Changes)
	}
	return undo
}

// HasUndone reports whether a class has rolled back any of the changes before.
func (v *View) HasUndone(changes []change.Change) bool {
	return slices.ContainsFunc(changes, func(c change.Change) bool { return slices.Contains(v.Results.Undone, document.Digest(c.IDs)) })
}

// PlanUndo makes a class's rollback due.
func PlanUndo(state State, undo Undo) State {
	state.Rollback, state.RollsBackItself = &undo.To, true
	for _, c := range undo.Changes {
		state.Undone = list.Last(list.With(state.Undone, document.Digest(c.IDs)), undoneKept)
	}
	return state
}

// PlanRollback makes a person's rollback due.
func PlanRollback(state State, to change.Inputs) State {
	state.Rollback, state.RollsBackItself = &to, false
	return state
}

// DropRollback is for one that is due, and that the agent may no longer start.
func DropRollback(state State) State {
	state.Rollback = nil
	return state
}
