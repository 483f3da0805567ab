package frozen

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// pendingChange is a change as the policy sees it.
type pendingChange struct {
	change.Change
	// classes are the automatic classes that claim it.
	classes []*rule.RolloutClass
	// manual is true if any part of it has a manual class, or none.
	manual   bool
	rejected bool
	// inert is true for a change that was found to do nothing to the Application. It stays pinned, and is not shown.
	inert bool
	// unjudged is true for a commit that may turn out to be inert.
	unjudged bool
	// masked is true for a commit that renders the same, while a Secret's values differ.
	masked bool
	// mayBeNothing is true for a commit that is held only because it cannot be shown to be inert.
	mayBeNothing bool
	// likeness is that of a commit to the baseline's.
	likeness manifest.Likeness
	// editsFiles is true if Git shows that a commit edits the source, although it is inert as far as its render shows.
	editsFiles bool
	// verdict is set for a commit that has been inspected.
	verdict *change.Verdict
	// released is true if the record's Release covers it. If that is what makes it automatic, releasedIn is the class that it takes.
	released   bool
	releasedIn *rule.RolloutClass
	// isStep is true for the revision that its wave is trying, and deferred for one that has to wait for a later step.
	isStep, deferred bool
}

func (c *pendingChange) isHeld() bool { return (c.manual || c.rejected) && !c.inert && !c.unjudged }

func (c *pendingChange) isAutomatic() bool {
	return !c.manual && !c.rejected && !c.inert && !c.unjudged && !c.deferred
}

// mayBeAutomatic is also true of what is yet to be judged, or deferred.
func (c *pendingChange) mayBeAutomatic() bool {
	return c.isAutomatic() || c.unjudged && !c.manual || c.deferred
}

func (c *pendingChange) isRolledBack() bool { return c.rejected && !c.inert }

func (c *pendingChange) isUnjudged() bool { return c.unjudged }

// bringsAll is true of a change that cannot be deployed without all the others.
func (c *pendingChange) bringsAll() bool { return c.BringsAll() }

// holdsOthers reports whether this change keeps automatic ones from being synced. One that may be mere chance does not.
func (c *pendingChange) holdsOthers() bool {
	return c.isHeld() && !c.masked && !c.mayBeNothing && c.Part != change.Content
}

// isUnread is true of a commit that changes no file of the Application's, which is surer than an equal render.
func (c *pendingChange) isUnread() bool {
	return c.likeness == manifest.Unread || c.verdict != nil && c.verdict.IsEmpty()
}

// isUndecided is true of a commit that neither its render nor Git could judge. It waits for a person.
func (c *pendingChange) isUndecided() bool {
	return c.manual && (c.likeness == manifest.Blind || c.likeness == manifest.Unrendered)
}

func (c *pendingChange) splits() bool {
	return !c.Tied && !slices.ContainsFunc(c.classes, func(class *rule.RolloutClass) bool { return class.OnMixed != rule.MixedSplit })
}

func (a *app) has(matches func(*pendingChange) bool) bool {
	return slices.ContainsFunc(a.changes, matches)
}

func (a *app) automaticChanges() []*pendingChange {
	return where(a.changes, (*pendingChange).isAutomatic)
}

// changesUpTo classifies what leads from the baseline to the inputs.
func (a *app) changesUpTo(inputs change.Inputs) []*pendingChange {
	changes := a.differencesUpTo(inputs)
	for i, c := range changes {
		changes[i] = a.asInspected(c, inputs)
	}
	classified := a.classify(changes)
	for _, c := range classified {
		a.applyRelease(c)
	}
	return classified
}

// wants reports whether a change is desired, or is pinned on the way there.
func (a *app) wants(c *pendingChange) bool {
	return a.Desired.Has(c.Change) || a.has(func(pending *pendingChange) bool { return slices.Equal(pending.IDs, c.IDs) })
}

func (a *app) differencesUpTo(inputs change.Inputs) []change.Change {
	r := &a.record
	var changes []change.Change
	if r.New {
		changes = append(changes, change.Create(*cmp.Or(r.Baseline, &inputs)))
	}
	if r.Baseline != nil {
		changes = append(changes, a.memory.diff.between(*r.Baseline, inputs, a.policy().ImageKeys()).changes...)
	}
	if r.Baseline != nil && inputs.Render != "" && inputs.Render != r.Baseline.Render {
		changes = append(changes, change.Render(inputs.Render, a.Filter().Objects(r.Content.Rerendered)))
	}
	return changes
}

func (a *app) classify(changes []change.Change) []*pendingChange {
	var classified []*pendingChange
	for _, c := range changes {
		// Auto-sync starts no sync while the sources and revisions are the same.
		unseenByAutoSync := c.Part == change.FixedSettings || c.Part == change.Content
		entry := &pendingChange{Change: c, manual: a.trustsSynced() && unseenByAutoSync}
		entry.manual = entry.manual || c.Part == change.Inline && c.Obstacle != ""
		for _, claim := range c.Claims {
			if class := a.policy().ClassFor(claim...); policy.NeedOf(class, policy.NoWave) != policy.NeedsNobody {
				entry.manual = true
			} else if !slices.Contains(entry.classes, class) {
				entry.classes = append(entry.classes, class)
			}
		}
		classified = append(classified, entry)
	}
	return classified
}

// classesFor lists the automatic classes that claim the changes under the present policy.
func (a *app) classesFor(changes record.Changes) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range changes {
		if class := a.policy().ClassFor(c.Claim...); class != nil && class.IsAutomatic() && !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes
}

// inputsWith returns the desired inputs with every other change pinned to the baseline.
func (a *app) inputsWith(shipped []*pendingChange) change.Inputs {
	var pinned []change.Change
	for _, c := range a.changes {
		if !slices.Contains(shipped, c) {
			pinned = append(pinned, c.Change)
		}
	}
	return change.Pin(a.Desired, pinned)
}

// isUntried reports whether the last sync lacked a change.
func (a *app) isUntried(c *pendingChange) bool { return !a.record.Attempt.Inputs.Has(c.Change) }

// attemptIsWithdrawn reports whether the desired inputs have dropped an automatic change that the last sync had.
func (a *app) attemptIsWithdrawn() bool {
	isDropped := func(c *pendingChange) bool { return !c.manual && !a.wants(c) }
	return slices.ContainsFunc(a.changesUpTo(a.record.Attempt.Inputs), isDropped)
}

// mustUndo reports whether an unfinished rollout has been withdrawn. Some of it may be live, and no change is left to replace it.
func (a *app) mustUndo() bool {
	r := &a.record
	unfinishedRollout := r.Attempt.Purpose == record.Rollout && r.Attempt.Unfinished()
	if !a.Compared || !unfinishedRollout || r.Baseline == nil || !a.policy().AgentStarts {
		return false
	}
	attempted := a.changesUpTo(r.Attempt.Inputs)
	return len(attempted) > 0 && !slices.ContainsFunc(attempted, a.wants)
}

func classesOf(changes []*pendingChange) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range changes {
		classes = append(classes, c.classes...)
	}
	slices.SortFunc(classes, func(a, b *rule.RolloutClass) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(classes)
}

func keysOf(changes []*pendingChange) []change.Key {
	keys := make([]change.Key, len(changes))
	for i, c := range changes {
		keys[i] = c.Key()
	}
	return keys
}

func summarise(changes []*pendingChange) string {
	summaries := make([]string, len(changes))
	for i, c := range changes {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
}
