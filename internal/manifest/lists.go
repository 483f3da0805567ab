package manifest

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// listShape says how Kubernetes tells the items of one list apart. Managed fields show that, so no schema is needed.
// A list that has neither keys nor is a set is one value.
type listShape struct {
	keys  []string
	isSet bool
}

func shapeOf(itemSets ...*fieldpath.Set) listShape {
	var shape listShape
	note := func(element fieldpath.PathElement) {
		shape.isSet = shape.isSet || element.Value != nil
		if element.Key != nil && shape.keys == nil {
			for _, field := range *element.Key {
				shape.keys = append(shape.keys, field.Name)
			}
		}
	}
	for _, items := range itemSets {
		items.Members.Iterate(note)
		items.Children.Iterate(note)
	}
	return shape
}

func (s listShape) isOneValue() bool { return s.keys == nil && !s.isSet }

// element names an item of the list.
func (s listShape) element(item any, position int) fieldpath.PathElement {
	switch {
	case s.isSet:
		itself := value.NewValueInterface(item)
		return fieldpath.PathElement{Value: &itself}
	case s.keys == nil:
		return fieldpath.PathElement{Index: &position}
	}
	object, _ := item.(map[string]any)
	key := value.FieldList{}
	for _, name := range s.keys {
		if object[name] != nil {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(object[name])})
		}
	}
	return fieldpath.PathElement{Key: &key}
}

// withKeys gives a part of an item the fields that identify it.
func (s listShape) withKeys(part, item any) any {
	object, _ := part.(map[string]any)
	whole, _ := item.(map[string]any)
	for _, name := range s.keys {
		if object != nil && whole[name] != nil {
			object[name] = whole[name]
		}
	}
	return part
}

func named(key string) fieldpath.PathElement { return fieldpath.PathElement{FieldName: &key} }

// find returns the position of the item that the element names, or -1. A manifest may leave out a key
// that has a default, such as a port's protocol, so an item that lacks one is the second choice.
func find(list []any, element fieldpath.PathElement) int {
	switch {
	case element.Index != nil && *element.Index < len(list):
		return *element.Index
	case element.Value != nil:
		return slices.IndexFunc(list, func(item any) bool { return document.Equal(item, (*element.Value).Unstructured()) })
	case element.Key == nil:
		return -1
	}
	for _, mayLackKey := range []bool{false, true} {
		fits := func(item any) bool {
			object, isObject := item.(map[string]any)
			return isObject && !slices.ContainsFunc(*element.Key, func(key value.Field) bool {
				return !document.Equal(object[key.Name], key.Value.Unstructured()) && (object[key.Name] != nil || !mayLackKey)
			})
		}
		if i := slices.IndexFunc(list, fits); i >= 0 {
			return i
		}
	}
	return -1
}

// pair returns the position in live of each of a manifest's items, or -1. Items that have all their keys choose first.
func (s listShape) pair(items, live []any) []int {
	positions, free := make([]int, len(items)), slices.Clone(live)
	for _, wantsAllKeys := range []bool{true, false} {
		for i, item := range items {
			element := s.element(item, i)
			if hasAllKeys := element.Key == nil || len(*element.Key) == len(s.keys); hasAllKeys != wantsAllKeys {
				continue
			}
			if positions[i] = find(free, element); positions[i] >= 0 {
				free[positions[i]] = nil
			} else if element.Key != nil { // A manifest can list one key twice, and Kubernetes keeps one item.
				positions[i] = find(live, element)
			}
		}
	}
	return positions
}

// valueAt returns what an object has at the path, or nil.
func valueAt(object document.Document, path fieldpath.Path) any {
	var current any = map[string]any(object)
	for _, element := range path {
		fields, _ := current.(map[string]any)
		list, _ := current.([]any)
		if current = nil; element.FieldName != nil {
			current = fields[*element.FieldName]
		} else if i := find(list, element); i >= 0 {
			current = list[i]
		}
	}
	return current
}
