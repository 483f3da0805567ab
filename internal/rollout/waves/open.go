package waves

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Open says which classes the Applications of a target have something left of, to deploy or to check.
type Open struct {
	// left has, for each group and class, the Applications that are not through with it. Those of the latest wave come first.
	left map[rolloutKey][]*Member
	// behind has the latest wave of those that are left behind, which wait for earlier waves all the same.
	behind   map[rolloutKey]int
	classes  []*rule.RolloutClass
	allKnown bool
}

// OpenOf is for a target whose members have all been updated. One that is left behind keeps no rollout open.
func OpenOf(t *Target) *Open {
	open := &Open{left: map[rolloutKey][]*Member{}, behind: map[rolloutKey]int{}, classes: t.Policy.AutomaticClasses(), allKnown: true}
	for _, m := range t.Members {
		open.allKnown = open.allKnown && (m.Compared || m.Error != "")
		classes := slices.Concat(m.Plan.Where((*pending.Item).MayShip).Classes(), m.Results.Unchecked.Classes(m.Policy))
		if attempt := &m.Syncs.Attempt; attempt.Outcome == record.Applied || attempt.Unfinished() {
			classes = append(classes, attempt.Changes.Classes(m.Policy)...)
		}
		for _, class := range classes {
			if key := (rolloutKey{m.Group, class}); !m.IsLeftBehindBy(class) {
				open.left[key] = append(open.left[key], m)
			} else {
				open.behind[key] = max(open.behind[key], m.Wave())
			}
		}
	}
	for _, members := range open.left {
		slices.SortStableFunc(members, func(a, b *Member) int { return slices.Compare(b.Waves, a.Waves) })
	}
	return open
}

// For returns what an Application's outcome depends on.
func (o *Open) For(m *Member) outcome.Others {
	others := outcome.Others{AllKnown: o.allKnown}
	for _, class := range o.classes {
		if slices.ContainsFunc(o.left[rolloutKey{m.Group, class}], func(other *Member) bool { return other != m }) {
			others.Ongoing = append(others.Ongoing, class)
		}
		if o.awaits(m, class) {
			others.Awaiting = append(others.Awaiting, class)
		}
	}
	return others
}

// awaits reports whether a later wave has something of the class left. Under a class that finishes, the wave itself counts too.
func (o *Open) awaits(m *Member, class *rule.RolloutClass) bool {
	key := rolloutKey{m.Group, class}
	if m.IsPlaced() && o.behind[key] > m.Wave() {
		return true
	}
	left := o.left[key]
	if len(left) == 0 {
		return false
	}
	order := slices.Compare(left[0].Waves, m.Waves)
	return order > 0 || order == 0 && class.Finishes()
}

// Reach says, for each group, how far each class has come. It is nil where that is not known, or no class rolls back.
func (o *Open) Reach(t *Target) map[string]map[*rule.RolloutClass]outcome.Reach {
	if !o.allKnown || !slices.ContainsFunc(t.Policy.Classes, func(class rule.RolloutClass) bool { return class.RollsBack() }) {
		return nil
	}
	placed := list.Where(t.Members, func(m *Member) bool { return m.IsPlaced() })
	lastWave, reach := map[string]int{}, map[string]map[*rule.RolloutClass]outcome.Reach{}
	for _, m := range placed {
		if lastWave[m.Group] = max(lastWave[m.Group], m.Wave()); reach[m.Group] == nil {
			reach[m.Group] = map[*rule.RolloutClass]outcome.Reach{}
			for _, class := range o.classes {
				reach[m.Group][class] = outcome.Reach{IsOpen: len(o.left[rolloutKey{m.Group, class}]) > 0}
			}
		}
	}
	for _, m := range list.Where(placed, func(m *Member) bool { return m.Wave() == lastWave[m.Group] }) {
		for _, c := range m.Results.Rollouts {
			class := m.Policy.ClassFor(c.Claim...)
			known := reach[m.Group][class]
			reach[m.Group][class] = outcome.Reach{IsOpen: known.IsOpen, LastWaveAt: clock.Latest(known.LastWaveAt, c.DeployedAt)}
		}
	}
	return reach
}
