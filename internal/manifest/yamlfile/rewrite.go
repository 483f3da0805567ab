package yamlfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rewrite encodes the document with its aliases expanded and the annotations set. It keeps
// comments, quotes and the order of keys.
func (d *document) rewrite(key string, annotations []Annotation) (string, error) {
	tree := expand(d.tree)
	objects := d.root(tree).Flatten()
	for _, a := range annotations {
		node := entry(objects[a.Object.ordinal].Get("metadata").node, "annotations")
		if node.Kind != yaml.MappingNode {
			*node = yaml.Node{Kind: yaml.MappingNode}
		}
		node = entry(node, key)
		*node = yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: a.Value, LineComment: node.LineComment}
	}
	var out strings.Builder
	if hasMarker(d.text(), "---") {
		out.WriteString("---\n")
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree); err != nil {
		return "", fmt.Errorf("%s:%d: write the document: %w", d.file.name, d.linesBefore+1, err)
	}
	err := encoder.Close()
	return out.String(), err
}

// entry returns the value of a mapping's key, which it adds if need be.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	if found := (Value{node: mapping}).field(key); found.node != nil {
		return found.node
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}

// expand returns a copy with no anchor, alias or merge key.
func expand(node *yaml.Node) *yaml.Node {
	node = resolve(node)
	expanded := *node
	expanded.Anchor, expanded.Content = "", nil
	if node.Kind != yaml.MappingNode {
		for _, child := range node.Content {
			expanded.Content = append(expanded.Content, expand(child))
		}
		return &expanded
	}
	present := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		if key := resolve(node.Content[i]); !isMerge(key) {
			present[key.Value] = true
			expanded.Content = append(expanded.Content, expand(key), expand(node.Content[i+1]))
		}
	}
	for _, source := range mergeSources(node) {
		merged := expand(source).Content
		for i := 0; i+1 < len(merged); i += 2 {
			if !present[merged[i].Value] {
				present[merged[i].Value] = true
				expanded.Content = append(expanded.Content, merged[i], merged[i+1])
			}
		}
	}
	return &expanded
}
