// Package manifest compares the Kubernetes objects that an Application deploys: two states of one
// object, a live object with the manifest that it was applied from, and two renders. It is pure.
package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Masked stands for any value of a Secret.
const Masked = "(masked)"

// Field is one place where two states of an object differ. It has nil on a side where it is absent.
type Field struct {
	Pointer string `json:"pointer"`
	From    any    `json:"from"`
	To      any    `json:"to"`
}

var (
	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
	// serverFields are written by Kubernetes or by kubectl, whatever a manifest says.
	serverFields = []string{
		"/status", "/metadata/managedFields", "/metadata/resourceVersion", "/metadata/generation",
		below("/metadata/annotations", lastApplied),
	}
)

func below(pointer, key string) string { return pointer + "/" + pointerEscapes.Replace(key) }

// Diff lists every field in which two states of an object differ, in order of key.
func Diff(from, to document.Document) []Field {
	return diff("", map[string]any(from), map[string]any(to))
}

func diff(pointer string, from, to any) []Field {
	if slices.Contains(serverFields, pointer) || document.Equal(from, to) {
		return nil
	}
	fromObject, wasObject := from.(map[string]any)
	toObject, isObject := to.(map[string]any)
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	var fields []Field
	switch {
	case (wasObject || from == nil) && (isObject || to == nil):
		for _, key := range document.Keys(fromObject, toObject) {
			fields = append(fields, diff(below(pointer, key), fromObject[key], toObject[key])...)
		}
	case wasList && isList && len(fromList) == len(toList):
		for i := range fromList {
			fields = append(fields, diff(below(pointer, strconv.Itoa(i)), fromList[i], toList[i])...)
		}
	default:
		fields = []Field{{pointer, from, to}}
	}
	return fields
}

// IsSecret reports whether the object's values must never be stored or shown.
func IsSecret(object rule.Object) bool { return object.Group == "" && object.Kind == "Secret" }

// Mask hides the values of a Secret's fields. Argo CD masks data already, and this does not rely on that.
func Mask(object rule.Object, fields []Field) []Field {
	if !IsSecret(object) {
		return fields
	}
	mask := func(value any) any {
		if value == nil {
			return nil
		}
		return Masked
	}
	masked := make([]Field, len(fields))
	for i, field := range fields {
		masked[i] = Field{field.Pointer, mask(field.From), mask(field.To)}
	}
	return masked
}
