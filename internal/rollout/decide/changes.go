package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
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
}

func (c *pendingChange) isHeld() bool { return (c.manual || c.rejected) && !c.inert && !c.unjudged }
func (c *pendingChange) isAutomatic() bool {
	return !c.manual && !c.rejected && !c.inert && !c.unjudged
}

// holdsOthers is false for what is pinned or comes along without anyone's say: it may be mere chance.
func (c *pendingChange) holdsOthers() bool {
	return c.isHeld() && !c.masked && c.Part != change.Content
}

func (c *pendingChange) splits() bool {
	return !slices.ContainsFunc(c.classes, func(class *rule.RolloutClass) bool { return class.OnMixed != rule.MixedSplit })
}

func (p *pass) listChanges(a *app) {
	if !a.Compared {
		return
	}
	unreviewed, inputs := !a.desiredWithRejectedCommits().Equal(a.Desired), a.Desired
	inputs.Render = "" // That change is added last, once the others are known.
	for _, c := range a.changesUpTo(inputs) {
		c.rejected = a.rejects(c.Change) || unreviewed && c.Part == change.Commit
		c.inert = c.Cosmetic || a.trustsSynced() && (a.Synced || c.Part == change.Options)
		a.changes = append(a.changes, c)
	}
	p.judgeCommits(a)
	p.inspect(a)
	a.addContentChanges()
}

// changesUpTo classifies what leads from the baseline to the inputs.
func (a *app) changesUpTo(inputs change.Inputs) []*pendingChange {
	r := &a.record
	var changes []change.Change
	if r.New {
		changes = append(changes, change.Create(*cmp.Or(r.Baseline, &inputs)))
	}
	if r.Baseline != nil {
		changes = append(changes, a.memory.diff.between(*r.Baseline, inputs, a.policy().ImageKeys())...)
	}
	if r.Baseline != nil && inputs.Render != "" && inputs.Render != r.Baseline.Render {
		changes = append(changes, change.Render(inputs.Render, r.Content.Rerendered))
	}
	return a.classify(changes)
}

func (a *app) classify(changes []change.Change) []*pendingChange {
	var classified []*pendingChange
	for _, c := range changes {
		// Auto-sync starts no sync while the sources and revisions are the same.
		entry := &pendingChange{Change: c, manual: a.trustsSynced() && (c.Part == change.FixedSettings || c.Part == change.Content)}
		for _, claim := range c.Claims {
			if class := a.policy().ClassFor(claim...); class == nil || !class.IsAutomatic() {
				entry.manual = true
			} else if !slices.Contains(entry.classes, class) {
				entry.classes = append(entry.classes, class)
			}
		}
		classified = append(classified, entry)
	}
	return classified
}

func (a *app) classesUpTo(inputs change.Inputs) []string {
	var names []string
	for _, class := range classesOf(a.changesUpTo(inputs)) {
		names = append(names, class.Name)
	}
	return names
}

func (a *app) lacksBaseline() bool { return a.record.Baseline == nil && !a.record.New }

// unmix returns the automatic changes that may ship beside the held ones, or why none may.
func (a *app) unmix() ([]*pendingChange, *explanation) {
	automatic, held := where(a.changes, (*pendingChange).isAutomatic), where(a.changes, (*pendingChange).holdsOthers)
	if len(held) == 0 {
		return automatic, nil
	}
	splitting := where(automatic, (*pendingChange).splits)
	leavesWhole := len(where(splitting, isWhole)) < len(where(automatic, isWhole))
	if len(splitting) == 0 || leavesWhole || slices.ContainsFunc(held, isWhole) {
		return nil, because(status.MixedChange, "%s waits with %s, which is held; sync the Application in Argo CD to ship both", summarise(automatic), summarise(held))
	}
	return splitting, nil
}

// inputsWith returns the target with every other change pinned to the baseline.
func (a *app) inputsWith(shipped []*pendingChange) change.Inputs {
	var pinned []change.Change
	for _, c := range a.changes {
		if !slices.Contains(shipped, c) {
			pinned = append(pinned, c.Change)
		}
	}
	return change.Pin(a.Desired, pinned)
}

func (a *app) reportChanges() []status.PendingChange {
	var report []status.PendingChange
	for _, c := range a.changes {
		if !c.inert && (!c.unjudged || !a.Synced || a.judgingFailed) {
			report = append(report, status.PendingChange{Kinds: c.Kinds(), Summary: c.Summary, Held: c.manual || c.rejected})
		}
	}
	return report
}

func isWhole(c *pendingChange) bool { return c.BringsAll() }

func classesOf(changes []*pendingChange) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range changes {
		classes = append(classes, c.classes...)
	}
	slices.SortFunc(classes, func(a, b *rule.RolloutClass) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(classes)
}

func summarise(changes []*pendingChange) string {
	summaries := make([]string, len(changes))
	for i, c := range changes {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
}

func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
