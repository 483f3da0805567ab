package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type groupKind struct{ group, kind string }

// clusterScope stands for the namespace of a cluster-scoped object.
const clusterScope = "(cluster)"

type place struct{ namespace, name string }

// index finds the objects that a reference means, without looking at the others.
type index struct {
	objects     []Object
	destination string
	ids         []string
	// namespaces has "" for an object without one, unless the destination is known.
	namespaces []string
	byName     map[string][]int
	byPlace    map[place][]int
}

func newIndex(objects []Object, destination string) index {
	n := len(objects)
	x := index{objects, destination, make([]string, n), make([]string, n), make(map[string][]int, n), make(map[place][]int, n)}
	defined := map[groupKind]bool{}
	for _, o := range objects {
		defined[o.definesClusterKind] = true
	}
	for i, o := range objects {
		x.ids[i], x.namespaces[i] = rule.Reference(o.Object).String(), cmp.Or(o.Namespace, destination)
		if o.Kind != "" && defined[groupKind{o.Group, o.Kind}] || slices.Contains(manifest.ClusterKinds[o.Group], o.Kind) {
			x.namespaces[i] = clusterScope
		}
		at := place{x.namespaces[i], o.Name}
		x.byName[o.Name], x.byPlace[at] = append(x.byName[o.Name], i), append(x.byPlace[at], i)
	}
	return x
}

func (x index) ofKind(r rule.Reference, candidates ...[]int) []int {
	return slices.DeleteFunc(slices.Concat(candidates...), func(i int) bool { return !r.MatchesKind(x.objects[i].Object) })
}

// within returns the matches in a namespace, and those that have none.
func (x index) within(r rule.Reference, namespace string) []int {
	if found := x.ofKind(r, x.byPlace[place{namespace, r.Name}], x.byPlace[place{clusterScope, r.Name}]); len(found) > 0 {
		return found
	}
	// An object without a namespace may land in this one, or be a cluster-scoped custom resource.
	return slices.DeleteFunc(x.ofKind(r, x.byPlace[place{x.destination, r.Name}]), func(i int) bool {
		return x.objects[i].Namespace != "" || x.destination != "" && !strings.Contains(x.objects[i].Group, ".")
	})
}

// dependents returns what a rule's resource means. Without a namespace, it means those of every one.
func (x index) dependents(r rule.Reference) []int {
	if r.Namespace == "" {
		return x.ofKind(r, x.byName[r.Name])
	}
	return x.within(r, r.Namespace)
}

// requirements returns what a reference means to a dependent.
func (x index) requirements(r rule.Reference, dependent int) (matches []int, isAmbiguous bool) {
	namespace := cmp.Or(r.Namespace, x.namespaces[dependent])
	hasOwn := namespace != "" && namespace != clusterScope
	if namespace == clusterScope {
		namespace = x.destination
	}
	matches = x.within(r, namespace)
	if hasOwn || slices.ContainsFunc(matches, func(i int) bool { return i != dependent }) {
		return matches, false
	}
	// With no namespace to go by, a reference is still clear if only one has such an object.
	matches = x.ofKind(r, x.byName[r.Name])
	others := slices.DeleteFunc(slices.Clone(matches), func(i int) bool { return i == dependent })
	return matches, slices.ContainsFunc(others, func(i int) bool { return x.namespaces[i] != x.namespaces[others[0]] })
}

// maxSuggestions bounds the searches for a similar name, each of which reads every name.
const maxSuggestions = 20

func (x index) suggest(r rule.Reference, reported int) string {
	if reported < maxSuggestions {
		if name, ok := problem.Closest(r.Name, slices.Collect(maps.Keys(x.byName))); ok {
			candidates := x.ofKind(r, x.byName[name])
			return fmt.Sprintf("Did you mean %q?", x.ids[append(candidates, x.byName[name]...)[0]])
		}
	}
	return "Correct the reference, or add the object to this Application."
}
