// Package manifest compares the Kubernetes objects that an Application deploys: two states of one
// object, a live object with the manifest that it was applied from, and two renders.
// Object is the one identity of an object, and Walk is the one differ.
//
// It is pure, and may import problem and the packages beneath it.
package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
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

// Diff lists every field in which two states of an object differ, in order of key. A null counts as absent.
func Diff(from, to document.Document) []Field {
	var fields []Field
	Walk(from, to, func(d Difference) bool {
		pointer := d.pointer()
		switch {
		case slices.Contains(serverFields, pointer):
			return false
		case isObjectOrNil(d.From) && isObjectOrNil(d.To) || d.isBetweenLists() && lengthOf(d.From) == lengthOf(d.To):
			return true
		}
		fields = append(fields, Field{pointer, d.From, d.To})
		return false
	})
	return fields
}

// Differences compares two sets or Applications by what they mean to Argo CD, in path order.
// It leaves out what a server adds, such as status. A null counts: in Helm values, it removes the chart's default.
func Differences(from, to document.Document) []Difference {
	meaningOf := func(object document.Document) document.Document {
		meaning := document.Document{}
		maps.Copy(meaning, object.WithoutServerFields())
		meaning["apiVersion"], meaning["kind"] = document.APIVersion, from.Kind() // The Argo CD API leaves both out of its answers.
		return meaning.Canonical()
	}
	var differences []Difference
	Walk(meaningOf(from), meaningOf(to), func(d Difference) bool {
		if d.IsBetweenObjects() || d.isBetweenLists() {
			return true
		}
		differences = append(differences, d)
		return false
	})
	return differences
}

func isObjectOrNil(value any) bool {
	_, isObject := value.(map[string]any)
	return isObject || value == nil
}

func lengthOf(value any) int {
	list, _ := value.([]any)
	return len(list)
}

// Mask hides the values of a Secret's fields. Argo CD masks data already, and this does not rely on that.
func Mask(object Object, fields []Field) []Field {
	if !object.IsSecret() {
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
