package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// way says how a sync comes to delete an object.
type way int

const (
	pruned way = iota
	// dropped has left the render, and this sync does not prune it.
	dropped
	recreated
	asHook
	scaledDown
	// collected is deleted by Kubernetes, for a field that the sync sets.
	collected
	// suspected may be deleted by a sync that cannot be rendered.
	suspected
)

// effect is what a sync does to one object.
type effect struct {
	action rule.Action
	// object has no name where it stands for those in container that Argo CD does not show.
	object, container manifest.Object
	// root is the object that the sync itself acts on, in that way. For a deletion, object may only go with it.
	root manifest.Object
	way  way
	// within is the child Application that has the object, if any.
	within manifest.Object
}

func (e effect) String() string {
	switch {
	case e.object.Name != "":
	case e.object.Kind != "":
		return fmt.Sprintf("delete any %s of %s", e.object.Kind, cmp.Or(e.container, e.root))
	case e.container.IsNamespace():
		return fmt.Sprintf("delete all that is in %s", e.container)
	default:
		return fmt.Sprintf("delete all that belongs to %s", e.container)
	}
	text := fmt.Sprintf("%s %s", e.action, e.object)
	switch {
	case e.action != rule.ActionDelete:
	case e.way == scaledDown:
		text += fmt.Sprintf(" (by scaling down %s)", e.root)
	case !e.isDirect():
		text += fmt.Sprintf(" (with %s)", e.root)
	case e.way == recreated:
		text += " (to create it again)"
	case e.way == asHook:
		text += " (as a hook)"
	case e.way == collected:
		text += " (by a new owner or expiry)"
	}
	return text
}

func (e effect) isDirect() bool { return e.object == e.root && e.within == manifest.Object{} }

// incidentalKinds come and go with the objects that they serve.
var incidentalKinds = []string{"Pod", "Job", "ReplicaSet", "ControllerRevision", "Endpoints", "EndpointSlice", "PersistentVolume"}

// counts reports whether max_deletions counts the effect.
func (e effect) counts() bool {
	switch {
	case e.action != rule.ActionDelete:
		return false
	case e.object.Kind == "": // Few cluster-scoped custom resources own anything.
		return e.container.IsBuiltIn() || e.container.Group == argoGroup && e.container.Namespace != ""
	}
	isIncidental := e.object.IsBuiltIn() && slices.Contains(incidentalKinds, e.object.Kind)
	return !isIncidental || e.isDirect() && e.way != asHook
}

// distinct sorts the effects, deletions first and known objects before the others, and lists each object once for an action.
func distinct(effects []effect) []effect {
	order := []rule.Action{rule.ActionDelete, rule.ActionUpdate, rule.ActionCreate}
	byObject := func(a, b effect) int {
		return cmp.Or(slices.Index(order, a.action)-slices.Index(order, b.action), falseFirst(a.object.Name == "", b.object.Name == ""),
			a.object.Compare(b.object), a.container.Compare(b.container), a.within.Compare(b.within))
	}
	effects = slices.SortedFunc(slices.Values(effects), func(a, b effect) int {
		return cmp.Or(byObject(a, b), falseFirst(b.isDirect(), a.isDirect()), a.root.Compare(b.root), int(a.way-b.way))
	})
	return slices.CompactFunc(effects, func(a, b effect) bool { return byObject(a, b) == 0 })
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// objectionTo says which guards hold the effects, and names the objects. It is empty if none does. roots are those of the effects that are held.
func (s Sync) objectionTo(effects []effect) (objection string, roots []manifest.Object) {
	var objections []string
	hold := func(opening string, held []effect) {
		objections = append(objections, opening+" "+s.describe(distinct(held)))
		for _, e := range held {
			roots = append(roots, e.root)
		}
	}
	counted := list.Where(effects, effect.counts)
	isUnbounded := slices.ContainsFunc(counted, func(e effect) bool { return e.object.Name == "" })
	for _, g := range s.Policy.Guards {
		if held := list.Where(effects, func(e effect) bool { return g.Holds(e.action, e.object) }); len(held) > 0 {
			hold(fmt.Sprintf("guard %q holds it, as it would", g.Name), held)
		}
		if g.MaxDeletions != nil && (isUnbounded || len(distinct(counted)) > *g.MaxDeletions) {
			hold(fmt.Sprintf("guard %q has max_deletions %d, and it would", g.Name, *g.MaxDeletions), counted)
		}
	}
	slices.SortFunc(roots, manifest.Object.Compare)
	return strings.Join(objections, "; "), slices.Compact(roots)
}

// namedObjects bounds a status.
const namedObjects = 10

func (s Sync) describe(effects []effect) string {
	var texts []string
	for _, e := range effects[:min(len(effects), namedObjects)] {
		e.object, e.container, e.root = s.Filter.Object(e.object), s.Filter.Object(e.container), s.Filter.Object(e.root)
		texts = append(texts, e.String())
	}
	text := strings.Join(texts, ", ")
	if others := len(effects) - len(texts); others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	return text
}
