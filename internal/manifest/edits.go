package manifest

import (
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Resource is one object as of Argo CD's last comparison. A state is nil where the object is absent.
// Argo CD masks a Secret's values, and gives equal values of one key the same mask.
type Resource struct {
	rule.Object
	Live, Target document.Document
	// Normalized is the live object, and Predicted is what a sync would leave. Both lack the fields that Argo CD ignores.
	Normalized, Predicted document.Document
	// Modified is true if those two differ.
	Modified bool
}

// Edits lists the fields of a manifest that someone other than Argo CD has changed or removed in the live object.
// A field that the manifest does not set is no edit, and neither is one that Argo CD ignores.
func (l Live) Edits(applied document.Document, compared Resource) []Field {
	search := editSearch{live: l, compared: compared}
	search.visit(place{argoCD: l.argoCD, others: l.others}, map[string]any(applied), map[string]any(l.Document))
	return search.edits
}

// TakenOver lists the fields of a render to which another manager has given another value.
func (l Live) TakenOver(rendered document.Document, compared Resource) []Field {
	search := editSearch{live: l, compared: compared, needsManager: true}
	search.visit(place{argoCD: l.argoCD, others: l.others}, map[string]any(rendered), map[string]any(l.Document))
	return search.edits
}

type editSearch struct {
	// needsManager leaves out the fields that are absent, or that Kubernetes has defaulted.
	needsManager bool
	live         Live
	compared     Resource
	edits        []Field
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

func (s *editSearch) visit(at place, want, got any) {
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
	case !document.Equal(want, got):
		s.note(at, want, got)
	}
}

func (s *editSearch) visitList(at place, want, got []any) {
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

func (s *editSearch) note(at place, want, got any) {
	if s.needsManager && (got == nil || !owns(s.live.others, at.path)) {
		return
	}
	if !s.isExplained(at.path, want, got) {
		s.edits = append(s.edits, Field{at.pointer, want, got})
	}
}

// isExplained reports whether a field differs for another reason than an edit.
func (s *editSearch) isExplained(path fieldpath.Path, want, got any) bool {
	compared := s.compared
	if got != nil {
		return s.live.isArgoCDs(path) || compared.Normalized != nil && valueAt(compared.Normalized, path) == nil
	}
	// A removal leaves no trace in the managed fields, except within a list that is owned as one value.
	inList := slices.ContainsFunc(path, func(element fieldpath.PathElement) bool { return element.Index != nil })
	if inList && s.live.isArgoCDs(path) {
		return true
	}
	wouldComeBack := valueAt(compared.Predicted, path) != nil
	isIgnored := compared.Predicted != nil && valueAt(compared.Target, path) != nil
	return !wouldComeBack && (isIgnored || isEmpty(want))
}

// isEmpty is true of the values that Kubernetes drops from most fields.
func isEmpty(value any) bool {
	return slices.ContainsFunc([]any{"", false, 0, []any{}, map[string]any{}}, func(empty any) bool { return document.Equal(value, empty) })
}
