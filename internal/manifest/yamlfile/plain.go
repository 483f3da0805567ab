package yamlfile

import (
	"math"

	"go.yaml.in/yaml/v3"
)

// Plain decodes the value into nil, bool, string, int64, float64, []any and map[string]any.
// Scalars mean what they do to kubectl, and a repeated key is an error.
func (v Value) Plain() (any, Problems) {
	c := converter{document: v.document}
	return c.value(v.node), c.problems
}

type converter struct {
	document *document
	problems Problems
}

func (c *converter) errorf(at *yaml.Node, summary, format string, args ...any) {
	c.problems = append(c.problems, c.document.errorf(at.Line, summary, format, args...))
}

func (c *converter) value(node *yaml.Node) any {
	switch node = resolve(node); node.Kind {
	case yaml.MappingNode:
		return c.object(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = c.value(item)
		}
		return list
	}
	return c.scalar(node)
}

func (c *converter) object(node *yaml.Node) map[string]any {
	object, lineOf := make(map[string]any, len(node.Content)/2), map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key := resolve(node.Content[i])
		switch line, isRepeated := lineOf[key.Value]; {
		case isMerge(key):
		case key.Kind != yaml.ScalarNode:
			c.errorf(key, "Unquoted template", "YAML reads a value that starts with {{ as an object. Put the value in quotes.")
		case isRepeated:
			c.errorf(key, "Duplicate key", "The key %q is already set on line %d. Remove one, or add a --- line if a new object starts in between.",
				key.Value, c.document.linesBefore+line)
		default:
			lineOf[key.Value], object[key.Value] = key.Line, c.value(node.Content[i+1])
		}
	}
	for _, source := range mergeSources(node) {
		merged, isObject := c.value(source).(map[string]any)
		if !isObject {
			c.errorf(node, "Invalid merge", "The key << takes an object or a list of objects. Point it at one.")
		}
		for key, item := range merged {
			if _, isSet := object[key]; !isSet {
				object[key] = item
			}
		}
	}
	return object
}

// oldBooleans are true and false in YAML 1.1, which Kubernetes reads.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (c *converter) scalar(node *yaml.Node) any {
	if value, found := oldBooleans[node.Value]; found && node.Style == 0 {
		return value
	}
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		return node.Value
	}
	var value any
	if err := node.Decode(&value); err != nil {
		c.errorf(node, "Invalid value", "This value does not fit its tag %s. Remove the tag.", node.Tag)
	}
	switch number := value.(type) {
	case int:
		return int64(number)
	case uint64:
		return float64(number)
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			c.errorf(node, "Invalid value", "Kubernetes has no number %s. Put it in quotes.", node.Value)
			return nil
		}
		if number == math.Trunc(number) && math.Abs(number) < 1<<63 {
			return int64(number)
		}
	}
	return value
}
