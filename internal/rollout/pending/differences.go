package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// lastDiff spares most passes their dearest step, since a change waits through many.
type lastDiff struct {
	from, to  change.Inputs
	imageKeys []string
	changes   []change.Change
}

// between returns the same diff if it is of these inputs, and otherwise works one out.
func (d *lastDiff) between(from, to change.Inputs, imageKeys []string) lastDiff {
	if d.from.Equal(from) && d.to.Equal(to) && slices.Equal(d.imageKeys, imageKeys) {
		return *d
	}
	return lastDiff{from, to, imageKeys, change.Diff(from, to, imageKeys)}
}

// differencesUpTo lists what leads from the baseline to some inputs.
func (f Facts) differencesUpTo(inputs change.Inputs) []change.Change {
	baseline := f.Syncs.Baseline
	if f.isStart(inputs) {
		return []change.Change{f.creationOf(inputs)}
	}
	var changes []change.Change
	if f.Syncs.New {
		changes = append(changes, f.creationOf(*cmp.Or(baseline, &inputs)))
	}
	if baseline == nil {
		return changes
	}
	changes = append(changes, f.Memory.diff.between(*baseline, inputs, f.Policy.ImageKeys()).changes...)
	if inputs.Render != "" && inputs.Render != baseline.Render {
		changes = append(changes, change.Render(inputs.Render, f.Filter().Objects(f.Content.Rerendered)))
	}
	return changes
}

// UpTo classifies what a sync of some inputs changes, with what is known of the commits and with the release applied.
func UpTo(inputs change.Inputs, state *State, plan *Plan, f Facts) Items {
	changes := f.differencesUpTo(inputs)
	items, class := make(Items, len(changes)), ReleaseClass(f.Policy, state.Release)
	for i, c := range changes {
		items[i] = plan.classify(asInspected(c, inputs, state, plan)).withSameCommit(state).under(state.Release, class)
	}
	return items
}

// Describe says what a sync of some inputs changes, for its record. held sums up the changes that needed a person.
func Describe(inputs change.Inputs, state *State, plan *Plan, f Facts) (changes record.Changes, held record.Change) {
	items := UpTo(inputs, state, plan, f).Where(func(c *Item) bool { return !c.Cosmetic && !state.Inert[document.Digest(c.IDs)] })
	manual := items.Where(func(c *Item) bool { return c.IsManual() || c.IsAmong(state.Rejected.IDs) })
	return items.Recorded(), record.Change{Key: change.KeyOfAll(manual.Keys()), Summary: manual.Summary()}
}

// Attempted is the last sync, as against the baseline and the plan.
type Attempted struct {
	// Items are its changes. It has none once it is the baseline.
	Items Items
	plan  *Plan
	// isUndoable is true of an unfinished rollout of the agent's, over a known baseline.
	isUndoable bool
}

// AttemptedOf is for a plan that is complete, or has only begun because the Application is not Compared.
func AttemptedOf(state *State, plan *Plan, f Facts) Attempted {
	attempt := &f.Syncs.Attempt
	if attempt.Key == "" {
		return Attempted{plan: plan}
	}
	isUnfinishedRollout := attempt.Purpose == record.Rollout && attempt.Unfinished() && f.Mode.AgentDecides()
	return Attempted{UpTo(attempt.Inputs, state, plan, f), plan, isUnfinishedRollout && f.Compared && f.Syncs.Baseline != nil}
}

// isWanted reports whether a change is desired, or is pinned on the way there.
func (a Attempted) isWanted(c *Item) bool {
	return a.plan.Desired.Has(c.Change) || a.plan.Has(func(pending *Item) bool { return slices.Equal(pending.IDs, c.IDs) })
}

// IsWithdrawn reports whether the desired inputs have dropped an automatic change that the sync had.
func (a Attempted) IsWithdrawn() bool {
	return a.Items.Has(func(c *Item) bool { return !c.IsManual() && !a.isWanted(c) })
}

// MustUndo reports whether an unfinished rollout has been withdrawn whole. Some of it may be live, and no change is left to replace it.
func (a Attempted) MustUndo() bool {
	return a.isUndoable && len(a.Items) > 0 && !a.Items.Has(a.isWanted)
}
