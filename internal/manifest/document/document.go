// Package document reads, edits and compares Argo CD objects without losing a field,
// including the ones that are newer than any client library.
//
// It is pure, and may import manifest/yamlfile and problem.
package document

import (
	"encoding/json"
	"slices"
)

// APIVersion is the version of the objects that argosync governs.
const APIVersion = "argoproj.io/v1alpha1"

// The kinds that argosync governs.
const (
	KindApplicationSet = "ApplicationSet"
	KindApplication    = "Application"
)

// Document is a decoded JSON object: a Kubernetes object or any part of one. Its values are
// nil, bool, string, int64, float64, []any and map[string]any. Reading a nil Document is safe.
type Document map[string]any

// Kind returns the object's kind.
func (d Document) Kind() string { return d.Text("kind") }

// Name returns the object's name.
func (d Document) Name() string { return d.Text("metadata", "name") }

// Names returns that of each object.
func Names(objects []Document) (names []string) {
	for _, object := range objects {
		names = append(names, object.Name())
	}
	return names
}

// Namespace returns the object's namespace, which may be empty.
func (d Document) Namespace() string { return d.Text("metadata", "namespace") }

// Annotation returns one of the object's annotations, or "".
func (d Document) Annotation(key string) string { return d.Text("metadata", "annotations", key) }

// Get returns the value under the keys, or nil.
func (d Document) Get(keys ...string) any {
	var value any = map[string]any(d)
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// Text returns the string under the keys, or "".
func (d Document) Text(keys ...string) string { return as[string](d.Get(keys...)) }

// Bool returns the bool under the keys, or false.
func (d Document) Bool(keys ...string) bool { return as[bool](d.Get(keys...)) }

// Object returns the object under the keys, or nil. It shares storage with d.
func (d Document) Object(keys ...string) Document { return as[map[string]any](d.Get(keys...)) }

// List returns the list under the keys, or nil.
func (d Document) List(keys ...string) []any { return as[[]any](d.Get(keys...)) }

// Objects returns the list of objects under the keys. They share storage with d.
func (d Document) Objects(keys ...string) []Document {
	var objects []Document
	for _, item := range d.List(keys...) {
		objects = append(objects, as[map[string]any](item))
	}
	return objects
}

// Texts returns the list of strings under the keys.
func (d Document) Texts(keys ...string) []string {
	var texts []string
	for _, item := range d.List(keys...) {
		texts = append(texts, as[string](item))
	}
	return texts
}

// TextMap returns the map of strings under the keys, such as labels.
func (d Document) TextMap(keys ...string) map[string]string {
	texts := map[string]string{}
	for key, value := range d.Object(keys...) {
		texts[key] = as[string](value)
	}
	return texts
}

// Set stores a copy of the JSON form of value under the keys, and creates the objects on the way.
func (d Document) Set(value any, keys ...string) {
	parent := d
	for _, key := range keys[:len(keys)-1] {
		if parent.Object(key) == nil {
			parent[key] = map[string]any{}
		}
		parent = parent.Object(key)
	}
	parent[keys[len(keys)-1]] = Plain(value)
}

// Append adds value to the list under the keys, unless an equal one is there.
func (d Document) Append(value any, keys ...string) { d.AppendAll([]any{value}, keys...) }

// AppendAll is Append for each of the values.
func (d Document) AppendAll(values []any, keys ...string) {
	list, present := slices.Clone(d.List(keys...)), map[string]bool{}
	for _, item := range list {
		present[Digest(item)] = true
	}
	for _, value := range values {
		if value = Plain(value); !present[Digest(value)] {
			list, present[Digest(value)] = append(list, value), true
		}
	}
	d.Set(list, keys...)
}

// Delete removes the value under the keys, if there is one.
func (d Document) Delete(keys ...string) {
	delete(d.Object(keys[:len(keys)-1]...), keys[len(keys)-1])
}

// DeleteIfEmpty removes the object or the list under the keys if it has nothing in it.
func (d Document) DeleteIfEmpty(keys ...string) {
	if len(d.Object(keys...))+len(d.List(keys...)) == 0 {
		d.Delete(keys...)
	}
}

// Clone returns a deep copy.
func (d Document) Clone() Document { return as[map[string]any](Plain(d)) }

// JSON encodes the document with sorted keys.
func (d Document) JSON() []byte {
	text, _ := json.Marshal(d) // Decoded JSON always encodes.
	return text
}

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
