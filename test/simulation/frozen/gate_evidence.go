package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// evidenceGate is closed until the statuses that the other gates judge by are newer than the change. See Refresh.
type evidenceGate struct{}

func (evidenceGate) stage() stage { return forChange }

func (evidenceGate) check(s *survey, on subject) *explanation {
	a := on.app
	if a.policy().Observe {
		return nil
	}
	// An earlier wave's change counts too: when a fix gets that wave through, this one may still desire what broke it.
	freshSince := max(s.staleSince, a.memory.changedAt)
	if on.change.isStep { // Newer revisions change nothing about it, and may never stop coming.
		if freshSince = s.staleSince; len(s.requirements[a]) > 0 {
			freshSince = max(freshSince, a.memory.steppedAt)
		}
	}
	var awaited []*cohort
	for _, earlier := range s.wavesBefore(a, on.change, on.class) {
		freshSince, awaited = max(freshSince, earlier.changedAt), append(awaited, &earlier.cohort)
	}
	for _, r := range s.requirements[a] {
		awaited = append(awaited, r.cohort)
	}
	var ownFreshSince passNumber
	if a.wave() > 0 || on.change.released { // A later wave may have been released with something that this one has not heard of.
		ownFreshSince = freshSince
	} else if len(a.policy().Waves()) > 0 {
		ownFreshSince = s.staleSince
	}

	isStale := func(g *cohort) bool { return g.stalest != nil && g.stalest.memory.provenAt < freshSince }
	setIsStale := s.own.provenAt < freshSince
	var wait *explanation
	switch {
	case setIsStale && s.own.Set.Error != "":
		wait = because(status.Refreshing, "Argo CD cannot refresh the set: %s", s.own.Set.Error)
	case setIsStale:
		wait = because(status.Refreshing, "waiting for Argo CD to refresh the set")
	case a.memory.provenAt < ownFreshSince || slices.ContainsFunc(awaited, isStale):
		wait = because(status.Refreshing, "waiting for Argo CD to refresh it, and what goes before it")
	default:
		return nil
	}
	return wait.then(func(p *pass) {
		if setIsStale {
			p.refreshSet(s.own)
		}
		p.prove(a, ownFreshSince)
		for _, g := range awaited {
			g.needed = max(g.needed, freshSince)
		}
	})
}
