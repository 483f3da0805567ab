// Command fields writes the table of Argo CD's fields that internal/manifest/document embeds. It reads the
// Go types rather than the CRDs, because only they tell whether an empty value has a meaning.
package main

import (
	"encoding/json"
	"log"
	"os"
	"reflect"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

// table maps a struct's name to its JSON keys, and each key to a type in Go's notation.
type table map[string]map[string]string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: fields OUTPUT")
	}
	types := table{}
	types.describe(reflect.TypeFor[v1alpha1.ApplicationSetSpec]())
	text, err := json.MarshalIndent(types, "", "  ")
	if err == nil {
		err = os.WriteFile(os.Args[1], append(text, '\n'), 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (t table) describe(goType reflect.Type) string {
	if reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return "any"
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return "*" + t.describe(goType.Elem())
	case reflect.Slice:
		return "[]" + t.describe(goType.Elem())
	case reflect.Map:
		return "map[string]" + t.describe(goType.Elem())
	case reflect.Struct:
		t.addStruct(goType)
		return goType.Name()
	case reflect.String, reflect.Bool:
		return goType.Kind().String()
	default:
		return "int"
	}
}

func (t table) addStruct(goType reflect.Type) {
	if t[goType.Name()] != nil {
		return
	}
	fields := map[string]string{}
	t[goType.Name()] = fields
	t.addFields(fields, goType)
}

func (t table) addFields(fields map[string]string, goType reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	for field := range goType.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" && field.Anonymous {
			t.addFields(fields, field.Type)
		} else if key != "" && key != "-" {
			fields[key] = t.describe(field.Type)
		}
	}
}
