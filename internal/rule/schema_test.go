package rule_test

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const schemaPath = "../../schema/rules.json"

func TestSchemaHasTheFieldsOfTheModel(t *testing.T) {
	data, err := os.ReadFile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	root, err := document.FromJSON(data)
	if err != nil {
		t.Fatal(err)
	}
	s := schemaWalk{t, root}
	s.compare("kind", reflect.TypeFor[rule.Kind](), root.Object("properties", "kind"))
	for _, kind := range rule.Kinds {
		s.compare(string(kind), reflect.TypeOf(rule.New(kind)), root.Object("definitions", string(kind)))
	}
}

type schemaWalk struct {
	*testing.T
	root document.Document
}

var enumerations = map[reflect.Type]any{
	reflect.TypeFor[rule.Kind]():      rule.Kinds,
	reflect.TypeFor[rule.Change]():    rule.ChangeNames,
	reflect.TypeFor[rule.Action]():    rule.Actions,
	reflect.TypeFor[rule.Sync]():      []rule.Sync{rule.SyncAutomatic, rule.SyncManual},
	reflect.TypeFor[rule.OnMixed]():   []rule.OnMixed{rule.MixedHold, rule.MixedSplit},
	reflect.TypeFor[rule.OnFailure](): []rule.OnFailure{rule.FailureHalt, rule.FailureRollback},
	reflect.TypeFor[rule.OnNewer]():   []rule.OnNewer{rule.NewerRestart, rule.NewerFinish},
	reflect.TypeFor[rule.DriftMode](): []rule.DriftMode{rule.DriftCorrect, rule.DriftWarn},
	reflect.TypeFor[rule.Operator]():  []rule.Operator{rule.In, rule.NotIn, rule.Exists, rule.DoesNotExist},
	reflect.TypeFor[rule.Health]():    []rule.Health{rule.Progressing, rule.Degraded, rule.Suspended, rule.Missing, rule.HealthUnknown},
}

var jsonTypes = map[reflect.Kind]string{
	reflect.Struct: "object", reflect.Map: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer",
	reflect.Float64: "number",
}

func (s schemaWalk) compare(at string, model reflect.Type, schema document.Document) {
	if all := schema.Objects("allOf"); len(all) > 0 {
		schema = all[0]
	}
	if name, found := strings.CutPrefix(schema.Text("$ref"), "#/definitions/"); found {
		schema = s.root.Object("definitions", name)
	}
	if model.Kind() == reflect.Pointer {
		model = model.Elem()
	}
	if values, found := enumerations[model]; found && !document.Equal(values, schema["enum"]) {
		s.Errorf("%s allows %v, and the model %v", at, schema["enum"], values)
	}
	if want := jsonTypes[model.Kind()]; schema["enum"] == nil && !slices.Contains(append(schema.Texts("type"), schema.Text("type")), want) {
		s.Errorf("%s has the type %v, and the model %s", at, schema["type"], want)
	}
	switch model.Kind() {
	case reflect.Slice:
		s.compare(at+"[]", model.Elem(), schema.Object("items"))
	case reflect.Map:
		s.compare(at+".*", model.Elem(), schema.Object("additionalProperties"))
	case reflect.Struct:
		s.compareFields(at, model, schema)
	}
}

func (s schemaWalk) compareFields(at string, model reflect.Type, schema document.Document) {
	unmatched := maps.Clone(schema.Object("properties"))
	for _, field := range reflect.VisibleFields(model) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if isRuleName := key == "name" && !strings.Contains(at, "."); key != "" && !isRuleName {
			s.compare(at+"."+key, field.Type, schema.Object("properties", key))
			delete(unmatched, key)
		}
	}
	if len(unmatched) > 0 || schema["additionalProperties"] != false {
		s.Errorf("%s allows fields that the model lacks: %v", at, unmatched)
	}
}

func TestSchemaAcceptsValidRulesAndRefusesMalformedOnes(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	// What a rule means is beyond a schema, and these are matters of form.
	ofForm := []string{
		"Unknown field", "Wrong type", "Invalid value", "Invalid maxUpdate", "Null element", "Missing changes", "Missing requirement", "Missing timeout",
		"Invalid maxFailures", "Nothing to check", "Two kinds of check", "Missing limit", "Invalid time",
	}
	for kind, cases := range specs {
		for spec, want := range cases {
			var value any
			if err := yaml.Unmarshal([]byte(written(kind, spec)), &value); err != nil {
				t.Fatal(err)
			}
			switch err := schema.Validate(value); {
			case err != nil && !strings.HasPrefix(want, "Error"):
				t.Errorf("the schema refuses %s: %v", spec, err)
			case err == nil && slices.ContainsFunc(ofForm, func(summary string) bool { return strings.Contains(want, summary) }):
				t.Errorf("the schema accepts %s", spec)
			}
		}
	}
}
