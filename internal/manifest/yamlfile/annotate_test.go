package yamlfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
)

var annotateCases = []struct{ name, text, want string }{
	{"no annotations", "# a\nmetadata:   # b\n    # c\n    name:  x\n", "# a\nmetadata:   # b\n    annotations:\n      w: \"3\"\n    # c\n    name:  x\n"},
	{"others", "metadata:\n  annotations:\n   a: |\n     b\n", "metadata:\n  annotations:\n   w: \"3\"\n   a: |\n     b\n"},
	{"replaced", "metadata: {name: é😀, annotations: {w: '-1'}} # c", "metadata: {name: é😀, annotations: {w: \"3\"}} # c"},
	{"bare, at the end", "metadata:\n  annotations:", "metadata:\n  annotations:\n    w: \"3\""},
	{"null", "metadata:\n  annotations: null\n", "metadata:\n  annotations: {\"w\": \"3\"}\n"},
	{"empty", "metadata:\n  annotations: {}\n", "metadata:\n  annotations: {\"w\": \"3\"}\n"},
	{"CRLF", "---\r\nmetadata:\r\n  name: x\r\n", "---\r\nmetadata:\r\n  annotations:\r\n    w: \"3\"\r\n  name: x\r\n"},
	{"odd line breaks", "a: \"b\u2028c\"\nmetadata:\n  annotations: {w: 1}\n", "a: \"b\u2028c\"\nmetadata:\n  annotations: {w: \"3\"}\n"},
	{"List", "kind: List\nitems:\n- metadata:\n    name: x\n- metadata: {name: z}\n", "kind: List\nitems:\n- metadata:\n    annotations:\n      w: \"3\"\n    name: x\n- metadata: {\"annotations\": {\"w\": \"3\"}, name: z}\n"},
	{"JSON", "{\"metadata\": {\n\t\"name\": \"x\"\n}}{\"metadata\":{\"annotations\":{\"w\":\"0\"}}}", "{\"metadata\": {\n\t\"annotations\": {\"w\": \"3\"},\n\t\"name\": \"x\"\n}}{\"metadata\":{\"annotations\":{\"w\":\"3\"}}}"},
	{"anchor elsewhere", "metadata:\n  labels: &l {a: b}\nspec: *l\n", "metadata:\n  annotations:\n    w: \"3\"\n  labels: &l {a: b}\nspec: *l\n"},
	// A wave on the Pod template would restart the Pods.
	{"shared annotations", "---\nmetadata:\n  annotations: &a\n    k: v # c\npod:\n  <<: *a\n", "---\nmetadata:\n  annotations:\n    k: v # c\n    w: \"3\"\npod:\n  k: v # c\n"},
}

// annotateAll reports false for a text that is not fit to annotate.
func annotateAll(t *testing.T, text string) (string, bool) {
	t.Helper()
	if _, problems := read(text); problems != nil {
		return "", false
	}
	file, _ := yamlfile.Read(yamlfile.Input{Data: []byte(text)})
	objects, _ := file.Objects()
	var annotations []yamlfile.Annotation
	for _, o := range objects {
		if a := o.Get("metadata", "annotations"); !o.Get("metadata").IsObject() || !a.IsNull() && !a.IsObject() {
			return "", false
		}
		annotations = append(annotations, yamlfile.Annotation{Object: o, Value: "3"})
	}
	out, err := file.Annotate("w", annotations)
	if err != nil {
		t.Fatal(err)
	}
	return out, true
}

func TestAnnotateChangesNothingElse(t *testing.T) {
	for _, test := range annotateCases {
		if got, _ := annotateAll(t, test.text); got != test.want {
			t.Errorf("%s:\n%s", test.name, cmp.Diff(test.want, got))
		}
	}
}

func FuzzAnnotate(f *testing.F) {
	for _, test := range annotateCases {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, ok := annotateAll(t, text)
		if !ok || strings.Contains(text, "!!binary") {
			return
		}
		want, _ := read(text)
		for _, object := range want {
			metadata := object.(map[string]any)["metadata"].(map[string]any)
			if metadata["annotations"] == nil {
				metadata["annotations"] = map[string]any{}
			}
			metadata["annotations"].(map[string]any)["w"] = "3"
		}
		if got, problems := read(out); problems != nil || !cmp.Equal(want, got) {
			t.Errorf("%q became %q: %v\n%s", text, out, problems, cmp.Diff(want, got))
		}
	})
}
