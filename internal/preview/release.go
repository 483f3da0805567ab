// Package preview tells what a write would do to the live Applications, and whether it would ship a held change.
package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var automatedField = []string{"spec", "syncPolicy", "automated"}

// Release is a held change that would ship without a person's sync.
type Release struct {
	Application string
	// Change says what would ship, as far as the agent has reported it.
	Change string
}

func (r Release) String() string { return r.Application + " (" + r.Change + ")" }

// Releases lists what the agent holds under the live target and would ship under the next one.
// The agent's report may be stale or missing, so an Application that is not Synced counts
// unless its report shows that nothing of it is affected.
func Releases(live, next document.Document, applications []document.Document) []Release {
	next = withOverriddenAutoSync(next)
	if compile.StarterOf(live) != compile.StarterAgent || compile.StarterOf(next) == compile.StarterPeople {
		return nil
	}
	before, _ := policy.Decode(policy.TextOf(live))
	var after *policy.Policy
	if compile.StarterOf(next) == compile.StarterAgent {
		after, _ = policy.Decode(policy.TextOf(next))
	}
	var releases []Release
	for _, application := range applications {
		if application.Text("status", "sync", "status") == "Synced" {
			continue
		}
		status, _ := policy.StatusOf(application)
		if before == nil || after == nil || loosens(before, after, status, application.TextMap("metadata", "labels")) {
			releases = append(releases, Release{application.Name(), describePending(status)})
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return strings.Compare(a.Application, b.Application) })
	return releases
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

// loosens reports whether the new policy lets a pending kind of change go that the old one kept for a person.
// The labels are those that the Application will have, since it may land in another wave.
func loosens(before, after *policy.Policy, status policy.Status, labels map[string]string) bool {
	status.Wave = cmp.Or(status.Wave, waveFor(before, labels))
	nextWave := waveFor(after, labels)
	var kinds []rule.Change
	for _, pending := range status.Pending {
		kinds = append(kinds, pending.Kinds...)
	}
	if len(kinds) == 0 {
		kinds = rule.Changes
	}
	for _, kind := range kinds {
		claims := [][]rule.Change{{kind}}
		if kind == rule.ChangeImage {
			claims = [][]rule.Change{{kind, rule.ChangeValues}, {kind, rule.ChangeManifests}}
		}
		for _, claim := range claims {
			next := claim
			if kind == rule.ChangeValues && gainsImageKey(before, after) {
				next = []rule.Change{rule.ChangeImage, kind}
			}
			for _, wave := range possibleWaves(before, status) {
				landsIn := cmp.Or(nextWave, wave)
				staysHeld := needsPerson(after.ClassFor(claim...), landsIn) && needsPerson(after.ClassFor(next...), landsIn)
				if needsPerson(before.ClassFor(claim...), wave) && !staysHeld {
					return true
				}
			}
		}
	}
	return false
}

// gainsImageKey reports whether a change of values could count as an image from now on.
func gainsImageKey(before, after *policy.Policy) bool {
	return slices.ContainsFunc(after.ImageKeys(), func(key string) bool { return !slices.Contains(before.ImageKeys(), key) })
}

// waveFor is empty unless exactly one wave takes the labels.
func waveFor(p *policy.Policy, labels map[string]string) string {
	if matched := rule.WavesMatching(p.Waves(), labels); len(matched) == 1 {
		return p.Waves()[matched[0]].Name
	}
	return ""
}

// possibleWaves is the known wave or, without one, each of them.
func possibleWaves(p *policy.Policy, status policy.Status) []string {
	if status.Wave != "" {
		return []string{status.Wave}
	}
	names := []string{""}
	for _, wave := range p.Waves() {
		names = append(names, wave.Name)
	}
	return names
}

func needsPerson(class *rule.RolloutClass, wave string) bool {
	return class == nil || !class.IsAutomatic() ||
		slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Name == wave && (w.Approval || w.MaxUpdate.Holds()) })
}

func describePending(status policy.Status) string {
	var summaries []string
	for _, pending := range status.Pending {
		summaries = append(summaries, pending.Summary)
	}
	if len(summaries) == 0 {
		return "not Synced"
	}
	return strings.Join(summaries, ", ")
}
