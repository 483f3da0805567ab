package document

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	k8sjson "k8s.io/apimachinery/pkg/util/json"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Parse reads one object from YAML or JSON, as kubectl would, and drops what a server adds to it.
func Parse(text string) (Document, problem.List) {
	var problems problem.List
	documents, err := parseStream([]byte(strings.TrimPrefix(text, "\ufeff")))
	switch {
	case err != nil:
		problems.Errorf(nil, "Invalid YAML", "The manifest cannot be read: %s. Correct the YAML or JSON there.", strings.TrimPrefix(err.Error(), "yaml: "))
	case len(documents) == 0:
		problems.Errorf(nil, "Empty manifest", "The manifest has no object. Pass the YAML or JSON of one, as in file(\"web.yaml\").")
	case len(documents) > 1:
		problems.Errorf(nil, "Several documents", "The manifest has %d documents, and a target is one object. Give each its own file.", len(documents))
	default:
		return documents[0].WithoutServerFields(), nil
	}
	return nil, problems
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

func parseStream(data []byte) ([]Document, error) {
	if err := checkSyntax(data); err != nil {
		return nil, err
	}
	var documents []Document
	for reader := k8syaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data))); ; {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err != nil {
			return nil, err
		}
		parsed, err := FromJSON(text)
		if err != nil {
			return nil, errors.New("the document is not an object with apiVersion, kind, metadata and spec")
		}
		if parsed != nil {
			documents = append(documents, parsed)
		}
	}
}

// checkSyntax reads the whole stream once, so that errors count lines from the top of the file.
// It also finds duplicate keys, which the converter's strict mode confuses with merge keys.
func checkSyntax(data []byte) error {
	for decoder := yamlv3.NewDecoder(bytes.NewReader(data)); ; {
		var root yamlv3.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = checkKeys(&root)
		}
		if err != nil {
			return err
		}
	}
}

func checkKeys(node *yamlv3.Node) error {
	firstLine := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 {
			if child.Kind == yamlv3.MappingNode {
				return fmt.Errorf("line %d: a value that starts with {{ must be quoted", child.Line)
			}
			if line, seen := firstLine[child.Value]; seen && child.Tag != "!!merge" {
				return fmt.Errorf("line %d: the key %q is already set on line %d", child.Line, child.Value, line)
			}
			firstLine[child.Value] = child.Line
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}
