package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// requirement is one thing that an Application waits for. Dependents that mean the same Applications
// share it, which keeps a pass linear where everything requires everything.
type requirement struct {
	key, description string
	*group
}

func (p *pass) requirementsOf(a *app) []requirement {
	if a.requirements != nil {
		return a.requirements
	}
	all := []requirement{}
	for _, name := range a.DependsOn {
		all = append(all, p.resolve(a, &rule.ApplicationDependency{}, rule.Requirement{Application: name.From(a.Name.Namespace)}))
	}
	for i := range a.policy().Dependencies {
		if dependency := &a.policy().Dependencies[i]; dependency.Application.Matches(a.Labels) {
			for _, required := range dependency.Requires {
				all = append(all, p.resolve(a, dependency, required))
			}
		}
	}
	a.requirements = all
	return all
}

func (p *pass) resolve(a *app, dependency *rule.ApplicationDependency, required rule.Requirement) requirement {
	r := requirement{description: required.String()}
	ref := a.target.Ref
	switch {
	case required.Application != "":
		ref = observed.Ref{Name: observed.ParseName(required.Application, a.Name.Namespace)}
	case required.ApplicationSet != "":
		ref = observed.Ref{Name: observed.ParseName(required.ApplicationSet, a.Name.Namespace), IsSet: true}
	}
	named := required.Application != ""
	for _, key := range dependency.SameLabels {
		if !named {
			r.description += fmt.Sprintf(" with %s=%s", key, a.Labels[key])
		}
	}
	r.key = ref.String() + ": " + r.description
	if r.group = p.groups[r.key]; r.group != nil {
		return r
	}

	r.group = &group{}
	p.groups[r.key] = r.group
	switch t := p.lookUp(ref); {
	case t == nil:
	case !named:
		r.apps = where(t.alike(a, dependency.SameLabels), func(candidate *app) bool { return required.Matches(candidate.Labels) })
	case t.byName[ref.Name] != nil:
		r.apps = []*app{t.byName[ref.Name]}
	}
	return r
}

// alike returns the target's Applications that agree with another on the labels. It indexes them,
// since there may be as many values as Applications.
func (t *target) alike(other *app, keys []string) []*app {
	valuesOf := func(a *app) string {
		values := make([]string, len(keys))
		for i, key := range keys {
			values[i] = a.Labels[key]
		}
		return strings.Join(values, ",")
	}
	name := strings.Join(keys, ",")
	if t.byLabels[name] == nil {
		index := map[string][]*app{}
		for _, a := range t.apps {
			index[valuesOf(a)] = append(index[valuesOf(a)], a)
		}
		t.byLabels[name] = index
	}
	return t.byLabels[name][valuesOf(other)]
}

// assessAll judges a cohort's members, which may belong to other targets, and notes the first that is not ready.
func (p *pass) assessAll(c *group) *group {
	if c.assessed {
		return c
	}
	c.assessed = true
	for _, a := range c.apps {
		p.assess(a)
		if c.unmet != "" {
			continue
		}
		if lack := a.whyNotReady(func(c *pendingChange) bool { return c.isAutomatic() || c.unjudged && !c.manual }); lack != "" {
			c.unmet = p.nameOf(a) + ", which " + lack
		}
	}
	return c
}

func (p *pass) checkRequirements(a *app) *explanation {
	for _, r := range p.requirementsOf(a) {
		if len(r.apps) == 0 {
			return because(status.RequirementNotMet, "requires %s, and no Application matches", r.description)
		}
		if unmet := p.assessAll(r.group).unmet; unmet != "" {
			return because(status.RequirementNotMet, "requires %s", unmet)
		}
	}
	return nil
}

// findCycles follows requirements and waves from the target's Applications, through other targets too.
func (p *pass) findCycles() {
	declares := func(a *app) bool { return len(a.DependsOn) > 0 }
	if len(p.own.Policy.Dependencies) == 0 && !slices.ContainsFunc(p.own.apps, declares) {
		return
	}
	w := waits{pass: p, graph: graph.Graph{}, apps: map[string]*app{}}
	for _, a := range p.own.apps {
		w.addApplication(a)
	}
	_, cycles := w.graph.Depths(nil)
	p.cycles = map[observed.Name]string{}
	for _, cycle := range cycles {
		path := where(cycle[1:], func(node string) bool { return w.apps[node] != nil })
		for i, node := range path {
			p.cycles[w.apps[node].Name] = pathFrom(path, i)
		}
	}
}

// pathFrom walks a cycle once, and leaves out the middle of a long one.
func pathFrom(cycle []string, start int) string {
	const shown = 8
	var steps []string
	for i := range min(len(cycle), shown) {
		steps = append(steps, cycle[(start+i)%len(cycle)])
	}
	if len(cycle) > shown {
		steps = append(steps, fmt.Sprintf("(%d more)", len(cycle)-shown))
	}
	return strings.Join(append(steps, cycle[start]), " -> ")
}

// waits builds the graph of who waits for whom. Requirements and waves are nodes of their own.
type waits struct {
	*pass
	graph graph.Graph
	apps  map[string]*app
}

func (w waits) addApplication(a *app) string {
	node := w.nameOf(a)
	if w.apps[node] != nil {
		return node
	}
	w.apps[node] = a
	for _, r := range w.requirementsOf(a) {
		w.graph.Add(node, w.addGroup(r.key, func() []*app { return r.apps }))
	}
	if len(a.waves) != 1 {
		return node
	}
	for i := range a.wave() {
		w.graph.Add(node, w.addGroup(fmt.Sprintf("%s: wave %d", a.target.Ref, i), func() []*app {
			return where(a.target.apps, func(other *app) bool { return slices.Equal(other.waves, []int{i}) })
		}))
	}
	return node
}

func (w waits) addGroup(node string, members func() []*app) string {
	if _, added := w.graph[node]; !added {
		w.graph.Add(node)
		for _, a := range members() {
			w.graph.Add(node, w.addApplication(a))
		}
	}
	return node
}

// Requirements returns which Applications each of the target's requires, named as from a namespace.
// A requirement that matches nothing appears as a node that says so.
func Requirements(t Target, fleet Fleet, namespace string) graph.Graph {
	p := &pass{Input: Input{Fleet: fleet}, own: newTarget(t), others: map[observed.Ref]*target{}, groups: map[string]*group{}}
	g := graph.Graph{}
	for _, a := range p.own.apps {
		g.Add(a.Name.From(namespace))
		for _, r := range p.requirementsOf(a) {
			if len(r.apps) == 0 {
				g.Add(a.Name.From(namespace), r.description+" (no match)")
			}
			for _, required := range r.apps {
				g.Add(a.Name.From(namespace), required.Name.From(namespace))
			}
		}
	}
	return g
}
