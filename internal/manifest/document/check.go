package document

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Check reports why the document is not a well-formed object of one of the kinds. A field that
// resembles a known one is a misspelling; any other unknown field may be newer than this release.
func (d Document) Check(kinds ...string) problem.List {
	var problems problem.List
	if !slices.Contains(kinds, d.Kind()) {
		problems.Errorf(problem.At("kind"), "Wrong kind", "The manifest's kind is %q. %s", d.Kind(), problem.Suggest(d.Kind(), kinds))
		return problems
	}
	if version := d.Text("apiVersion"); version != APIVersion {
		problems.Errorf(problem.At("apiVersion"), "Wrong apiVersion", "The manifest's apiVersion is %q. Write %q.", version, APIVersion)
	}
	checkValue(&problems, nil, map[string]any(d), fieldType(d.Kind()))
	if problems.HasError() {
		return problems
	}
	if len(validation.IsDNS1123Subdomain(d.Name())) > 0 {
		problems.Errorf(problem.At("metadata", "name"), "Invalid name",
			"%q cannot name a Kubernetes object. Set metadata.name to lower-case letters, digits, '-' and '.'.", d.Name())
	}
	if d.Template().Object("spec") == nil {
		problems.Errorf(d.TemplatePath().Key("spec"), "Missing Application spec", "Add the project, source and destination there.")
	}
	if d.IsSet() && d.Get("spec", "generators") == nil {
		problems.Errorf(problem.At("spec", "generators"), "Missing generators", "An ApplicationSet needs a list of generators. Add one.")
	}
	return problems
}

func checkValue(problems *problem.List, at problem.Path, value any, want fieldType) {
	if value == nil || want.base() == "any" {
		return
	}
	if expected := want.description(); expected != problem.TypeOf(value) {
		fix := "Write " + expected + " here."
		if want.base() == "string" {
			fix = "Put it in quotes."
			if _, isObject := value.(map[string]any); isObject {
				fix = "Put it in quotes, or after a | if it has several lines."
			}
		} else if _, isText := value.(string); isText && want.base() == "bool" {
			fix = "Write true or false without quotes; to template it, use spec.templatePatch."
		}
		problems.Errorf(at, "Wrong type", "Argo CD expects %s, and this is %s. %s", expected, problem.TypeOf(value), fix)
		return
	}
	if element, isList := want.listOf(); isList {
		for i, item := range as[[]any](value) {
			if item == nil {
				problems.Errorf(at.Index(i), "Empty list item", "This item has no value. Fill it in or remove its dash.")
			}
			checkValue(problems, at.Index(i), item, element)
		}
	}
	for key, item := range as[map[string]any](value) {
		if element, isMap := want.mapOf(); isMap {
			checkValue(problems, at.Key(key), item, element)
		} else if field, known := want.fields()[key]; known {
			checkValue(problems, at.Key(key), item, field)
		} else {
			reportUnknown(problems, at, key, want)
		}
	}
}

func reportUnknown(problems *problem.List, parent problem.Path, key string, within fieldType) {
	at := parent.Key(key)
	if closest, ok := problem.Closest(key, slices.Collect(maps.Keys(within.fields()))); ok {
		problems.Errorf(at, "Misspelt field", "Argo CD has no field %s, and would drop it. Did you mean %q?", at, closest)
		return
	}
	problems.Warnf(at, "Unknown field",
		"Argo CD %s has no field %s. It is kept, and apply refuses a server that would drop it. Check its name and indentation.", NewestKnownArgoCD, at)
}

func (t fieldType) description() string {
	if _, isList := t.listOf(); isList {
		return problem.TypeOf([]any{})
	}
	switch t.base() {
	case "string":
		return problem.TypeOf("")
	case "bool":
		return problem.TypeOf(true)
	case "int":
		return problem.TypeOf(0)
	}
	return problem.TypeOf(map[string]any{})
}
