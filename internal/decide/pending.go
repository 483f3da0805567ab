package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// pending is a change as the policy sees it.
type pending struct {
	change.Change
	// classes are the automatic classes that claim it.
	classes []*rule.RolloutClass
	// manual is true if any part of it has a manual class, or none.
	manual   bool
	rejected bool
	// inert is true for a commit that was found to change nothing for the Application.
	inert bool
}

func (c *pending) isHeld() bool      { return (c.manual || c.rejected) && !c.inert }
func (c *pending) isAutomatic() bool { return !c.manual && !c.rejected && !c.inert }

func (c *pending) splits() bool {
	return !slices.ContainsFunc(c.classes, func(class *rule.RolloutClass) bool { return class.OnMixed != rule.MixedSplit })
}

func (a *app) listChanges() {
	if !a.Compared {
		return
	}
	inert, unreviewed := map[string]bool{}, !a.targetWithRejectedCommits().Equal(a.Target)
	for _, c := range a.changesUpTo(a.Target) {
		c.rejected = a.rejects(c.Change) || unreviewed && c.Part == change.Commit
		if c.Part == change.Commit && len(a.record.Inert) > 0 {
			key := a.renderKey(c)
			if same, compared := a.record.Inert[key]; compared {
				c.inert, inert[key] = same, same
			}
		}
		a.changes = append(a.changes, c)
	}
	a.record.Inert = inert
	// With nothing else to explain OutOfSync, a commit may have changed a Secret, which renders mask.
	if a.fresh && !a.Synced && !slices.ContainsFunc(a.changes, func(c *pending) bool { return !c.inert }) {
		for _, c := range a.changes {
			c.inert = false
		}
	}
}

// changesUpTo classifies what leads from the baseline to the inputs.
func (a *app) changesUpTo(inputs change.Inputs) []*pending {
	switch baseline := a.record.Baseline; {
	case baseline != nil:
		return a.classify(a.seen.diff.between(*baseline, inputs, a.policy().ImageKeys()))
	case a.record.New:
		return a.classify([]change.Change{change.Create(inputs)})
	}
	return nil
}

func (a *app) classify(changes []change.Change) []*pending {
	var classified []*pending
	for _, c := range changes {
		entry := &pending{Change: c}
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
func (p *pass) unmix(a *app) ([]*pending, *verdict) {
	automatic, held := where(a.changes, (*pending).isAutomatic), where(a.changes, (*pending).isHeld)
	if len(held) == 0 || !slices.ContainsFunc(held, isWhole) && len(where(automatic, (*pending).splits)) == len(automatic) {
		return automatic, nil
	}
	mixed := because(policy.MixedChange, "%s waits with %s, which is held; sync the Application in Argo CD to ship both", summarise(automatic), summarise(held))
	if slices.ContainsFunc(held, isWhole) {
		return nil, mixed
	}
	if wait := p.compareRenders(a); wait != nil {
		mixed = wait
	}
	if automatic = where(automatic, (*pending).splits); len(automatic) > 0 {
		return automatic, nil
	}
	return nil, mixed
}

// compareRenders finds out, one commit at a time, which commits change nothing for the Application.
// The next pass classifies by what it learns.
func (p *pass) compareRenders(a *app) *verdict {
	for _, c := range a.changes {
		if c.Part != change.Commit || !a.targetWithRejectedCommits().Equal(a.Target) { // That question goes first.
			continue
		}
		key := a.renderKey(c)
		if _, compared := a.record.Inert[key]; compared {
			continue
		}
		if p.Offline {
			a.notes = append(a.notes, "the commit may change nothing here, but "+noAccount)
			return nil
		}
		without := change.Pin(a.Target, []change.Change{c.Change})
		answer := p.ask(a, Question{Topic: Renders, subject: key, Before: without.Revisions(), After: a.Target.Revisions()}, 0)
		if answer != nil && answer.Err != nil {
			return because(policy.ComparingRenders, "cannot tell whether %s changes anything: %v", c.Summary, answer.Err)
		}
		if answer != nil {
			a.record.Inert[key], p.out.Wake = answer.Same, p.Now
		}
		return because(policy.ComparingRenders, "checking whether %s changes anything", c.Summary)
	}
	return nil
}

func (a *app) renderKey(c *pending) string {
	return document.Digest(a.Target.Digest(), change.Pin(a.Target, []change.Change{c.Change}).Digest())
}

// inputsWith returns the target with every other change pinned to the baseline.
func (a *app) inputsWith(shipped []*pending) change.Inputs {
	var pinned []change.Change
	for _, c := range a.changes {
		if !slices.Contains(shipped, c) {
			pinned = append(pinned, c.Change)
		}
	}
	return change.Pin(a.Target, pinned)
}

func (a *app) reportChanges() []policy.PendingChange {
	var report []policy.PendingChange
	for _, c := range a.changes {
		if !c.inert {
			report = append(report, policy.PendingChange{Kinds: c.Kinds(), Summary: c.Summary, Held: c.isHeld()})
		}
	}
	return report
}

func isWhole(c *pending) bool { return c.Part == change.Whole }

func classesOf(changes []*pending) []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range changes {
		classes = append(classes, c.classes...)
	}
	slices.SortFunc(classes, func(a, b *rule.RolloutClass) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(classes)
}

func summarise(changes []*pending) string {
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
