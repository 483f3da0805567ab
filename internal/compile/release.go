package compile

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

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
	if StarterOf(live) != StarterAgent || StarterOf(next) == StarterPeople {
		return nil
	}
	before, _ := policy.Decode(policy.TextOf(live))
	var after *policy.Policy
	if StarterOf(next) == StarterAgent {
		after, _ = policy.Decode(policy.TextOf(next))
	}
	var releases []Release
	for _, application := range applications {
		if application.Text("status", "sync", "status") == "Synced" {
			continue
		}
		status, _ := policy.StatusOf(application)
		if before == nil || after == nil || loosens(before, after, status) {
			releases = append(releases, Release{application.Name(), describePending(status)})
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return strings.Compare(a.Application, b.Application) })
	return releases
}

// loosens reports whether the new policy lets a pending kind of change go that the old one kept for a person.
func loosens(before, after *policy.Policy, status policy.Status) bool {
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
			if needsPerson(before.ClassFor(claim...), status.Wave) && !needsPerson(after.ClassFor(claim...), status.Wave) {
				return true
			}
		}
	}
	return false
}

func needsPerson(class *rule.RolloutClass, wave string) bool {
	return class == nil || !class.IsAutomatic() ||
		slices.ContainsFunc(class.Waves, func(w rule.Wave) bool { return w.Name == wave && w.Approval })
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
