package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Resource is one object as of Argo CD's last comparison. A state is nil where the object is absent.
// Argo CD masks a Secret's values, and gives equal values of one key the same mask.
type Resource struct {
	Object
	Live, Desired document.Document
	// Normalized is the live object, and Predicted is what a sync would leave. Both lack the fields that Argo CD ignores.
	Normalized, Predicted document.Document
	// Modified is true if those two differ.
	Modified bool
}

// Edits lists the fields of a manifest that someone other than Argo CD has changed or removed in the live object.
// A field that the manifest does not set is no edit, and neither is one that Argo CD ignores.
func (l Live) Edits(applied document.Document, compared Resource) []Field {
	return l.search(applied, func(path fieldpath.Path, want, got any) bool {
		return !document.Equal(want, got) && !compared.hides(path, want, got) && !l.isArgoCDsWork(path, got)
	})
}

// TakenOver lists the fields of a render that belong to another manager and not to Argo CD, whatever their value.
func (l Live) TakenOver(rendered document.Document, compared Resource) []Field {
	return l.search(rendered, func(path fieldpath.Path, want, got any) bool {
		return got != nil && owns(l.others, path) && !l.isArgoCDs(path) && !compared.hides(path, want, got)
	})
}

// Lacks lists the fields of a render that the live object does not have, and that Argo CD is not listed as having written.
// Kubernetes leaves no trace of a removal, so each was either removed or never applied.
func (l Live) Lacks(rendered document.Document, compared Resource) []Field {
	return l.search(rendered, func(path fieldpath.Path, want, got any) bool {
		return got == nil && !isEmpty(want) && !l.argoCD.Has(path) && !l.isArgoCDsWork(path, got) && !compared.hides(path, want, got)
	})
}

// Has reports whether the live object has every value of a render. Argo CD can call such an object OutOfSync.
func (l Live) Has(rendered document.Document, compared Resource) bool {
	return len(l.search(rendered, func(path fieldpath.Path, want, got any) bool {
		return lacks(want, got) && !compared.hides(path, want, got)
	})) == 0
}

// IgnoresFields reports whether Argo CD leaves a field of the render out of its comparison.
func (r Resource) IgnoresFields() bool {
	return r.Predicted != nil && len(NewLive(r.Predicted).search(r.Desired, func(_ fieldpath.Path, want, got any) bool {
		return got == nil && !isEmpty(want)
	})) > 0
}

// search pairs each value of a manifest with the live one, which is nil where that is absent, and lists those that count.
func (l Live) search(manifest document.Document, counts func(path fieldpath.Path, want, got any) bool) []Field {
	s := search{counts: counts}
	s.visit(place{argoCD: l.argoCD, others: l.others}, map[string]any(manifest), map[string]any(l.Document))
	return s.found
}

type search struct {
	counts func(path fieldpath.Path, want, got any) bool
	found  []Field
}

// place is a field, with the managed fields below it.
type place struct {
	pointer        string
	path           fieldpath.Path
	argoCD, others *fieldpath.Set
}

func (p place) enter(key string, element fieldpath.PathElement) place {
	return place{below(p.pointer, key), append(slices.Clip(p.path), element), p.argoCD.WithPrefix(element), p.others.WithPrefix(element)}
}

func (s *search) visit(at place, want, got any) {
	if want == nil || slices.Contains(serverFields, at.pointer) {
		return
	}
	wantObject, wantsObject := want.(map[string]any)
	gotObject, hasObject := got.(map[string]any)
	wantList, wantsList := want.([]any)
	gotList, hasList := got.([]any)
	switch {
	case wantsObject && (hasObject || got == nil && len(wantObject) > 0):
		for _, key := range slices.Sorted(maps.Keys(wantObject)) {
			s.visit(at.enter(key, named(key)), wantObject[key], gotObject[key])
		}
	case wantsList && hasList:
		s.visitList(at, wantList, gotList)
	default:
		s.note(at, want, got)
	}
}

func (s *search) visitList(at place, want, got []any) {
	shape := shapeOf(at.argoCD, at.others)
	if shape.isOneValue() && len(want) != len(got) {
		s.note(at, want, got)
		return
	}
	for i, position := range shape.pair(want, got) {
		if position >= 0 {
			s.visit(at.enter(strconv.Itoa(position), shape.element(got[position], position)), want[i], got[position])
		} else {
			s.note(at.enter(strconv.Itoa(i), shape.element(want[i], i)), want[i], nil)
		}
	}
}

func (s *search) note(at place, want, got any) {
	if s.counts(at.path, want, got) {
		s.found = append(s.found, Field{at.pointer, want, got})
	}
}

// hides reports whether Argo CD ignores a field, or Kubernetes has dropped it.
func (r Resource) hides(path fieldpath.Path, want, got any) bool {
	if got != nil {
		return r.Normalized != nil && valueAt(r.Normalized, path) == nil
	}
	wouldComeBack := valueAt(r.Predicted, path) != nil
	isIgnored := r.Predicted != nil && valueAt(r.Desired, path) != nil
	return !wouldComeBack && (isIgnored || isEmpty(want))
}

// isArgoCDsWork is isArgoCDs for a field that may be absent. A removal leaves no trace in the
// managed fields, except within a list that is owned as one value.
func (l Live) isArgoCDsWork(path fieldpath.Path, got any) bool {
	inList := slices.ContainsFunc(path, func(element fieldpath.PathElement) bool { return element.Index != nil })
	return (got != nil || inList) && l.isArgoCDs(path)
}

// lacks reports whether a live value differs from a manifest's by more than the way Kubernetes stores it.
func lacks(want, got any) bool {
	return !document.Equal(want, got) && !sameQuantity(want, got) && (got != nil || !isEmpty(want))
}

// quantity leaves out long numbers and exponents, which the library would take hours to write out.
var quantity = regexp.MustCompile(`^[-+]?[\d.]{1,40}([a-zA-Z]{0,2}|[eE][-+]?\d{1,3})$`)

func sameQuantity(a, b any) bool {
	if !quantity.MatchString(fmt.Sprint(a)) || !quantity.MatchString(fmt.Sprint(b)) {
		return false
	}
	left, leftErr := resource.ParseQuantity(fmt.Sprint(a))
	right, rightErr := resource.ParseQuantity(fmt.Sprint(b))
	return leftErr == nil && rightErr == nil && left.Equal(right)
}

// isEmpty is true of the values that Kubernetes drops from most fields.
func isEmpty(value any) bool {
	return slices.ContainsFunc([]any{"", false, 0, []any{}, map[string]any{}}, func(empty any) bool { return document.Equal(value, empty) })
}
