package preview

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type member struct {
	name   string
	labels labels.Set
}

// CheckPlacement holds the selectors against the Applications that the set generates, which the
// compiler alone cannot see.
func CheckPlacement(r *compile.Result, applications []document.Document) problem.List {
	var members []member
	for _, application := range applications {
		members = append(members, member{application.Name(), application.TextMap("metadata", "labels")})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	var problems problem.List
	if len(members) > 0 {
		checkWaves(r, &problems, members)
		checkNeededLabels(r, &problems, members)
		checkRequirements(r, &problems, members)
	}
	return problems.Sorted()
}

func checkWaves(r *compile.Result, problems *problem.List, members []member) {
	class := r.Rules.ClassWithWaves()
	if class == nil {
		return
	}
	at, used := r.Rules.PathOf(class), map[int]bool{}
	selectors := rule.SelectorsOf(class.Waves)
	var unplaced, doubled []string
	for _, m := range members {
		var names []string
		for _, i := range selectors.Matching(m.labels) {
			used[i] = true
			names = append(names, class.Waves[i].Name)
		}
		if len(names) == 0 {
			unplaced = append(unplaced, fmt.Sprintf("%s (%s)", m.name, describeLabels(m.labels, class.Waves)))
		} else if len(names) > 1 {
			doubled = append(doubled, fmt.Sprintf("%s (%s)", m.name, strings.Join(names, " and ")))
		}
	}
	hints := ""
	for i, wave := range class.Waves {
		if used[i] || wave.IsEmpty() {
			continue
		}
		unmatched := fmt.Sprintf("Wave %q selects %s, which none of the %d Applications of %q matches.%s",
			wave.Name, wave.Selector, len(members), r.Document.Name(), suggestLabel(wave.Selector, members))
		if len(unplaced) > 0 {
			hints += " " + unmatched
		} else {
			problems.Warnf(at, "Wave matches no Application", "%s A rollout skips an empty wave, unless its Applications have just left it.", unmatched)
		}
	}
	if len(unplaced) > 0 {
		problems.Errorf(at, "Application is in no wave",
			"No wave takes %s, which would never sync.%s Correct the selectors, set labels, or add a last wave with no selector.",
			problem.Enumerate(unplaced), hints)
	}
	if len(doubled) > 0 {
		problems.Errorf(at, "Application is in two waves", "More than one wave takes %s. Make the selectors exclusive.", problem.Enumerate(doubled))
	}
}

// checkNeededLabels finds the Applications that the agent could not put in a group, or could not read a check for.
func checkNeededLabels(r *compile.Result, problems *problem.List, members []member) {
	class := r.Rules.ClassWithWaves()
	if class == nil || r.Starter != policy.StarterAgent {
		return
	}
	for _, key := range class.GroupBy {
		if names := lacking(members, key); len(names) > 0 {
			problems.Errorf(r.Rules.PathOf(class), "Application is in no group",
				"Class %q groups by the label %q, which is missing or empty on %s. Those would never sync. Set the label, or remove it from group_by.",
				class.Name, key, problem.Enumerate(names))
		}
	}
	selectors := rule.SelectorsOf(class.Waves)
	for _, check := range r.Rules.Checks {
		isChecked := func(wave int) bool {
			return slices.ContainsFunc(r.Rules.Classes, func(c rule.RolloutClass) bool {
				return len(c.Waves) > 0 && slices.Contains(c.Waves[wave].Checks, check.Name)
			})
		}
		checked := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !slices.ContainsFunc(selectors.Matching(m.labels), isChecked) })
		for _, key := range check.Labels() {
			if names := lacking(checked, key); len(names) > 0 {
				problems.Errorf(r.Rules.PathOf(&check), "Application cannot be checked",
					"Check %q names the label %q, which is missing or empty on %s. Those would never pass. Set the label, or take it out of the check.",
					check.Name, key, problem.Enumerate(names))
			}
		}
	}
}

func lacking(members []member, key string) (names []string) {
	for _, m := range members {
		if m.labels[key] == "" {
			names = append(names, m.name)
		}
	}
	return names
}

// describeLabels shows only the labels that the waves look at.
func describeLabels(labels map[string]string, waves []rule.Wave) string {
	var parts []string
	for _, wave := range waves {
		for _, e := range wave.Expressions() {
			if value, found := labels[e.Key]; found {
				parts = append(parts, e.Key+"="+value)
			} else {
				parts = append(parts, "no label "+e.Key)
			}
		}
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), ", ")
}

func suggestLabel(selector rule.Selector, members []member) string {
	valuesOf := map[string][]string{}
	var keys []string
	for _, m := range members {
		for key, value := range m.labels {
			keys, valuesOf[key] = append(keys, key), append(valuesOf[key], value)
		}
	}
	for _, e := range selector.Expressions() {
		if closest, ok := problem.Closest(e.Key, keys); ok && closest != e.Key {
			return fmt.Sprintf(" Did you mean the label %q?", closest)
		}
		for _, value := range e.Values {
			if closest, ok := problem.Closest(value, valuesOf[e.Key]); ok && closest != value {
				return fmt.Sprintf(" Did you mean %q?", closest)
			}
		}
	}
	return ""
}

func matching(members []member, selector rule.Selector) []member {
	parsed := selector.Parsed()
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !parsed.Matches(m.labels) })
}

// eachRequirement visits each dependent with the Applications of its own set that it requires.
func eachRequirement(r *compile.Result, members []member, visit func(*rule.ApplicationDependency, rule.Requirement, member, []member)) {
	for _, dependency := range r.Rules.Dependencies {
		for _, requirement := range dependency.Requires {
			if !requirement.IsLocal() {
				continue
			}
			candidates := matching(members, requirement.Selector)
			for _, dependent := range matching(members, dependency.Application) {
				outOfScope := func(m member) bool { return !dependency.HaveSameLabels(dependent.labels, m.labels) }
				visit(&dependency, requirement, dependent, slices.DeleteFunc(slices.Clone(candidates), outOfScope))
			}
		}
	}
}

func checkRequirements(r *compile.Result, problems *problem.List, members []member) {
	for _, dependency := range r.Rules.Dependencies {
		if len(matching(members, dependency.Application)) == 0 {
			problems.Warnf(r.Rules.PathOf(&dependency), "Dependency matches no Application", "Dependency %q applies to %s, which none of the %d Applications matches.%s",
				dependency.Name, dependency.Application, len(members), suggestLabel(dependency.Application, members))
		}
	}
	g, position, reported := graph.Graph{}, positions(r, members), map[string]bool{}
	eachRequirement(r, members, func(dependency *rule.ApplicationDependency, requirement rule.Requirement, dependent member, required []member) {
		reportOnce := func(summary, format string, args ...any) {
			if key := dependency.Name + summary; !reported[key] {
				reported[key] = true
				problems.Errorf(r.Rules.PathOf(dependency), summary, format, args...)
			}
		}
		if len(required) == 0 {
			reportOnce("Requirement matches no Application", "%s requires %s, and dependency %q finds no such Application.%s Correct the selector or the labels.",
				dependent.name, requirement, dependency.Name, suggestLabel(requirement.Selector, members))
		}
		for _, m := range required {
			g.Add(dependent.name, m.name)
			if r.NeedsAgent && position[m.name] > position[dependent.name] {
				reportOnce("Dependency cycle", "%s requires %s, which is in a later wave and so waits for it. "+
					"Move one of them, or narrow the dependency with same_labels.", dependent.name, m.name)
			} else if r.Starter == policy.StarterRollingSync && position[m.name] >= position[dependent.name] {
				reportOnce("Selectors overlap", "%s requires %s, but also matches a selector that RollingSync runs no later. "+
					"Make the selectors exclusive, or set enforcement = \"agent\".", dependent.name, m.name)
			}
		}
	})
	if _, cycles := g.Depths(nil); len(cycles) > 0 {
		problems.Errorf(problem.At("rules"), "Dependency cycle", "Each of these requires the next, so none could start: %s. Narrow a selector.", cycles[0])
	}
}

// positions gives each Application's wave or, under RollingSync, its step.
func positions(r *compile.Result, members []member) map[string]int {
	var selectors []rule.Selector
	if class := r.Rules.ClassWithWaves(); class != nil {
		for _, wave := range class.Waves {
			selectors = append(selectors, wave.Selector)
		}
	} else if r.Starter == policy.StarterRollingSync {
		selectors = append(r.Rules.Layers(), rule.Selector{})
	}
	position := map[string]int{}
	for _, m := range members {
		position[m.name] = slices.IndexFunc(selectors, func(s rule.Selector) bool { return s.Matches(m.labels) })
	}
	return position
}
