package rule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Template is a check's query or path, cut at its placeholders.
type Template []TemplatePart

// TemplatePart is literal text, or a placeholder if it has a Field.
type TemplatePart struct {
	Literal string
	Field   Field
	// Label is the key, for FieldLabel.
	Label    string
	Position Position
}

// Field is what a placeholder stands for.
type Field string

// The fields.
const (
	FieldName      Field = "name"
	FieldNamespace Field = "namespace"
	FieldCluster   Field = "cluster"
	FieldLabel     Field = "labels"
)

// Position is where a placeholder lands, which decides how its value is escaped.
type Position int

// The positions.
const (
	// InString is the value of a PromQL matcher with = or !=.
	InString Position = iota
	// InRegexp is the value of one with =~ or !~.
	InRegexp
	InURLPath
	InURLQuery
)

// Labels returns the keys of the labels that the template names.
func (t Template) Labels() []string {
	var keys []string
	for _, part := range t {
		if part.Field == FieldLabel {
			keys = append(keys, part.Label)
		}
	}
	return keys
}

var placeholder = regexp.MustCompile(`^\{\{\s*(?:\.(name|namespace|cluster)|\.labels\.([\w-]+)|index\s+\.labels\s+"([^"]*)")\s*\}\}`)

// cutPlaceholder reads the one that text starts with.
func cutPlaceholder(text string) (part TemplatePart, rest string, err error) {
	match := placeholder.FindStringSubmatch(text)
	if match == nil {
		written, _, isClosed := strings.Cut(text, "}}")
		if !isClosed {
			return part, "", errors.New("a {{ is not closed. End the placeholder with }}")
		}
		return part, "", fmt.Errorf(`%s}} is not a placeholder. Write {{ .name }}, {{ .namespace }}, {{ .cluster }}, {{ .labels.KEY }} or {{ index .labels "example.com/key" }}`, written)
	}
	if match[1] != "" {
		return TemplatePart{Field: Field(match[1])}, text[len(match[0]):], nil
	}
	key := match[2] + match[3]
	if len(validation.IsQualifiedName(key)) > 0 {
		return part, "", fmt.Errorf(`%q is not a Kubernetes label key. Write one such as "env" or "example.com/tier"`, key)
	}
	return TemplatePart{Field: FieldLabel, Label: key}, text[len(match[0]):], nil
}
