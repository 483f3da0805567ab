package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// automation is what decides, under one target, whether an Application syncs by itself.
type automation struct {
	starter compile.Starter
	steps   []document.Document
	policy  *policy.Policy // nil if it is absent or unreadable
}

func automationOf(target document.Document) automation {
	decoded, _ := policy.Decode(policy.TextOf(target))
	return automation{compile.StarterOf(target), target.Steps(), decoded}
}

func (a automation) imageKeys() []string {
	if a.policy == nil {
		return rule.DefaultImageKeys
	}
	return a.policy.ImageKeys()
}

// statusOf ignores a report that was left behind when the agent stopped governing the target.
func (a automation) statusOf(application document.Document) policy.Status {
	if a.policy == nil && a.starter != compile.StarterAgent {
		return policy.Status{}
	}
	report, _ := policy.StatusOf(application)
	return report
}

func (a automation) pendingOf(application document.Document) []pending {
	return pendingOf(observed.ApplicationOf(application), a.statusOf(application), a.imageKeys())
}

func (a automation) ships(application document.Document, claim change.Claim) bool {
	labels := application.TextMap("metadata", "labels")
	switch {
	case a.starter == compile.StarterAgent:
		return a.policy != nil && classShips(a.policy.ClassFor(claim...), labels)
	case len(a.steps) > 0:
		return stepsReach(a.steps, labels)
	}
	return application.AutoSync() != nil
}

// outlook is for a change that has one of the claims.
func (a automation) outlook(application document.Document, claims []change.Claim) Outlook {
	ships := func(claim change.Claim) bool { return a.ships(application, claim) }
	switch {
	case !slices.ContainsFunc(claims, ships):
		return WaitsForPerson
	case slices.ContainsFunc(claims, func(claim change.Claim) bool { return !ships(claim) }):
		return DependsOnKind
	}
	return Syncs
}

// letThrough lists the pending changes that before keeps from an Application as it is now, and
// that after ships to it as it is next.
func letThrough(before, after automation, now, next document.Document) []pending {
	return where(before.pendingOf(now), func(c pending) bool {
		return slices.ContainsFunc(c.claims, func(claim change.Claim) bool {
			return !before.ships(now, claim) && after.outlook(next, reclassified(claim, before.imageKeys(), after.imageKeys())) != WaitsForPerson
		})
	})
}

// classShips reports whether a rollout gets to these labels with no person's help.
func classShips(class *rule.RolloutClass, labels map[string]string) bool {
	if class == nil || !class.IsAutomatic() {
		return false
	}
	matched := rule.WavesMatching(class.Waves, labels)
	return len(class.Waves) == 0 || len(matched) == 1 && !slices.ContainsFunc(class.Waves[:matched[0]+1], func(wave rule.Wave) bool {
		return wave.Approval || wave.MaxUpdate.Holds()
	})
}

// stepsReach is classShips for RollingSync.
func stepsReach(steps []document.Document, labels map[string]string) bool {
	for _, s := range steps {
		if compile.StepHolds(s) {
			return false
		}
		var selector rule.Selector
		for _, e := range s.Objects("matchExpressions") {
			selector.MatchExpressions = append(selector.MatchExpressions, rule.Expression{Key: e.Text("key"), Operator: rule.Operator(e.Text("operator")), Values: e.Texts("values")})
		}
		if selector.Matches(labels) {
			return true
		}
	}
	return false
}
