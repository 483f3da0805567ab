package frozen

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// requirement is one thing that an Application waits for. Dependents that mean the same Applications
// share it, which keeps a pass linear where everything requires everything.
type requirement struct {
	key, description string
	*cohort
}

// tooMany stands for all the requirements of an Application that is past a limit. It is never met.
const tooMany = "too many Applications"

// maxMatches bounds the Applications that the requirements of one pass may match, with each counted once for each requirement.
const maxMatches = 1_000_000

// resolver finds the Applications that others require, in any target.
type resolver struct {
	own   *target
	fleet Fleet
	// others has the targets that were looked up, with nil for one that does not exist. consulted lists their keys.
	others    map[observed.Ref]*target
	consulted []observed.Ref

	requirements map[*app][]requirement
	// cohorts has the Applications that fit each requirement, by its key.
	cohorts map[string]*cohort
	// matches is the sum of their sizes.
	matches int
	// selectors and indexes spare work that would otherwise be repeated for each Application.
	selectors map[*rule.Selector]labels.Selector
	indexes   map[labelIndex]map[string][]*app
}

// labelIndex names an index of a target's Applications by the values of some labels.
type labelIndex struct {
	target *target
	keys   string
}

func newResolver(own *target, fleet Fleet) *resolver {
	return &resolver{
		own: own, fleet: fleet, others: map[observed.Ref]*target{},
		requirements: map[*app][]requirement{}, cohorts: map[string]*cohort{},
		selectors: map[*rule.Selector]labels.Selector{}, indexes: map[labelIndex]map[string][]*app{},
	}
}

func (r *resolver) requirementsOf(a *app) []requirement {
	if all, known := r.requirements[a]; known {
		return all
	}
	var all []requirement
	isPastLimit := false
	add := func(required *rule.Requirement, sameLabels []string) {
		if isPastLimit = len(all) == observed.MaxRequirements || r.matches > maxMatches; !isPastLimit {
			all = append(all, r.resolve(a, required, sameLabels))
		}
	}
	for _, name := range a.DependsOn {
		add(&rule.Requirement{Application: name.From(a.Name.Namespace)}, nil)
	}
	for i := range a.policy().Dependencies {
		if dependency := &a.policy().Dependencies[i]; r.selects(&dependency.Application, a) {
			for j := range dependency.Requires {
				add(&dependency.Requires[j], dependency.SameLabels)
			}
		}
	}
	if isPastLimit {
		all = []requirement{{tooMany, tooMany, &cohort{}}}
	}
	r.requirements[a] = all
	return all
}

func (r *resolver) selects(selector *rule.Selector, a *app) bool {
	if r.selectors[selector] == nil {
		r.selectors[selector] = selector.Parsed()
	}
	return r.selectors[selector].Matches(labels.Set(a.Labels))
}

func (r *resolver) resolve(a *app, required *rule.Requirement, sameLabels []string) requirement {
	const longKey = 400
	ref, description, named := a.target.Ref, required.String(), required.Application != ""
	if named {
		ref, sameLabels = observed.Ref{Name: observed.ParseName(required.Application, a.Name.Namespace)}, nil
	} else if required.ApplicationSet != "" {
		ref = observed.Ref{Name: observed.ParseName(required.ApplicationSet, a.Name.Namespace), IsSet: true}
	}
	for _, key := range sameLabels {
		description += fmt.Sprintf(" with %s=%s", key, a.Labels[key])
	}

	key := ref.String() + ": " + description
	if len(key) > longKey { // Each dependent keeps a copy.
		key, description = document.Digest(key), observed.Brief(description)
	}
	if r.cohorts[key] == nil {
		var members []*app
		switch t := r.lookUp(ref); {
		case t == nil:
		case !named:
			members = where(r.alike(t, a, sameLabels), func(other *app) bool { return r.selects(&required.Selector, other) })
		case t.byName[ref.Name] != nil:
			members = []*app{t.byName[ref.Name]}
		}
		r.cohorts[key], r.matches = &cohort{apps: members}, r.matches+len(members)
	}
	return requirement{key, description, r.cohorts[key]}
}

// lookUp finds the target of a set or an Application, or returns nil.
func (r *resolver) lookUp(ref observed.Ref) *target {
	if ref == r.own.Ref || !ref.IsSet && r.own.byName[ref.Name] != nil {
		return r.own
	}
	if t, looked := r.others[ref]; looked {
		return t
	}
	r.consulted, r.others[ref] = append(r.consulted, ref), nil
	found, exists := r.fleet.TargetOf(ref)
	if !exists || found.Ref == r.own.Ref {
		return nil
	}
	if r.others[found.Ref] == nil {
		r.consulted, r.others[found.Ref] = append(r.consulted, found.Ref), newTarget(found)
	}
	r.others[ref] = r.others[found.Ref]
	return r.others[ref]
}

// alike returns a target's Applications that agree with another on the labels. It indexes them,
// since there may be as many values as Applications.
func (r *resolver) alike(t *target, other *app, keys []string) []*app {
	valuesOf := func(a *app) string {
		values := make([]string, len(keys))
		for i, key := range keys {
			values[i] = a.Labels[key]
		}
		return strings.Join(values, ",")
	}
	name := labelIndex{t, strings.Join(keys, ",")}
	if r.indexes[name] == nil {
		index := map[string][]*app{}
		for _, a := range t.apps {
			index[valuesOf(a)] = append(index[valuesOf(a)], a)
		}
		r.indexes[name] = index
	}
	return r.indexes[name][valuesOf(other)]
}

// Requirements returns which Applications each of the target's requires, named as from a namespace.
// A requirement that matches nothing appears as a node that says so.
func Requirements(t Target, fleet Fleet, namespace string) graph.Graph {
	r, g := newResolver(newTarget(t), fleet), graph.Graph{}
	for _, a := range r.own.apps {
		g.Add(a.Name.From(namespace))
		for _, required := range r.requirementsOf(a) {
			if len(required.apps) == 0 {
				g.Add(a.Name.From(namespace), required.description+" (no match)")
			}
			for _, member := range required.apps {
				g.Add(a.Name.From(namespace), member.Name.From(namespace))
			}
		}
	}
	return g
}
