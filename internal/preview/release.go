package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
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
	before, after := automationsOf(live, withOverriddenAutoSync(next))
	releases := removalsHandedBack(live, next, current, expected)
	if before.starter != policy.StarterAgent || after.starter == policy.StarterPeople {
		return releases
	}
	holds := holdsOf(before, current)
	for i, moved := range relabelled(current, expected) {
		application := current[i]
		released := list.Where(before.pendingOf(application), func(c unshipped) bool {
			switch {
			case before.policy == nil:
				return true // The agent holds all under a policy that it cannot read.
			case c.isRemoval() && policy.RemoverOf(next) != policy.RemoverAgent:
				return false
			case after.starter != policy.StarterAgent || after.policy == nil:
				// Argo CD syncs whatever differs, in none of the agent's order.
				return !isSynced(application) || c.held || len(before.policy.Guards) > 0 && !c.suspected || holds.keep(application, c)
			}
			return holds.areLoosenedBy(after, application, moved, c) || c.isRemoval() && freesConsentedRemoval(before, after, application)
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

// HeldByArgoCD lists what the result's rules have Argo CD keep back, by a manual class or behind
// a wave, and that next would ship. Releases does the same for what the agent holds.
func HeldByArgoCD(r *compile.Result, next document.Document, current, expected []document.Document) []Release {
	if r == nil || r.Starter == policy.StarterAgent || !r.Rules.HasRolloutRules() {
		return nil
	}
	next = withOverriddenAutoSync(next)
	before, after := automationsOf(r.Document, next)
	losesOrder := before.starter == policy.StarterRollingSync && after.starter == policy.StarterAutoSync
	var releases []Release
	for i, handedBack := range relabelled(current, expected) {
		application := current[i]
		handedBack.Set(next.Template().Get(automatedField...), automatedField...)
		released := letThrough(before, after, application, handedBack)
		if losesOrder && !isSynced(application) {
			released = before.pendingOf(application)
		}
		if len(released) > 0 {
			releases = append(releases, Release{Application: application.Name(), Change: describe(released)})
		}
	}
	return releases
}
