package yamlfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads a stream of JSON objects, or returns nil if the text is anything else.
// The YAML parser would refuse a stream, and some of JSON's escapes.
func (f *File) parseJSON() []*document {
	p := jsonParser{text: f.text, decoder: json.NewDecoder(strings.NewReader(f.text)), line: 1}
	p.decoder.UseNumber()
	var documents []*document
	for p.seek(); p.offset < len(f.text); p.seek() {
		start := p.offset
		if f.text[start] != '{' {
			return nil
		}
		root := p.value(1)
		if root == nil {
			return nil
		}
		tree := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
		documents = append(documents, &document{file: f, start: start, end: int(p.decoder.InputOffset()), tree: tree, isJSON: true})
	}
	return documents
}

type jsonParser struct {
	text         string
	decoder      *json.Decoder
	offset, line int
}

// seek moves to the start of the next token.
func (p *jsonParser) seek() {
	next := len(p.text) - len(strings.TrimLeft(p.text[p.decoder.InputOffset():], " \t\r\n,:"))
	p.line += strings.Count(p.text[p.offset:next], "\n")
	p.offset = next
}

func (p *jsonParser) value(depth int) *yaml.Node {
	p.seek()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.offset}
	token, err := p.decoder.Token()
	if err != nil || depth > maxDepth {
		return nil
	}
	switch typed := token.(type) {
	case string:
		node.Value, node.Style = typed, yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		if typed == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.decoder.More() {
			child := p.value(depth + 1)
			if child == nil {
				return nil
			}
			node.Content = append(node.Content, child)
		}
		if _, err := p.decoder.Token(); err != nil || len(node.Content)%2 == 1 && typed == '{' {
			return nil
		}
	default:
		node.Value = fmt.Sprint(cmp.Or[any](token, "null"))
	}
	return node
}
