package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type member struct {
	name   string
	labels map[string]string
}

// CheckPlacement holds the selectors against the Applications that the set generates, which the
// compiler alone cannot see.
func (r *Result) CheckPlacement(applications []document.Document) problem.List {
	var members []member
	for _, application := range applications {
		members = append(members, member{application.Name(), application.TextMap("metadata", "labels")})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	var problems problem.List
	if len(members) > 0 {
		r.checkWaves(&problems, members)
		r.checkRequirements(&problems, members)
	}
	return problems.Sorted()
}

// HasRolloutRules reports whether any rule is a rollout class or an application dependency.
func (r *Result) HasRolloutRules() bool { return len(r.Rules.Classes)+len(r.Rules.Dependencies) > 0 }

// Waves returns the waves that the rules give, in order.
func (r *Result) Waves() []rule.Wave {
	if class := r.Rules.ClassWithWaves(); class != nil {
		return class.Waves
	}
	return nil
}

// WaveOf names the wave of an Application with these labels, or is empty if it has not exactly one.
func (r *Result) WaveOf(labels map[string]string) string {
	if class := r.Rules.ClassWithWaves(); class != nil {
		if matched := rule.WavesMatching(class.Waves, labels); len(matched) == 1 {
			return class.Waves[matched[0]].Name
		}
	}
	return ""
}

func (r *Result) checkWaves(problems *problem.List, members []member) {
	class := r.Rules.ClassWithWaves()
	if class == nil {
		return
	}
	at, used := r.Rules.PathOf(class), map[int]bool{}
	var unplaced, doubled []string
	for _, m := range members {
		var names []string
		for _, i := range rule.WavesMatching(class.Waves, m.labels) {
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
			problems.Warnf(at, "Wave matches no Application", "%s The rollout skips an empty wave.", unmatched)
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

func (r *Result) eachRequirement(members []member, visit func(*rule.ApplicationDependency, rule.Requirement, member, []member)) {
	for _, dependency := range r.Rules.Dependencies {
		for _, requirement := range dependency.Requires {
			for _, dependent := range members {
				if requirement.IsLocal() && dependency.Application.Matches(dependent.labels) {
					visit(&dependency, requirement, dependent, slices.DeleteFunc(slices.Clone(members), func(m member) bool {
						return !dependency.Satisfies(requirement, dependent.labels, m.labels)
					}))
				}
			}
		}
	}
}

func (r *Result) checkRequirements(problems *problem.List, members []member) {
	for _, dependency := range r.Rules.Dependencies {
		if !slices.ContainsFunc(members, func(m member) bool { return dependency.Application.Matches(m.labels) }) {
			problems.Warnf(r.Rules.PathOf(&dependency), "Dependency matches no Application", "Dependency %q applies to %s, which none of the %d Applications matches.%s",
				dependency.Name, dependency.Application, len(members), suggestLabel(dependency.Application, members))
		}
	}
	g, position, reported := graph.Graph{}, r.positions(members), map[string]bool{}
	r.eachRequirement(members, func(dependency *rule.ApplicationDependency, requirement rule.Requirement, dependent member, required []member) {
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
			} else if r.Starter == StarterRollingSync && position[m.name] >= position[dependent.name] {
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
func (r *Result) positions(members []member) map[string]int {
	var selectors []rule.Selector
	if class := r.Rules.ClassWithWaves(); class != nil {
		for _, wave := range class.Waves {
			selectors = append(selectors, wave.Selector)
		}
	} else if r.Starter == StarterRollingSync {
		selectors = append(r.Rules.Layers(), rule.Selector{})
	}
	position := map[string]int{}
	for _, m := range members {
		position[m.name] = slices.IndexFunc(selectors, func(s rule.Selector) bool { return s.Matches(m.labels) })
	}
	return position
}
