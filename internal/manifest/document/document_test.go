package document_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func parse(t *testing.T, text string) document.Document {
	t.Helper()
	parsed, problems := document.Parse(text)
	if problems != nil {
		t.Fatal(problems)
	}
	return parsed
}

func application(spec string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {" + spec + "}}"
}

func set(spec string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: web}, spec: {" + spec + "}}"
}

// awkward has strings that YAML would read as something else unless they are written with care.
var awkward = []string{
	"", "a", "y", "no", "On", "null", "~", "<<", "=", "010", "0o17", "0x1F", "1_000", "1e3", "1.10", "1:30", ".inf", "2024-01-02", "a10", "a9", "a09",
	"{{.env}}", "a: b", "- a", "# a", "*a", "&a", "!a", "%YAML 1.2", "---", "a\n---\nb\n", " a\n", "a \n\n", "\ta\n", "\n", "a\r\nb", "\ufeffa", "a\n\ufeffb",
	"a\u2028b", "a\u0085b", "\x00", "é😀", strings.Repeat("long  words ", 20),
}

func randomValue(r *rand.Rand, depth int) any {
	switch kind := r.IntN(4); {
	case depth > 0 && kind == 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	case depth > 0 && kind < 3:
		object := map[string]any{}
		for range r.IntN(4) {
			object[seeded.Pick(r, awkward...)] = randomValue(r, depth-1)
		}
		return object
	case r.IntN(3) == 0:
		return seeded.Pick[any](r, nil, true, int64(0), int64(-9007199254740993), 1.5, 1e21)
	}
	return seeded.Pick(r, awkward...)
}

func TestAnyDocumentSurvivesYAMLAndJSON(t *testing.T) {
	seeded.Run(t, 2000, func(r *rand.Rand) {
		d := document.Document{"spec": randomValue(r, 3)}
		for _, text := range []string{d.YAML(), string(d.JSON())} {
			if got := parse(t, text); !document.Equal(got, d) || got.YAML() != d.YAML() {
				t.Fatalf("%s comes back from %q as %s", d.JSON(), text, got.JSON())
			}
		}
		// This is how kubectl and Argo CD read it.
		data, err := yaml.YAMLToJSON([]byte(d.YAML()))
		if got, _ := document.FromJSON(data); err != nil || !document.Equal(got, d) {
			t.Fatalf("kubectl reads %s as %s (%v)", d.JSON(), data, err)
		}
	})
}

func TestParseDropsWhatAServerAdds(t *testing.T) {
	export := `{kind: List, items: [{kind: Application, spec: {project: a}, status: {sync: {}}, operation: {sync: {}}, metadata: {name: web, uid: u, resourceVersion: "1",
  generation: 2, creationTimestamp: 2024-01-02T00:00:00Z, managedFields: [{}], finalizers: [f], annotations: {kubectl.kubernetes.io/last-applied-configuration: x}}}]}`
	if got, want := string(parse(t, export).JSON()), `{"kind":"Application","metadata":{"finalizers":["f"],"name":"web"},"spec":{"project":"a"}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCheck(t *testing.T) {
	const template = "template: {spec: {project: a}}"
	for text, want := range map[string]string{
		application("source: {helm: {valuesObject: {anything: [null, 1]}}}, syncPolicy: {retry: {refresh: true}, automated: null}"): "",
		set("generators: [{matrix: {generators: [{merge: {x: 1}}]}}], strategy: {deletionOrder: Reverse}, " + template):             "",

		"kind: Deployment": `Error: kind: Wrong kind. The manifest's kind is "Deployment". Use one of`,
		strings.Replace(application(""), "v1alpha1", "v1", 1): "Error: apiVersion: Wrong apiVersion",
		strings.Replace(application(""), "web", "Web", 1):     "Error: metadata.name: Invalid name",

		set("generators: []"):                                    "Error: spec.template.spec: Missing Application spec",
		set(template):                                            "Error: spec.generators: Missing generators",
		set("generators: [null], " + template):                   "Error: spec.generators[0]: Empty list item",
		application("source: {repoUrl: r}"):                      `Error: spec.source.repoUrl: Misspelt field. Argo CD has no field spec.source.repoUrl, and would drop it. Did you mean "repoURL"?`,
		application("source: {automated: {}}"):                   "Warning: spec.source.automated: Unknown field",
		application("source: {targetRevision: 1.10}"):            "Error: spec.source.targetRevision: Wrong type. Argo CD expects a string, and this is a number. Put it in quotes.",
		application("source: {helm: {values: {a: b}}}"):          "Error: spec.source.helm.values: Wrong type. Argo CD expects a string, and this is an object. Put it in quotes, or after a |",
		application("sources: {}"):                               "Error: spec.sources: Wrong type. Argo CD expects a list",
		application("syncPolicy: {automated: {prune: '{{p}}'}}"): "Error: spec.syncPolicy.automated.prune: Wrong type. Argo CD expects true or false, and this is a string. Write true or false without quotes",
	} {
		problems := parse(t, text).Check(document.KindApplicationSet, document.KindApplication)
		if len(problems) != min(len(want), 1) || want != "" && !strings.HasPrefix(problems[0].String(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", text, problems, want)
		}
	}
}

func TestEditsShareNoStorageWithTheirInput(t *testing.T) {
	value := map[string]any{"a": []any{"b"}}
	d := document.Document{}
	d.Set(value, "x", "y")
	clone := d.Clone()
	d.AppendAll([]any{"b", "c", "c", 1}, "x", "y", "a")
	d.Delete("no", "such", "key")
	if got, want := fmt.Sprint(value, clone, d), "map[a:[b]] map[x:map[y:map[a:[b]]]] map[x:map[y:map[a:[b c 1]]]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTargetsAreReadAsArgoCDReadsThem(t *testing.T) {
	d := parse(t, set("strategy: {type: AllAtOnce, rollingSync: {steps: [{}]}}, "+
		"template: {spec: {source: {path: a}, sources: [{path: b}], syncPolicy: {automated: {enabled: false, prune: true}}}}"))
	if got := fmt.Sprint(d.Steps(), d.Sources(), d.AutoSync() == nil); got != "[] [map[path:b]] true" {
		t.Errorf("got %s", got)
	}
}
