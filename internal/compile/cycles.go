package compile

import (
	"slices"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// selectorGraph has a node for each distinct selector of the requirements that count, and of what waits for them.
func (s RuleSet) selectorGraph(counts func(rule.Requirement) bool) (graph.Graph, map[string]rule.Selector) {
	g, selectors := graph.Graph{}, map[string]rule.Selector{}
	for _, dependency := range s.Dependencies {
		dependent := dependency.Application.String()
		for _, requirement := range dependency.Requires {
			if counts(requirement) {
				required := requirement.Selector.String()
				g.Add(dependent, required)
				selectors[dependent], selectors[required] = dependency.Application, requirement.Selector
			}
		}
	}
	return g, selectors
}

// checkDependencyCycles looks at the requirements that stay within one set.
func (c *compiler) checkDependencyCycles(isWithin func(rule.Requirement) bool) {
	g, _ := c.rules.selectorGraph(isWithin)
	_, cycles := g.Depths(nil)
	for _, cycle := range cycles {
		closing := slices.IndexFunc(c.rules.Dependencies, func(d rule.ApplicationDependency) bool {
			return d.Application.String() == cycle[0] &&
				slices.ContainsFunc(d.Requires, func(r rule.Requirement) bool { return isWithin(r) && r.Selector.String() == cycle[1] })
		})
		c.problems.Errorf(c.rules.PathOf(&c.rules.Dependencies[closing]), "Dependency cycle",
			"Each of these requires the next, so none could start: %s. Remove one of the requirements.", cycle)
	}
}

// isTarget reports whether a name, or namespace/name, is the manifest's own.
func (c *compiler) isTarget(name string) bool {
	return name == c.manifest.Name() || name == c.manifest.Namespace()+"/"+c.manifest.Name()
}

// namesTarget reports whether a requirement names the very set or Application that has it.
func (c *compiler) namesTarget(r rule.Requirement) bool {
	if c.manifest.IsSet() {
		return c.isTarget(r.ApplicationSet)
	}
	return c.isTarget(r.Application)
}

func (c *compiler) checkSelfRequirements() {
	const detail = "%s makes %q wait for itself, so it could never start. %s"
	if !c.manifest.IsSet() && slices.ContainsFunc(literalRequirements(c.manifest.Annotation(policy.DependsOnAnnotation)), c.isTarget) {
		c.problems.Errorf(c.inTemplate("metadata", "annotations", policy.DependsOnAnnotation), "Dependency cycle", detail,
			"This annotation", c.manifest.Name(), "Remove its own name.")
	}
	for _, dependency := range c.rules.Dependencies {
		if slices.ContainsFunc(dependency.Requires, func(r rule.Requirement) bool {
			return c.namesTarget(r) && (r.IsEmpty() || dependency.Application.IsEmpty()) &&
				(c.manifest.IsSet() || dependency.Application.Matches(c.labels()))
		}) {
			c.problems.Errorf(c.rules.PathOf(&dependency), "Dependency cycle", detail,
				"Dependency "+strconv.Quote(dependency.Name), c.manifest.Name(), "Give the rule only to the targets that wait, or select both sides by label.")
		}
	}
	if c.manifest.IsSet() {
		c.checkDependencyCycles(func(r rule.Requirement) bool { return r.IsLocal() || c.namesTarget(r) && !r.IsEmpty() })
	}
}
