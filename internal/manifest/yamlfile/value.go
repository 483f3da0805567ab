package yamlfile

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Value is a place in a file. Reading one that does not exist is safe.
type Value struct {
	document  *document
	key, node *yaml.Node
	// isShared is set where an anchor makes the same text stand for other values too.
	isShared bool
}

// Object is a Kubernetes object: a document, or an item of a list.
type Object struct {
	Value
	// ordinal counts the objects of one document.
	ordinal int
}

// Documents returns the top-level value of each document that is not empty.
func (f *File) Documents() []Value {
	values := make([]Value, len(f.documents))
	for i, d := range f.documents {
		values[i] = d.root(d.tree)
	}
	return values
}

// Objects returns the file's objects, with the items of a list in the list's place.
func (f *File) Objects() ([]Object, Problems) {
	var objects []Object
	var problems Problems
	for _, root := range f.Documents() {
		for i, v := range root.Flatten() {
			if v.node.Kind == yaml.MappingNode {
				objects = append(objects, Object{v, i})
			} else {
				problems = append(problems, v.document.errorf(v.node.Line, "Not an object",
					"A document must be an object with apiVersion, kind and metadata. Separate objects with --- lines, or put them in a List."))
			}
		}
	}
	return objects, problems
}

// Flatten returns the items of a Kubernetes list, or else the value itself.
func (v Value) Flatten() []Value {
	items := v.Get("items")
	if !strings.HasSuffix(v.Text("kind"), "List") || items.node == nil || items.node.Kind != yaml.SequenceNode && !items.IsNull() {
		return []Value{v}
	}
	var values []Value
	for _, item := range items.node.Content {
		values = append(values, items.child(nil, item).Flatten()...)
	}
	return values
}

func (d *document) root(tree *yaml.Node) Value { return Value{document: d}.child(nil, tree.Content[0]) }

func (v Value) child(key, node *yaml.Node) Value {
	node = resolve(node)
	return Value{v.document, key, node, v.isShared || node.Anchor != ""}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether the value is null or absent.
func (v Value) IsNull() bool { return v.node == nil || v.node.ShortTag() == "!!null" }

// IsObject reports whether the value has keys.
func (v Value) IsObject() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// IsScalar reports whether the value is neither a list nor an object.
func (v Value) IsScalar() bool { return v.node == nil || v.node.Kind == yaml.ScalarNode }

// Get returns the value under the keys. Of a repeated key it takes the last, as Argo CD does.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		v = v.field(key)
	}
	return v
}

// Text returns the scalar under the keys as it is written, or "".
func (v Value) Text(keys ...string) string {
	if v = v.Get(keys...); v.IsNull() {
		return ""
	}
	return v.node.Value
}

func (v Value) field(name string) Value {
	if v.IsObject() {
		for i := len(v.node.Content) - 2; i >= 0; i -= 2 {
			if key := v.node.Content[i]; resolve(key).Value == name {
				return v.child(key, v.node.Content[i+1])
			}
		}
		for _, source := range mergeSources(v.node) {
			if found := v.child(nil, source).field(name); found.node != nil {
				return found
			}
		}
	}
	return Value{document: v.document}
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// mergeSources returns what a mapping's << keys bring in. The first to have a key wins.
func mergeSources(mapping *yaml.Node) []*yaml.Node {
	var sources []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		if !isMerge(mapping.Content[i]) {
			continue
		}
		if value := resolve(mapping.Content[i+1]); value.Kind == yaml.SequenceNode {
			sources = append(sources, value.Content...)
		} else {
			sources = append(sources, value)
		}
	}
	return sources
}

// Locate places a problem whose path is relative to the value, on the deepest part of that path that exists.
func (v Value) Locate(p problem.Problem) Problem {
	line := v.node.Line
	for _, step := range p.Path {
		if !step.IsIndex {
			if v = v.field(step.Key); v.node == nil {
				break
			}
			line = v.key.Line
		} else if v.node.Kind == yaml.SequenceNode && step.Index < len(v.node.Content) {
			line = v.node.Content[step.Index].Line
			v = v.child(nil, v.node.Content[step.Index])
		}
	}
	return v.document.place(line, p)
}
