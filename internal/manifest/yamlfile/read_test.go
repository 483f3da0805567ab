package yamlfile_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func read(text string) ([]any, yamlfile.Problems) {
	file, problems := yamlfile.Read(yamlfile.Input{Name: "in", Data: []byte(text)})
	if file == nil {
		return nil, problems
	}
	objects, problems := file.Objects()
	var values []any
	for _, object := range objects {
		value, found := object.Plain()
		values, problems = append(values, value), append(problems, found...)
	}
	return values, problems
}

func asJSON(t *testing.T, text string) string {
	t.Helper()
	values, problems := read(text)
	encoded, err := json.Marshal(values)
	if problems != nil || err != nil {
		t.Fatalf("%v %v", problems, err)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "kind: A\ndata:\n  a: é/😀\n  b: |\n    x\n---\nkind: B\n"
	const a = `{"kind": "A", "data": {"a": "\u00e9\/\ud83d\ude00", "b": "x\n"}}`
	encode := func(e encoding.Encoding) string {
		text, _ := e.NewEncoder().String(clean)
		return text
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"joined BOMs":     "\ufeff" + strings.Replace(clean, "---\n", "---\n\ufeff", 1),
		"UTF-16LE":        encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":        encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16, no mark": encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-32":          encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"empty documents": "# top\n---\n--- # none\n" + clean + "...\n---\n# end",
		"directive":       "# top\n%YAML 1.2\n---\n" + clean,
		"merge keys":      "kind: A\ndata:\n  a: &e é/😀\n  <<: [{a: lost, b: \"x\\n\"}, {b: *e}]\n---\nkind: B",
		"List":            "kind: List\nitems:\n- {kind: A, data: {a: é/😀, b: \"x\\n\"}}\n- {kind: BList, items: [{kind: B}]}\n- {kind: List, items: }",
		"JSON stream":     a + "\n{\n\t\"kind\": \"B\"\n}",
		"JSON List":       `{"kind": "List", "items": [` + a + `, {"kind": "B"}]}`,
		"JSON in YAML":    "---\n" + a + "\n---\nkind: B",
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := asJSON(t, text), `[{"data":{"a":"é/😀","b":"x\n"},"kind":"A"},{"kind":"B"}]`; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestScalarsMeanWhatTheyDoToKubectl(t *testing.T) {
	for _, scalar := range strings.Fields(`yes "yes" Off n ~ null 0644 0o17 0x1F 089 1_000 1e3 1.10 2.0 -0 9007199254740993 2024-01-02 1:30 TRUE tRUE 1.2.3 =`) {
		want, err := yaml.YAMLToJSON([]byte("- k: " + scalar))
		if got := asJSON(t, "k: "+scalar); err != nil || got != string(want) {
			t.Errorf("%s gives %s, want %s (%v)", scalar, got, want, err)
		}
	}
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for _, test := range []struct{ text, want string }{
		{"a: 1\n---\nb: 1\nc: 2\nb: 3", `in:5: Error: Duplicate key. The key "b" is already set on line 3.`},
		{"{\"a\": 1,\n \"a\": 2}", `in:2: Error: Duplicate key. The key "a" is already set on line 1.`},
		{"a: 1\n---\nb:\n\tc: 1", "in:4: Error: Invalid YAML. The text cannot be read: found character that cannot start any token. Indent with spaces"},
		{"a: 1\nb: {{name}}", "in:2: Error: Unquoted template"},
		{"a: 1\nb: caf\xe9", "in:2: Error: Unreadable text. The byte 0xE9"},
		{"```yaml\na: 1\n```", "in:1: Error: Invalid YAML. The text cannot be read: found character that cannot start any token. Remove the ``` lines"},
		{"a:\u00a01\nb: 2", "in:1: Error: Invalid YAML. The text cannot be read: mapping values are not allowed in this context. A no-break space"},
		{"a: .inf", "in:1: Error: Invalid value"},
		{"a: 1\nb: 2\nc: *gone", "in:3: Error: Invalid YAML. The text cannot be read: an alias has no anchor. Define"},
		{"<<: text", "in:1: Error: Invalid merge"},
		{"a: 1\n---\n- b", "in:3: Error: Not an object"},
		{"a: &a [*a]", "in:1: Error: Nesting is too deep"},
		{"a: &a {<<: *a}", "in:1: Error: Nesting is too deep"},
		{strings.Repeat(`{"a":`, 300) + "1" + strings.Repeat("}", 300), "in:1: Error: Nesting is too deep"},
		{strings.Repeat("[", 20000), "in:1: Error: Nesting is too deep"},
		{laughs, "in:6: Error: Aliases expand too far"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 17) + "]", "in:2: Error: Aliases expand too far"},
		{strings.Repeat("#", yamlfile.MaxSize+1), "in:1: Error: Input is too large. The limit is 32 MiB"},
	} {
		if _, problems := read(test.text); len(problems) != 1 || !strings.HasPrefix(problems[0].String(), test.want) {
			t.Errorf("%.40q gives %v, want %s", test.text, problems, test.want)
		}
	}
}

func TestLocateFindsTheDeepestPartOfAPath(t *testing.T) {
	file, _ := yamlfile.Read(yamlfile.Input{Data: []byte("# 1\n---\nbase: &b\n  x: 1\nspec:\n  list:\n  - a\n  - <<: *b\n    y: 2\n")})
	second := problem.At("spec", "list").Index(1)
	for want, at := range map[int]problem.Path{3: nil, 4: second.Key("x"), 6: problem.At("spec", "list").Index(5), 8: second.Key("gone", "y"), 9: second.Key("y")} {
		if got := file.Documents()[0].Locate(problem.Problem{Path: at}).Line; got != want {
			t.Errorf("%s is on line %d, want %d", at, got, want)
		}
	}
}
