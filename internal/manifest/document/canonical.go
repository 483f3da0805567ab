package document

import (
	"maps"
	"slices"
)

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

// Keys returns the sorted keys that either object has.
func Keys(a, b Document) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
