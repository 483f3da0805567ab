package policy

import "github.com/argosync/terraform-provider-argosync/internal/rule"

// Place is the wave and the group of an Application.
type Place struct {
	// Waves has the positions of the waves that select it. Under a policy with no waves it has 0.
	Waves []int
	// Group is that of group_by, unless Ungrouped says that a label is missing.
	Group     string
	Ungrouped bool
	// WaveName is empty unless exactly one wave selects it.
	WaveName string
}

// Placer finds the places of Applications under one policy.
type Placer struct {
	policy    *Policy
	selectors rule.WaveSelectors
}

// Placer parses the policy's selectors, once for any number of Applications.
func (p *Policy) Placer() Placer { return Placer{p, rule.SelectorsOf(p.Waves())} }

var onlyWave = []int{0}

// Place returns that of an Application with these labels.
func (p Placer) Place(labels map[string]string) Place {
	group, isGrouped := p.policy.GroupOf(labels)
	place := Place{Waves: onlyWave, Group: group, Ungrouped: !isGrouped}
	if len(p.selectors) == 0 {
		return place
	}
	if place.Waves = p.selectors.Matching(labels); len(place.Waves) == 1 {
		place.WaveName = p.policy.Waves()[place.Wave()].Name
	}
	return place
}

// IsPlaced reports whether the Application is in exactly one wave and one group.
func (p Place) IsPlaced() bool { return len(p.Waves) == 1 && !p.Ungrouped }

// Wave is the position of an Application that IsPlaced.
func (p Place) Wave() int { return p.Waves[0] }

// WaveOf returns a class's settings for the Application's wave. They are zero where it has none.
func (p Place) WaveOf(class *rule.RolloutClass) rule.Wave {
	if class == nil || len(class.Waves) == 0 || !p.IsPlaced() {
		return rule.Wave{}
	}
	return class.Waves[p.Wave()]
}
