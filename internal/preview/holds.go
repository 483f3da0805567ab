package preview

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// holds tells which pending changes the agent's policy keeps for a person.
type holds struct {
	automation
	// firstWaiting has, for each class, the first wave in which one of its changes waits for a person.
	firstWaiting map[*rule.RolloutClass]int
}

func holdsOf(a automation, applications []document.Document) holds {
	h := holds{a, map[*rule.RolloutClass]int{}}
	if h.policy == nil {
		return h
	}
	for _, application := range applications {
		wave := h.policy.WaveNamed(waveOf(h.policy.Waves(), application))
		if wave == policy.NoWave {
			continue
		}
		for _, c := range a.pendingOf(application) {
			for _, claim := range c.claims {
				class := h.policy.ClassFor(claim...)
				if first, found := h.firstWaiting[class]; policy.NeedOf(class, wave) >= policy.NeedsApproval && (!found || wave < first) {
					h.firstWaiting[class] = wave
				}
			}
		}
	}
	return h
}

// need counts an earlier wave only while it has a change of the class waiting. Afterwards it holds nothing back.
func (h holds) need(claim change.Claim, wave string) policy.Need {
	class, position := h.policy.ClassFor(claim...), h.policy.WaveNamed(wave)
	need := policy.NeedOf(class, position)
	if first, found := h.firstWaiting[class]; need == policy.NeedsEarlierWave && (!found || first > position) {
		return policy.NeedsNobody
	}
	return need
}

// keep reports whether any part of an Application's change needs a person.
func (h holds) keep(application document.Document, c unshipped) bool {
	for _, wave := range h.possibleWaves(application) {
		if slices.ContainsFunc(c.claims, func(claim change.Claim) bool { return h.need(claim, wave) != policy.NeedsNobody }) {
			return true
		}
	}
	return false
}

// areLoosenedBy reports whether the next policy lets a part of a change go that needs a person now.
// moved is the Application with the labels that it is about to get.
func (h holds) areLoosenedBy(after automation, application, moved document.Document, c unshipped) bool {
	next := after.policy
	for _, wave := range h.possibleWaves(application) {
		nextWave := next.WaveNamed(cmp.Or(waveOf(next.Waves(), moved), wave))
		for _, claim := range c.claims {
			// An approval is as good a guard as a person's sync.
			needed := min(h.need(claim, wave), policy.NeedsApproval)
			if dropsGuard(h.policy, next) { // Only the agent can tell whether the guard holds this change.
				needed = policy.NeedsApproval
			}
			for _, nextClaim := range h.under(after, claim) {
				if policy.NeedOf(next.ClassFor(nextClaim...), nextWave) < needed {
					return true
				}
			}
		}
	}
	return false
}

// possibleWaves is the Application's wave or, without one, each of them. The wave in the agent's report may be stale.
func (h holds) possibleWaves(application document.Document) []string {
	names := []string{waveOf(h.policy.Waves(), application)}
	if names[0] == "" {
		for _, wave := range h.policy.Waves() {
			names = append(names, wave.Name)
		}
	}
	return names
}

// waveOf is empty unless exactly one wave takes the Application.
func waveOf(waves []rule.Wave, application document.Document) string {
	if matched := rule.SelectorsOf(waves).Matching(application.TextMap("metadata", "labels")); len(matched) == 1 {
		return waves[matched[0]].Name
	}
	return ""
}
