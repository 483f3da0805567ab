package waves

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Dependents are Applications that need one which is leaving. Each is the first of its kind, or nil.
type Dependents struct {
	// Leaving goes first. Staying is still generated, and nothing takes the place of what it requires.
	Leaving, Staying *Member
}

// DependentsOf finds them for each Application of a target that is leaving, among the members of some targets.
//
// A requirement can match Applications on many clusters. While some of those stay, one that leaves is needed only on its own cluster.
func DependentsOf(own *Target, requiring []*Target, fleet Fleet) map[observed.Name]Dependents {
	requirements, dependents := RequirementsOf(own, fleet), map[*Requirement][]*Member{}
	var all []*Requirement
	for _, t := range requiring {
		for _, m := range t.Members {
			if m.Syncs.New && !m.IsSyncing() && m.Syncs.Attempt.Key == "" {
				continue
			}
			for _, required := range requirements.Of(m) {
				if dependents[required] = append(dependents[required], m); len(dependents[required]) == 1 {
					all = append(all, required)
				}
			}
		}
	}
	found := map[observed.Name]Dependents{}
	for _, required := range all {
		if len(required.Members) == 0 || required.Members[0].Target != own {
			continue
		}
		stays := map[string]bool{}
		for _, m := range required.Members {
			stays[m.ClusterName()] = stays[m.ClusterName()] || !m.IsLeaving
		}
		someStay := slices.ContainsFunc(required.Members, func(m *Member) bool { return !m.IsLeaving })
		for _, m := range required.Members {
			if m.IsLeaving {
				found[m.Name] = found[m.Name].with(m, dependents[required], someStay, stays[m.ClusterName()])
			}
		}
	}
	return found
}

func (d Dependents) with(of *Member, dependents []*Member, someStay, isReplaced bool) Dependents {
	for _, m := range dependents {
		switch {
		case m == of || someStay && !m.Desired.Destination.MayBeClusterOf(of.Desired.Destination):
		case m.IsLeaving:
			d.Leaving = cmp.Or(d.Leaving, m)
		case !isReplaced:
			d.Staying = cmp.Or(d.Staying, m)
		}
	}
	return d
}
