package document

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Difference is one place where two documents disagree. A nil side has no value there.
type Difference struct {
	Path      problem.Path
	Want, Got any
}

// Differences compares two objects by what they mean to Argo CD, in path order.
// It leaves out what a server adds, such as status.
func Differences(want, got Document) []Difference {
	kind := fieldType(want.Kind())
	left := canonical(map[string]any(want.WithoutServerFields()), kind)
	right := canonical(map[string]any(got.WithoutServerFields()), kind)
	// The Argo CD API leaves these two out of its answers.
	for _, side := range []any{left, right} {
		delete(as[map[string]any](side), "apiVersion")
		delete(as[map[string]any](side), "kind")
	}
	return compare(nil, left, right)
}

// Canonical returns a copy without the empty values that mean nothing, which Argo CD adds and
// drops as it pleases. It keeps those that have a meaning, such as `automated: {}`.
func (d Document) Canonical() Document {
	return as[map[string]any](canonical(map[string]any(d), fieldType(d.Kind())))
}

// CanonicalSource is Canonical for one source of an Application. It also drops an empty tool
// block, as Argo CD does when it normalises an Application.
func CanonicalSource(source Document) Document {
	clean := Document(as[map[string]any](canonical(map[string]any(source), "ApplicationSource")))
	for _, tool := range []string{"helm", "kustomize", "directory"} {
		if len(clean.Object(tool)) == 0 {
			delete(clean, tool)
		}
	}
	return clean
}

func canonical(value any, t fieldType) any {
	if element, isList := t.listOf(); isList {
		list := []any{}
		for _, item := range as[[]any](value) {
			list = append(list, canonical(item, element))
		}
		return list
	}
	fields := t.fields()
	object, isObject := value.(map[string]any)
	if element, isMap := t.mapOf(); isMap && isObject && element != "any" {
		entries := maps.Clone(object)
		maps.DeleteFunc(entries, func(_ string, item any) bool { return item == nil })
		return entries
	}
	if fields == nil || !isObject {
		return Plain(value)
	}
	clean := map[string]any{}
	for key, item := range object {
		if item == nil {
			continue
		}
		field, known := fields[key]
		if item = canonical(item, field); !known || field.isPointer() || !isEmpty(item) {
			clean[key] = item
		}
	}
	return clean
}

func isEmpty(value any) bool {
	switch typed := value.(type) {
	case []any:
		return len(typed) == 0
	case map[string]any:
		return len(typed) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0) || value == float64(0)
}

func compare(at problem.Path, want, got any) []Difference {
	var differences []Difference
	wantObject, gotObject := as[map[string]any](want), as[map[string]any](got)
	wantList, gotList := as[[]any](want), as[[]any](got)
	switch {
	case wantObject != nil && gotObject != nil:
		for _, key := range Keys(wantObject, gotObject) {
			differences = append(differences, compare(at.Key(key), entry(wantObject, key), entry(gotObject, key))...)
		}
	case wantList != nil && gotList != nil:
		for i := range max(len(wantList), len(gotList)) {
			differences = append(differences, compare(at.Index(i), element(wantList, i), element(gotList, i))...)
		}
	case (want == nil) != (got == nil) || !Equal(want, got):
		differences = append(differences, Difference{at, want, got})
	}
	return differences
}

// Keys returns the sorted keys that either object has.
func Keys(a, b Document) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// entry tells a null from a missing key: in Helm values, null removes the chart's default.
func entry(object map[string]any, key string) any {
	value, present := object[key]
	if present && value == nil {
		return json.RawMessage("null")
	}
	return value
}

func element(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}
