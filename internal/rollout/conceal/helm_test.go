package conceal_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line is read later, and wins.
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// Each of these is a pipeline of Helm's. $v is the inline value, and $s is each scalar in it as text.
var (
	ofValue = []string{
		`$v | toString`, `$v | toJson`, `$v | toYaml`, `$v | toPrettyJson`, `$v | quote`, `$v | toJson | b64enc`, `$v | toYaml | sha256sum`, `printf "%#v" $v`,
	}
	ofScalar = []string{
		`$s`, `$s | b64enc`, `$s | b64enc | b64enc`, `$s | b32enc`, `$s | b32enc | lower | replace "=" ""`, `$s | urlquery`, `$s | js`, `$s | html`,
		`$s | upper`, `$s | title`, `$s | swapcase`, `$s | squote`, `$s | kebabcase`, `$s | sha256sum`, `$s | sha1sum | trunc 8`,
		`$s | trunc 5`, `$s | trunc -5`, `$s | replace "a" "4" | replace "-" "_"`, `$s | repeat 2`, `printf "%x" $s`, `printf "% x" $s`,
		`printf "db://u:%s@db" $s`, `printf "admin:%s" $s | b64enc`, `$s | splitList "" | join "-"`,
		// A value of three digits would only become another small number, which is shown.
		`ternary ($s | splitList "" | reverse | join "") $s (gt (len $s) 4)`,
	}
)

// chartOf puts each encoding into a value, a key, a name, a label, an argument and an image. The object "all" lists them for the test.
func chartOf(failing string) map[string]string {
	var list strings.Builder
	for _, pipeline := range ofValue {
		fmt.Fprintf(&list, "{{ $all = append $all (%s) }}", pipeline)
	}
	list.WriteString(`{{ $items := list $v }}{{ if kindIs "slice" $v }}{{ $items = $v }}{{ else if kindIs "map" $v }}{{ $items = values $v }}{{ end }}`)
	list.WriteString("{{ range $items }}{{ $s := toString . }}")
	for _, pipeline := range ofScalar {
		fmt.Fprintf(&list, "{{ $all = append $all (%s) }}", pipeline)
	}
	return map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.1.0}",
		"templates/all.yaml": `{{ $v := .Values.secret }}{{ $all := list }}` + list.String() + `{{ end }}
{{ if .Values.fails }}{{ $s := toString $v }}{{ fail (printf "the value %s is too short" (` + failing + `)) }}{{ end }}
{"kind": "List", "metadata": {"name": "all"}, "encodings": {{ toJson $all }} }
---
{"kind": "ConfigMap", "metadata": {"name": "web-dev"}, "spec": {"replicas": {{ toJson $v }}, "version": "{{ .Chart.Version }}"} }
{{ range $i, $e := $all }}
---
{"kind": "ConfigMap", "metadata": {"name": {{ printf "web-dev-%s" $e | toJson }}, "namespace": {{ toJson $e }} } }
---
{"kind": "Deployment", "metadata": {"name": "web-dev-{{ repeat (int (add1 $i)) "x" }}", "labels": {"app": {{ toJson $e }}, {{ toJson $e }}: "web"} },
 "spec": { {{ toJson $e }}: "web", "containers": [{"image": {{ printf "app:%s" $e | toJson }}, "args": [{{ toJson $e }}, {{ printf "--key=%s" $e | toJson }}]}]} }
{{ end }}`,
	}
}

// inline is a value, and the field of a source that has it.
type inline struct {
	Value any
	Field string
}

func (in inline) helm() map[string]any {
	values := map[string]any{"secret": in.Value}
	switch in.Field {
	case "values":
		text, _ := yaml.Marshal(values)
		return map[string]any{"values": string(text)}
	case "valuesObject":
		return map[string]any{"valuesObject": values}
	}
	var parameters []any
	set := func(name string, value any) {
		parameters = append(parameters, map[string]any{"name": name, "value": fmt.Sprint(value)})
	}
	switch value := in.Value.(type) {
	case []any:
		for i, item := range value {
			set(fmt.Sprintf("secret[%d]", i), item)
		}
	case map[string]any:
		for key, item := range value {
			set("secret."+key, item)
		}
	default:
		set("secret", value)
	}
	return map[string]any{"parameters": parameters}
}

func asAny[T any](g *rapid.Generator[T]) *rapid.Generator[any] { return g.AsAny() }

var (
	scalars = rapid.OneOf(
		asAny(rapid.StringMatching(`[A-Za-z0-9][A-Za-z0-9!#%&()*+./:;<>?@^_|~ "'-]{6,30}[A-Za-z0-9]`)),
		asAny(rapid.StringMatching(`[a-z0-9]{6,20}`)),
		asAny(rapid.StringMatching(`[A-Za-z]{2,3}`)),
		asAny(rapid.StringMatching(`[a-z][äöüßπж密]{4,8}`)),
		asAny(rapid.SampledFrom([]string{"admin", "password", "correct-green-window-table", "open the gate", "MySecretKey", "10.20.30.40"})),
		asAny(rapid.Int64Range(10, 9999)),
		asAny(rapid.Int64Range(10_000, 999_999_999_999_999)),
		asAny(rapid.SampledFrom([]float64{3.14159, 27.5})),
		asAny(rapid.Bool()),
	)
	inlines = rapid.Custom(func(t *rapid.T) inline {
		value := rapid.OneOf(scalars, scalars, asAny(rapid.SliceOfN(scalars, 1, 2)), asAny(rapid.MapOfN(rapid.StringMatching(`[g-z]{8}`), scalars, 1, 2)))
		return inline{value.Draw(t, "value"), rapid.SampledFrom([]string{"values", "valuesObject", "parameters"}).Draw(t, "field")}
	})
)

// helm runs the Helm of the sandbox's Argo CD release, as its repo-server would.
type helm struct{ program, folder string }

func (h helm) template(t rapid.TB, chart map[string]string, settings document.Document, more ...string) (string, error) {
	values := settings.Text("values")
	if object := settings.Object("valuesObject"); object != nil {
		values = string(object.JSON())
	}
	chart["inline.yaml"] = values
	for name, content := range chart {
		file := filepath.Join(h.folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	args := append([]string{"template", "web-dev", ".", "--values", "inline.yaml"}, more...)
	for _, parameter := range settings.Objects("parameters") {
		args = append(args, "--set", parameter.Text("name")+"="+parameter.Text("value"))
	}
	var stderr strings.Builder
	command := exec.Command(h.program, args...)
	command.Dir, command.Env, command.Stderr = h.folder, []string{"HOME=" + h.folder}, &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("`helm %s` failed %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), nil
}

// outputs returns the encodings of a value, and what argosync says of a chart that has them, by where it says it.
func (h helm) outputs(t rapid.TB, in inline, failing string) (encodings []string, said map[string]string) {
	text, err := h.template(t, chartOf(failing), in.helm())
	if err != nil {
		t.Fatal(err)
	}
	_, failure := h.template(t, chartOf(failing), in.helm(), "--set", "fails=true")
	if failure == nil {
		t.Fatal("the chart does not fail")
	}
	var before, after manifest.Render
	for part := range strings.SplitSeq(text, "\n---\n") {
		_, rest, _ := strings.Cut(part, `{"kind"`)
		object, err := document.FromJSON([]byte(`{"kind"` + rest))
		switch {
		case err != nil:
			t.Fatalf("%v in %s", err, part)
		case object.Kind() == "List":
			encodings = slices.Compact(slices.Sorted(slices.Values(object.Texts("encodings"))))
		case object.Namespace() != "":
			after = append(after, object)
		default:
			bare := document.Document{"kind": object.Kind(), "metadata": map[string]any{"name": object.Name()}}
			before, after = append(before, bare), append(after, object)
		}
	}

	said = reports(t, in.helm(), encodings, failure.Error())
	guards := []rule.ChangeGuard{{Meta: rule.Meta{Name: "data"}, Hold: []rule.GuardedObjects{{ObjectPattern: rule.ObjectPattern{Kind: "ConfigMap"}}}}}
	comparison := diff.Comparison{Limit: 1, Policy: &policy.Policy{Guards: guards}, Cluster: emptyCluster, Render: func(_ context.Context, _ document.Document, _, to []string) (_, _ manifest.Render, _ error) {
		switch to[0] {
		case "1.1.0":
			return before, after, nil
		case "0.9.0":
			return after, before, nil
		}
		return nil, nil, failure
	}}
	for _, version := range []string{"1.1.0", "0.9.0", "2.0.0"} {
		differences := comparison.Of(context.Background(), []diff.Move{{Application: application(in.helm()), From: []string{"1.0.0"}, To: []string{version}}})
		// A plan and both other formats of diff are these lines.
		said["the difference"] += strings.Join(diff.Text(differences, 10_000), "\n") + "\n"
		said["the difference as JSON"] += asText(t, differences)
	}
	return encodings, said
}

func emptyCluster(context.Context, string, string) (guard.Cluster, error) {
	return guard.Cluster{Resources: slices.Values([]manifest.Resource{})}, nil
}

// asText has each key and value of the JSON form, with no escapes.
func asText(t rapid.TB, value any) string {
	var plain any
	text, err := json.Marshal(value)
	if err = errors.Join(err, json.Unmarshal(text, &plain)); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintln(plain)
}

// tracesOf lists what would give an encoding away: any six characters of it, or a shorter one as a word.
func tracesOf(encoding string) []string {
	const length = 6
	runes := []rune(strings.TrimSpace(encoding))
	if len(runes) < length {
		return []string{" " + asWords(encoding) + " "}
	}
	var traces []string
	for i := range len(runes) - length + 1 {
		if trace := asWords(string(runes[i : i+length])); len(strings.ReplaceAll(trace, " ", "")) >= length-2 {
			traces = append(traces, trace)
		}
	}
	return traces
}

// asWords puts a space in the place of all punctuation, and leaves out the lines that come again.
func asWords(text string) string {
	lines := slices.Compact(slices.Sorted(strings.Lines(text)))
	return strings.Join(strings.FieldsFunc(strings.Join(lines, " "), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

func TestNoEncodingOfAnInlineValueIsShown(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the sandbox's Helm, which -short leaves out")
	}
	set, err := programs.Prepare(t.Context(), sandbox.Options{}.Release(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	h := helm{set.Paths["helm"], t.TempDir()}

	// What is said of other values too is no trace of this one.
	usual := map[string]string{}
	for _, value := range []any{"QZ7XJ9WVK2", []any{"QZ7XJ9WVK2", int64(9876543210)}, map[string]any{"qzxj": "QZ7XJ9WVK2"}} {
		_, said := h.outputs(t, inline{value, "values"}, "$s")
		for place, text := range said {
			usual[place] += " " + asWords(text) + " "
		}
		for place, parts := range map[string][]string{
			"the difference": {`/spec/version: (absent) -> "1.1.0"`, "/metadata/labels/app", `guard "data" holds it`, "is too short"},
			"the status":     {"is too short", "Invalid value", "is Degraded", "/data/"},
			"an Event":       {"SyncFailed", "Unhealthy", "DriftDetected"},
			"the history":    {"Invalid value"},
			"a notification": {"has drifted", "Invalid value"},
		} {
			for _, part := range parts {
				if !strings.Contains(said[place], part) {
					t.Fatalf("%s lacks %q:\n%.3000s", place, part, said[place])
				}
			}
		}
	}

	rapid.Check(t, func(t *rapid.T) {
		encodings, said := h.outputs(t, inlines.Draw(t, "inline"), rapid.SampledFrom(ofScalar).Draw(t, "failing"))
		for place, text := range said {
			text = " " + asWords(text) + " "
			for _, encoding := range encodings {
				for _, trace := range tracesOf(encoding) {
					if at := strings.Index(text, trace); at >= 0 && !strings.Contains(usual[place], trace) {
						t.Fatalf("%s shows %q of %q: %s", place, trace, encoding, text[max(0, at-80):min(len(text), at+80)])
					}
				}
			}
		}
	})
}
