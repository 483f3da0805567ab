package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Items are changes of one Application, in the order of its sources.
type Items []*Item

// Has reports whether any passes a test.
func (items Items) Has(test func(*Item) bool) bool { return slices.ContainsFunc(items, test) }

// Where returns those that pass a test.
func (items Items) Where(test func(*Item) bool) Items { return list.Where(items, test) }

// BringAll reports whether one of them cannot be deployed without all that is pending.
func (items Items) BringAll() bool { return items.Has((*Item).BringsAll) }

// Classes lists the automatic classes that claim any, by name.
func (items Items) Classes() []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for _, c := range items {
		classes = append(classes, c.Classes...)
	}
	slices.SortFunc(classes, func(a, b *rule.RolloutClass) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(classes)
}

// IDs names their exact content.
func (items Items) IDs() []string {
	var ids []string
	for _, c := range items {
		ids = append(ids, c.IDs...)
	}
	return ids
}

// Keys names their rollouts.
func (items Items) Keys() []change.Key {
	keys := make([]change.Key, len(items))
	for i, c := range items {
		keys[i] = c.RolloutKey()
	}
	return keys
}

// Summary describes them for people.
func (items Items) Summary() string {
	summaries := make([]string, len(items))
	for i, c := range items {
		summaries[i] = c.Summary
	}
	return problem.Enumerate(summaries)
}

// Recorded returns them as a record keeps the changes of a sync.
func (items Items) Recorded() record.Changes {
	var all record.Changes
	for _, c := range items {
		recorded := record.Change{Key: c.RolloutKey(), Summary: c.Summary}
		if c.Part != change.ChartVersion {
			recorded.Marks = c.Marks()
		}
		for _, claim := range c.AllClaims() {
			recorded.Claim = claim
			all = append(all, recorded)
		}
	}
	return all
}
