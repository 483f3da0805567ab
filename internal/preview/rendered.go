package preview

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/order"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// CheckRendered holds the resource dependencies against what a live Application renders, since
// Argo CD is silent about a patch that matches nothing. The Application may not have the compiled
// patches yet. All findings are warnings: the next commit may bring what is missing.
func CheckRendered(r *compile.Result, application document.Document, manifests []document.Document) problem.List {
	check := renderedCheck{rules: r.Rules, application: application.Name(), byName: map[string][]int{}}
	for i, manifest := range manifests {
		o := order.ObjectOf(manifest)
		check.objects, check.byName[o.Name] = append(check.objects, o), append(check.byName[o.Name], i)
	}
	resolved := r.Rules.Resources
	patched := r.UsesKustomize()
	if patched {
		resolved = check.underRenderedNames()
	}
	ordering, problems := order.Solve(check.objects, resolved, application.Text("spec", "destination", "namespace"))
	for _, p := range problems {
		if !patched { // A chart can make a name of an inline value, and Kustomize cannot.
			p.Detail = observed.ApplicationOf(application).Filter().Text(p.Detail)
		}
		if p.Path[0].Key == "rules" {
			check.problems.Warnf(r.Rules.PathOf(&resolved[p.Path[1].Index]), p.Summary, "In Application %s: %s", check.application, p.Detail)
		}
	}
	switch earlier := compile.SyncWavePatchesOf(application); {
	case !patched:
	case len(earlier) == 0:
		check.findOverriddenWaves()
	case ordering != nil && document.Equal(earlier, compile.SyncWavePatchesOf(r.Document)):
		for _, raised := range ordering.Raised {
			check.problems.Warnf(problem.At("rules"), "Dependency is not enforced",
				"In Application %s, %s is in wave %d, and what it requires needs it in wave %d. Refer to objects by the name and namespace that they have "+
					"before Kustomize adds a prefix or suffix, or use the plugin %s.",
				check.application, check.objects[raised.Index], check.objects[raised.Index].SyncWave(), raised.SyncWave, order.PluginName)
		}
	}
	return check.problems.Sorted()
}

type renderedCheck struct {
	rules       compile.RuleSet
	application string
	objects     []order.Object
	byName      map[string][]int
	problems    problem.List
}

// underRenderedNames respells the rules, since a patch matches an object by the name that it had
// before Kustomize added a prefix, a suffix or a hash.
func (c *renderedCheck) underRenderedNames() []rule.ResourceDependency {
	respell := func(text string) string {
		reference, _ := rule.ParseReference(text) // Rules are valid.
		return c.rendered(reference).String()
	}
	rules := slices.Clone(c.rules.Resources)
	for i, r := range rules {
		rules[i].Resource, rules[i].Requires = respell(r.Resource), nil
		for _, required := range r.Requires {
			rules[i].Requires = append(rules[i].Requires, respell(required))
		}
	}
	return rules
}

func (c *renderedCheck) rendered(r rule.Reference) rule.Reference {
	if len(c.matches(r)) > 0 {
		return r
	}
	shortest := ""
	for _, o := range c.objects {
		if r.MatchesKind(o.Object) && strings.Contains("-"+o.Name+"-", "-"+r.Name+"-") && (shortest == "" || len(o.Name) < len(shortest)) {
			shortest = o.Name
		}
	}
	if shortest != "" {
		r.Name = shortest
	}
	return r
}

func (c *renderedCheck) matches(r rule.Reference) []int {
	return slices.DeleteFunc(slices.Clone(c.byName[r.Name]), func(i int) bool {
		return !r.MatchesKind(c.objects[i].Object) || !r.MayOverlap(rule.Reference(c.objects[i].Object))
	})
}

// findOverriddenWaves can see a hand-written wave only until the patches replace it.
func (c *renderedCheck) findOverriddenWaves() {
	waves, _ := c.rules.SyncWaves()
	patchedTo := map[int]int{}
	for _, w := range waves {
		for _, i := range c.matches(c.rendered(w.Reference)) {
			patchedTo[i] = w.SyncWave
		}
	}
	for _, p := range checkWrittenWaves(c.application, c.objects, patchedTo) {
		p.Severity = problem.Warning // The matches are guessed from names.
		c.problems = append(c.problems, p)
	}
}
