package decide

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// evidenceGate is closed until the statuses that the other gates judge by are newer than the change.
func evidenceGate(s *survey, c claimed) *explain.Why {
	if c.Mode.Observes {
		return nil
	}
	since, awaited := evidenceWanted(s, c)
	var ownSince evidence.PassNumber
	if c.Wave() > 0 || c.change.IsReleased() { // A later wave may have been released with something that this one has not heard of.
		ownSince = since
	} else if len(c.Policy.Waves()) > 0 {
		ownSince = s.staleSince
	}
	isStale := func(others *waves.Awaited) bool { return others.Stalest != nil && others.Stalest.ProvenAt() < since }
	var wait *explain.Why
	switch setIsStale, set := c.SetProvenAt() < since, c.target.given.Set; {
	case setIsStale && set.Error != "":
		wait = explain.Because(status.Refreshing, "Argo CD cannot refresh the set: %s", set.Error).Needing(evidence.Generate{Of: &c.facts})
	case setIsStale:
		wait = explain.Because(status.Refreshing, "waiting for Argo CD to refresh the set").Needing(evidence.Generate{Of: &c.facts})
	case c.ProvenAt() < ownSince || slices.ContainsFunc(awaited, isStale):
		wait = explain.Because(status.Refreshing, "waiting for Argo CD to refresh it, and what goes before it")
	default:
		return nil
	}
	wait.Needs.Add(evidence.Prove{Of: &c.facts, Since: ownSince})
	for _, others := range awaited {
		wait.Needs.Add(others.Demand(evidence.Demand{ProvenSince: since}))
	}
	return wait
}

// evidenceWanted returns the Applications that a change waits for, and the pass that their statuses must reflect.
func evidenceWanted(s *survey, c claimed) (since evidence.PassNumber, awaited []*waves.Awaited) {
	requirements := s.requirements.Of(&c.Member)
	switch {
	case !c.change.IsOfWave():
		since = max(s.staleSince, c.ChangedAt())
	case len(requirements) > 0:
		since = max(s.staleSince, c.WaveMovedAt)
	default: // Newer revisions change nothing about the wave's, and may never stop coming.
		since = s.staleSince
	}
	// An earlier wave's change counts too: when a fix gets that wave through, this one may still desire what broke it.
	for _, earlier := range c.wavesBefore(s) {
		since, awaited = max(since, earlier.ChangedAt), append(awaited, &earlier.Awaited)
	}
	for _, required := range requirements {
		awaited = append(awaited, &required.Awaited)
	}
	return since, awaited
}

// rerenderGate is for a change of the kind render. Argo CD finds one only when it renders an Application without
// its cache, so the earlier waves have to be rendered again before they can be believed.
func rerenderGate(s *survey, c claimed) *explain.Why {
	if c.change.Part != change.Content || !c.class.HasWaves() || c.Mode.Observes {
		return nil
	}
	var needs evidence.Needs
	found := c.memory.pending.RenderSeenAt()
	for _, w := range c.wavesBefore(s) {
		if len(w.Members) > 0 && w.RenderedAt < found {
			needs.Add(w.Demand(evidence.Demand{RenderedSince: found}))
		}
	}
	if len(needs) == 0 {
		return nil
	}
	return explain.Because(status.Refreshing, "waiting for Argo CD to render what goes before it again").Needing(needs...)
}

// awaitedBy yields all that a sync waits for: the earlier waves of each of its changes, with their soaks, and its requirements.
func awaitedBy(s *survey, next *candidate) iter.Seq2[*waves.Awaited, waves.Soak] {
	return func(yield func(*waves.Awaited, waves.Soak) bool) {
		for _, c := range next.changes {
			for _, class := range c.Classes {
				for _, w := range s.Before(&next.Member, c, class) {
					if !yield(&w.Awaited, w.Soak) {
						return
					}
				}
			}
		}
		for _, required := range s.requirements.Of(&next.Member) {
			if !yield(&required.Awaited, waves.Soak{}) {
				return
			}
		}
	}
}

// answerGate is closed until the clusters of all that the Application waits for have answered, since those turned
// Healthy and since the end of their soak. Argo CD goes on calling an Application Healthy whose cluster has stopped answering.
func answerGate(s *survey, next *candidate) *explain.Why {
	for others, soak := range awaitedBy(s, next) {
		if wait := others.AwaitClusters(soak, &next.facts); wait != nil {
			return wait
		}
	}
	return nil
}

// treeLasts is how long before a sync became due a resource tree may have been read.
const treeLasts = 5 * time.Second

// treeGate is closed until the health that Missing hides has just been read, for all that the Application waits for.
// It counts from when the sync became due, so that it opens however long the reads of a large wave take.
func treeGate(s *survey, next *candidate) *explain.Why {
	since := cmp.Or(next.memory.dueSince, next.Now).Add(-treeLasts)
	var wait *explain.Why
	for others := range awaitedBy(s, next) {
		if oldest := others.OldestTree; oldest != nil && oldest.TreeReadAt().Before(since) {
			wait = cmp.Or(wait, explain.Because(status.Refreshing, "checking that %s is still Healthy", next.NameOf(oldest.Evidence())))
			wait.Needs.Add(others.Demand(evidence.Demand{TreesSince: since}))
		}
	}
	return wait
}
