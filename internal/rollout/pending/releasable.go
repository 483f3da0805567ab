package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Objections are what the guards have against an Application's next operation.
type Objections struct {
	// ToRollout is what they say of the next sync. Unjudged is true if that is only that they cannot judge it.
	ToRollout string
	Unjudged  bool
	// Deletion is a rollback, an undo or a prune that they hold.
	Deletion *record.Deletion
}

// ListReleasable records what a person can release, since the status could be forged. While the pending changes
// are not known the last list stays, and a release of that is held against them once they are.
func ListReleasable(state State, plan *Plan, objections Objections, f Facts) (State, evidence.Needs) {
	var listed record.Releasable
	var needs evidence.Needs
	switch {
	case !f.Compared || plan.Has((*Item).IsUnjudged):
		listed = *cmp.Or(state.Releasable, &listed)
	case f.Mode.AgentSyncs() && !f.Syncs.LacksBaseline():
		listed, needs = releasableOf(plan, state.Rejected.IDs, objections, f)
	}
	listed.Deletion, state.Releasable = objections.Deletion, nil
	if listed.Deletion != nil || len(listed.Revisions) > 0 {
		state.Releasable = new(listed)
	}
	return state, needs
}

func releasableOf(plan *Plan, rejected []string, objections Objections, f Facts) (_ record.Releasable, needs evidence.Needs) {
	held := plan.Where(func(c *Item) bool { return c.Disposition() == Held || c.releasedIn != nil && c.IsAutomatic() })
	held = held.Where(func(c *Item) bool { return !c.hasFilesAmong(rejected) })
	var stopped Items
	isStoppable := func(c *Item) bool { return c.MayShip() && c.releasedIn == nil }
	if objections.ToRollout != "" { // The guards have judged the wave's revision, and nothing newer.
		stopped = plan.Where(func(c *Item) bool { return isStoppable(c) && !c.IsDeferred() })
	} else if plan.Has((*Item).MayShip) && hasFreeze(f.Facts, &needs) { // An urgent fix is the newest revision, which may overtake the wave's.
		stopped = plan.Where(func(c *Item) bool { return isStoppable(c) && (!c.ofWave || plan.Desired.Has(c.Change)) })
	}
	if len(held)+len(stopped) == 0 {
		return record.Releasable{}, needs
	}
	listed := record.Releasable{
		Held:      record.ChangeSet{IDs: held.IDs(), Summary: list.Without(withWholeCommits(plan, held), stopped).Summary()},
		Automatic: record.ChangeSet{IDs: stopped.IDs(), Summary: stopped.Summary()},
		Guarded:   objections.ToRollout, Unjudged: objections.Unjudged, Revisions: plan.InputsWith(withWholeCommits(plan, slices.Concat(held, stopped))).Revisions(),
	}
	for _, c := range held {
		listed.Claims = append(listed.Claims, c.Claims...)
	}
	return listed, needs
}

// withWholeCommits adds the automatic files of each commit whose held files are among the changes, since a release ships it whole.
func withWholeCommits(plan *Plan, changes Items) Items {
	return plan.Where(func(c *Item) bool {
		isHeldPart := func(other *Item) bool { return other.verdict != nil && other.verdict == c.verdict && other.IsManual() }
		return slices.Contains(changes, c) || changes.Has(isHeldPart)
	})
}

// hasFreeze reports whether one is in force for any wave, and adds the need to wake when the next begins.
func hasFreeze(f *evidence.Facts, needs *evidence.Needs) bool {
	inForce := false
	for _, freeze := range f.Policy.Freezes {
		inForce = needs.HasPassed(freeze.From.Value(), f.Now) && freeze.InForce(f.Now) || inForce
	}
	return inForce
}
