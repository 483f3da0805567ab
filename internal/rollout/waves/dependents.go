package waves

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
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
	var leaving []*Member
	for _, t := range requiring {
		for _, m := range t.Members {
			if m.Syncs.New && !m.IsSyncing() && m.Syncs.Attempt.Key == "" {
				continue
			}
			if m.IsLeaving {
				leaving = append(leaving, m)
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
	followRenames(found, leaving, requirements)
	return found
}

// followRenames is for dependents that are leaving, whose labels no longer follow their cluster's. What they required may have
// passed to an Application with other labels: one with the same destination, or any on their cluster if the first is gone.
func followRenames(found map[observed.Name]Dependents, leaving []*Member, exact *Requirements) {
	wide := RequirementsOf(exact.own, exact.fleet)
	wide.ignoresSameLabels = true
	onCluster := map[*Requirement]map[string][]*Member{}
	for _, m := range leaving {
		for i, required := range wide.Of(m)[:min(len(wide.Of(m)), len(exact.Of(m)))] {
			matched := exact.Of(m)[i].Members
			if len(matched) == len(required.Members) {
				continue
			}
			if onCluster[required] == nil {
				onCluster[required] = map[string][]*Member{}
				for _, other := range list.Where(required.Members, func(other *Member) bool { return other.IsLeaving && other.Target == exact.own }) {
					onCluster[required][other.ClusterName()] = append(onCluster[required][other.ClusterName()], other)
				}
			}
			for _, heir := range onCluster[required][m.ClusterName()] {
				hadItsPlace := func(old *Member) bool { return old.Desired.Destination == heir.Desired.Destination }
				if d := found[heir.Name]; heir != m && (len(matched) == 0 || slices.ContainsFunc(matched, hadItsPlace)) {
					found[heir.Name] = Dependents{Leaving: cmp.Or(d.Leaving, m), Staying: d.Staying}
				}
			}
		}
	}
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
