package yamlfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads a stream of JSON objects, or returns nil if the text is anything else.
// The YAML parser would refuse a stream, and some of JSON's escapes.
func (d *document) parseJSON() []*document {
	text := d.text()
	if hasMarker(text, "---") {
		text = text[len("---"):]
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	p := jsonParser{text: text, base: d.end - len(text), decoder: json.NewDecoder(strings.NewReader(text)), line: 1}
	p.decoder.UseNumber()
	var documents []*document
	for p.seek(); p.offset < len(text); p.seek() {
		start := p.offset
		if text[start] != '{' {
			return nil
		}
		root := p.value(1)
		if root == nil {
			return nil
		}
		tree := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
		documents = append(documents, &document{d.file, p.base + start, p.base + int(p.decoder.InputOffset()), d.linesBefore, tree, true})
	}
	if _, err := p.decoder.Token(); !errors.Is(err, io.EOF) {
		return nil
	}
	return documents
}

type jsonParser struct {
	text    string
	decoder *json.Decoder
	// base is where text starts in the file.
	base, offset, line int
}

// seek moves to the start of the next token.
func (p *jsonParser) seek() {
	next := len(p.text) - len(strings.TrimLeft(p.text[p.decoder.InputOffset():], " \t\r\n,:"))
	p.line += strings.Count(p.text[p.offset:next], "\n")
	p.offset = next
}

func (p *jsonParser) value(depth int) *yaml.Node {
	p.seek()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.base + p.offset}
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
