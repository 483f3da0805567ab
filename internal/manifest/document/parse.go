package document

import (
	"fmt"

	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Parse reads one object from YAML or JSON, as kubectl would, and drops what a server adds to it.
func Parse(text string) (Document, problem.List) {
	documents, located := parseAll(text)
	var problems problem.List
	for _, p := range located.Sorted() {
		p.Detail = fmt.Sprintf("On line %d of the manifest: %s", p.Line, p.Detail)
		problems = append(problems, p.Problem)
	}
	switch {
	case problems.HasError():
	case len(documents) == 0:
		problems.Errorf(nil, "Empty manifest", "The manifest has no object. Pass the YAML or JSON of one, as in file(\"web.yaml\").")
	case len(documents) > 1:
		problems.Errorf(nil, "Several documents", "The manifest has %d documents, and a target is one object. Give each its own file.", len(documents))
	default:
		return documents[0].AsWritten(), nil
	}
	return nil, problems
}

func parseAll(text string) ([]Document, yamlfile.Problems) {
	file, problems := yamlfile.Read(yamlfile.Input{Data: []byte(text)})
	if file == nil {
		return nil, problems
	}
	objects, problems := file.Objects()
	var documents []Document
	for _, object := range objects {
		plain, found := object.Plain()
		documents, problems = append(documents, as[map[string]any](plain)), append(problems, found...)
	}
	return documents, problems
}

// AsWritten is WithoutServerFields for a file. From an export of a live Application it also drops
// the sync that was under way, which applying the file would start again.
func (d Document) AsWritten() Document {
	clean := d.WithoutServerFields()
	if d["status"] != nil {
		delete(clean, "operation")
	}
	return clean
}

// FromJSON decodes an object that a server sent.
func FromJSON(data []byte) (Document, error) {
	var object map[string]any
	err := k8sjson.Unmarshal(data, &object)
	return object, err
}

// WithoutServerFields returns a copy that holds only what a person would write.
func (d Document) WithoutServerFields() Document {
	clean := d.Clone()
	delete(clean, "status")
	for _, key := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		clean.Delete("metadata", key)
	}
	clean.Delete("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	if len(clean.Object("metadata", "annotations")) == 0 {
		clean.Delete("metadata", "annotations")
	}
	return clean
}
