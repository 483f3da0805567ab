package bundle_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
)

func run(targets, rules string) (*bundle.Result, yamlfile.Problems) {
	return bundle.Compile([]yamlfile.Input{{Name: "in", Data: []byte(targets)}, {Name: "rules", Data: []byte(rules)}}, compile.Options{})
}

func example(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../examples/compile/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// asKubectlReads decodes a stream with Kubernetes' own reader.
func asKubectlReads(t *testing.T, text string) []document.Document {
	t.Helper()
	var documents []document.Document
	for decoder := k8syaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var object document.Document
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			t.Fatal(err)
		} else if object != nil {
			documents = append(documents, object)
		}
	}
}

func TestFilesAsPeopleSaveThemCompileAlike(t *testing.T) {
	web, rules := example(t, "web.yaml"), example(t, "rules.yaml")
	want, problems := run(web, rules)
	if problems != nil {
		t.Fatal(problems)
	}
	both := rules + "---\n" + web
	objects := asKubectlReads(t, both)
	list := document.Document{"apiVersion": "v1", "kind": "List"}
	list.Set(objects, "items")
	export := objects[len(objects)-1].Clone()
	export.Set([]any{map[string]any{"type": "ErrorOccurred"}}, "status", "conditions")
	export.Set("41", "metadata", "resourceVersion")
	export.Set("{}", "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	crlf := strings.ReplaceAll(both, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{
		"CRLF and BOM":    "\ufeff" + crlf,
		"UTF-16":          utf16,
		"comments":        strings.ReplaceAll(both, "\n", " # note\n# more\n"),
		"empty documents": "---\n" + strings.ReplaceAll(both, "---\n", "---\n---\n") + "---\n",
		"anchors":         strings.NewReplacer("name: web-", "name: &name web-", "namespace: web-{{.env}}", "<<: {namespace: *name}").Replace(both),
		"List":            list.YAML(),
		"JSON":            string(list.JSON()),
		"kubectl get":     export.YAML() + "---\n" + rules,
	} {
		if got, problems := run(text, ""); problems != nil || got.YAML() != want.YAML() {
			t.Errorf("%s gives %v and %v", name, got, problems)
		}
	}
}

func TestProblemsPointAtTheirFileAndLine(t *testing.T) {
	for _, test := range [][3]string{
		{"  goTemplate: true", "  goTemplat: true", `in:7: Error: spec.goTemplat: Misspelt field`},
		{"      project: default", "      project: default\n      project: other", "in:20: Error: Duplicate key"},
		{"kind: ApplicationSet", "kind: AplicationSet", `in:2: Error: kind: Wrong kind`},
		{"kind: ApplicationSet", "kind: AppSet", `in:2: Error: kind: Wrong kind`},
		{"kind: ApplicationSet", "Kind: ApplicationSet", `in:2: Error: Kind: Missing kind. Did you mean "kind"?`},
		{"argoproj.io/v1alpha1", "argoproject.io/v1alpha1", "in:1: Error: apiVersion: Wrong apiVersion"},
		{"        kustomize: {}\n", "", "in:20: Error: spec.template.spec.source: Source cannot be ordered"},
		{"maxUpdate: 25%", "max_update: 25%", `rules:14: Error: spec.waves[1].max_update: Unknown field`},
		{"timeout: 10m", "timeout: ten", "rules:39: Error: spec.timeout: Invalid duration"},
		{"applicationSet: db", "applicationSet: web", "rules:17: Error: Dependency cycle"},
	} {
		edit := strings.NewReplacer(test[0], test[1]).Replace
		if result, problems := run(edit(example(t, "web.yaml")), edit(example(t, "rules.yaml"))); result != nil || len(problems) != 1 || !strings.HasPrefix(problems[0].String(), test[2]) {
			t.Errorf("got  %v\nwant %s", problems, test[2])
		}
	}
}

func TestACycleAcrossTargetsGivesItsPath(t *testing.T) {
	application := func(name, requires string) string {
		return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {project: a}, metadata: {name: " + name +
			", annotations: {argosync.io/depends-on: " + requires + "}}}\n"
	}
	_, problems := run(application("a", "b")+application("b", "c")+application("c", "a"), "")
	if want := "Application a -> Application b -> Application c -> Application a"; len(problems) != 1 || !strings.Contains(problems[0].Detail, want) {
		t.Errorf("got %v, want %s", problems, want)
	}
}

// FuzzCompile checks that any input gives either an error, or output that compiles to itself.
func FuzzCompile(f *testing.F) {
	f.Add(example(f, "web.yaml"), example(f, "rules.yaml"))
	for _, name := range []string{"addons", "previews"} {
		data, err := os.ReadFile("testdata/sets/" + name + ".yaml")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data), fleetRules)
	}
	f.Fuzz(func(t *testing.T, targets, rules string) {
		result, problems := run(targets, rules)
		if (result == nil) != problems.HasError() {
			t.Fatalf("got %v with %v", result, problems)
		}
		// Bytes that are no text have no place in an object.
		if result == nil || strings.Contains(targets+rules, "binary") {
			return
		}
		again, problems := run(result.YAML(), "")
		if again == nil {
			t.Fatalf("the output is refused: %v", problems)
		}
		if diff := cmp.Diff(result.YAML(), again.YAML()); diff != "" {
			t.Error(diff)
		}
	})
}
