package rule

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// FromAttributes builds and validates a rule from Terraform attributes, given as plain values:
// strings, bools, Go numbers, []any, map[string]any, and nil for what is unset.
// The rule is nil if there is an error.
func FromAttributes(kind Kind, attributes map[string]any) (Rule, problem.List) {
	return build(kind, attributes, decoder{isTerraform: true})
}

// FromObject builds and validates a rule from its decoded JSON or YAML.
// Its problems have the paths and the spelling of that object.
func FromObject(object map[string]any) (Rule, problem.List) {
	var problems problem.List
	envelope := []string{"apiVersion", "kind", "metadata", "spec"}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(envelope, key) {
			problems.Errorf(problem.At(key), "Unknown field", "A rule has no field %q. %s", key, problem.Suggest(key, envelope))
		}
	}
	if version, _ := object["apiVersion"].(string); version != APIVersion {
		problems.Errorf(problem.At("apiVersion"), "Unsupported rule version",
			"The rule has apiVersion %q, and this release reads %q. Correct it, or upgrade argosync.", version, APIVersion)
	}
	spec, isObject := object["spec"].(map[string]any)
	if !isObject {
		problems.Errorf(problem.At("spec"), "Missing spec", "Put the rule's settings in an object under spec.")
	}
	if _, found := spec["name"]; found {
		problems.Errorf(problem.At("spec", "name"), "Misplaced name", "A rule's name belongs in metadata.name. Move it there.")
	}
	metadata, _ := object["metadata"].(map[string]any)
	for key := range metadata {
		if known := []string{"name", "namespace", "labels", "annotations"}; !slices.Contains(known, key) && metadata["name"] == nil {
			problems.Errorf(problem.At("metadata", key), "Unknown field", "A rule's metadata has no field %q. %s", key, problem.Suggest(key, known))
		}
	}
	kind, _ := object["kind"].(string)
	if New(Kind(kind)) == nil {
		problems = append(problems, unknownKind(Kind(kind))...)
	}
	if problems.HasError() {
		return nil, problems.Sorted()
	}
	fields := maps.Clone(spec)
	fields["name"] = metadata["name"]
	r, problems := build(Kind(kind), fields, decoder{})
	for i, p := range problems {
		parent := "spec"
		if p.Path[0].Key == "name" {
			parent = "metadata"
		}
		problems[i].Path = slices.Concat(problem.At(parent), p.Path)
	}
	return r, problems
}

func unknownKind(kind Kind) (problems problem.List) {
	problems.Errorf(problem.At("kind"), "Unknown kind of rule", "There is no rule of kind %q. %s", kind, problem.Suggest(kind, Kinds))
	return problems
}

// Parse reads rule JSON, as Marshal writes it.
func Parse(text string) (Rule, problem.List) {
	var object map[string]any
	if err := k8sjson.Unmarshal([]byte(text), &object); err != nil || object == nil {
		var problems problem.List
		problems.Errorf(nil, "Not a rule",
			"This is not rule JSON. Pass the rule attribute of a rule resource, as in argosync_rollout_class.infra.rule.")
		return nil, problems
	}
	return FromObject(object)
}

// Marshal returns the rule's versioned JSON. Equal rules give equal bytes.
func Marshal(r Rule) string {
	// Rules hold only strings, numbers, lists and maps, which always encode.
	var spec map[string]json.RawMessage
	flat, _ := json.Marshal(r)
	_ = json.Unmarshal(flat, &spec)
	delete(spec, "name")
	text, _ := json.Marshal(map[string]any{
		"apiVersion": APIVersion, "kind": r.Kind(), "metadata": Meta{r.RuleName()}, "spec": spec,
	})
	return string(text)
}

func build(kind Kind, fields map[string]any, d decoder) (Rule, problem.List) {
	r := New(kind)
	if r == nil {
		return nil, unknownKind(kind)
	}
	d.decode(nil, fields, reflect.ValueOf(r).Elem())
	if !d.problems.HasError() {
		// After a misspelt key, validation would only report its echoes.
		for _, p := range Validate(r) {
			if !d.isTerraform {
				p = inYAML(p)
			}
			d.problems = append(d.problems, p)
		}
	}
	if d.problems.HasError() {
		return nil, d.problems.Sorted()
	}
	return r, d.problems.Sorted()
}
