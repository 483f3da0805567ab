// Package preview tells what a write would do to the live Applications, and whether it would ship a held change.
package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var automatedField = []string{"spec", "syncPolicy", "automated"}

// Release is a held change that would ship without a person's sync.
type Release struct {
	Application string
	// Change says what would ship, as far as that is known.
	Change string
}

func (r Release) String() string { return r.Application + " (" + r.Change + ")" }

// Releases lists what the agent holds under the live target and would ship under the next one.
// Expected has the Applications as they will be, where that is known, since new labels can mean another wave.
func Releases(live, next document.Document, current, expected []document.Document) []Release {
	before, after := automationOf(live), automationOf(withOverriddenAutoSync(next))
	if before.starter != compile.StarterAgent || after.starter == compile.StarterPeople {
		return nil
	}
	var releases []Release
	for i, moved := range relabelled(current, expected) {
		application := current[i]
		waves := possibleWaves(before.policy, application)
		released := where(before.pendingOf(application), func(c pending) bool {
			switch {
			case before.policy == nil:
				return true // The agent holds all under a policy that it cannot read.
			case after.starter != compile.StarterAgent || after.policy == nil:
				// Argo CD syncs whatever differs, in none of the agent's order.
				return !isSynced(application) || c.held || waitsInAny(before.policy, c, waves)
			}
			return loosens(before.policy, after.policy, c, waves, waveFor(after.policy, moved))
		})
		if len(released) > 0 {
			releases = append(releases, Release{application.Name(), describe(released)})
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return strings.Compare(a.Application, b.Application) })
	return releases
}

// relabelled copies each current Application, with the labels that it is expected to get.
func relabelled(current, expected []document.Document) []document.Document {
	labels := map[string]any{}
	for _, application := range expected {
		labels[application.Name()] = application.TextMap("metadata", "labels")
	}
	applications := make([]document.Document, len(current))
	for i, application := range current {
		applications[i] = application.Clone()
		if next, found := labels[application.Name()]; found {
			applications[i].Set(next, "metadata", "labels")
		}
	}
	return applications
}

// withOverriddenAutoSync shows in the template an auto-sync that may come from elsewhere in the set.
func withOverriddenAutoSync(target document.Document) document.Document {
	if !compile.OverridesAutoSync(target) {
		return target
	}
	target = target.Clone()
	target.Template().Set(document.Document{}, automatedField...)
	return target
}

func waitsInAny(p *policy.Policy, c pending, waves []string) bool {
	return slices.ContainsFunc(c.claims, func(claim change.Claim) bool {
		return slices.ContainsFunc(waves, func(wave string) bool { return needsPerson(p.ClassFor(claim...), wave) })
	})
}

// loosens reports whether the new policy lets a part of a change go that the old one kept for a person.
// The Application is in one of waves now, and then in nextWave, if that is known.
func loosens(before, after *policy.Policy, c pending, waves []string, nextWave string) bool {
	for _, claim := range c.claims {
		for _, next := range reclassified(claim, before.ImageKeys(), after.ImageKeys()) {
			for _, wave := range waves {
				if needsPerson(before.ClassFor(claim...), wave) && !needsPerson(after.ClassFor(next...), cmp.Or(nextWave, wave)) {
					return true
				}
			}
		}
	}
	return false
}

// waveFor is empty unless exactly one wave takes the Application.
func waveFor(p *policy.Policy, application document.Document) string {
	if matched := rule.WavesMatching(p.Waves(), application.TextMap("metadata", "labels")); len(matched) == 1 {
		return p.Waves()[matched[0]].Name
	}
	return ""
}

// possibleWaves is the Application's wave or, without one, each of them. The wave in the agent's report may be stale.
func possibleWaves(p *policy.Policy, application document.Document) []string {
	if p == nil {
		return nil
	}
	names := []string{waveFor(p, application)}
	if names[0] == "" {
		for _, wave := range p.Waves() {
			names = append(names, wave.Name)
		}
	}
	return names
}

func needsPerson(class *rule.RolloutClass, wave string) bool {
	return class == nil || !class.IsAutomatic() ||
		slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Name == wave && (w.Approval || w.MaxUpdate.Holds()) })
}
