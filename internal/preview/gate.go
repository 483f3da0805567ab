package preview

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// gate is what decides, under one target, whether an Application syncs by itself.
type gate struct {
	starter compile.Starter
	steps   []document.Document
	policy  *policy.Policy // nil if it is absent or unreadable
}

func gateOf(target document.Document) gate {
	decoded, _ := policy.Decode(policy.TextOf(target))
	return gate{compile.StarterOf(target), target.Steps(), decoded}
}

func (g gate) holds(application document.Document) bool {
	return g.outlook(application, rule.Changes...) == WaitsForPerson
}

// outlook is for a change that has one of the kinds.
func (g gate) outlook(application document.Document, kinds ...rule.Change) Outlook {
	labels := application.TextMap("metadata", "labels")
	ships := func(kind rule.Change) bool {
		switch {
		case g.starter == compile.StarterAgent:
			return g.policy != nil && classShips(g.policy.ClassFor(kind), labels)
		case len(g.steps) > 0:
			return stepsReach(g.steps, labels)
		}
		return application.AutoSync() != nil
	}
	switch {
	case !slices.ContainsFunc(kinds, ships):
		return WaitsForPerson
	case slices.ContainsFunc(kinds, func(kind rule.Change) bool { return !ships(kind) }):
		return DependsOnKind
	}
	return Syncs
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
