package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Annotation is a value for one object. The object's metadata must be an object, and so must its
// annotations unless they are null.
type Annotation struct {
	Object Object
	Value  string
}

// edit replaces a range of the file's text.
type edit struct {
	start, end int
	text       string
}

// Annotate returns the file's text with one annotation set on some objects, and every other byte as
// it was. Only where that would reach other values through an anchor is the document written anew.
func (f *File) Annotate(key string, annotations []Annotation) (string, error) {
	byDocument := map[*document][]Annotation{}
	for _, a := range annotations {
		byDocument[a.Object.document] = append(byDocument[a.Object.document], a)
	}
	var out strings.Builder
	out.Grow(len(f.text) + len(annotations)*(len(key)+32))
	copied := 0
	for _, d := range f.documents {
		edits, err := d.annotate(key, byDocument[d])
		if err != nil {
			return "", err
		}
		for _, e := range edits {
			out.WriteString(f.text[copied:e.start])
			out.WriteString(e.text)
			copied = e.end
		}
	}
	out.WriteString(f.text[copied:])
	return out.String(), nil
}

func (d *document) annotate(key string, annotations []Annotation) ([]edit, error) {
	if len(annotations) == 0 {
		return nil, nil
	}
	e, edits := newEditor(d), make([]edit, len(annotations))
	for i, a := range annotations {
		var ok bool
		if edits[i], ok = e.annotate(a.Object.Get("metadata"), key, a.Value); !ok {
			text, err := d.rewrite(key, annotations)
			return []edit{{d.start, d.end, strings.ReplaceAll(text, "\n", e.newline)}}, err
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	return edits, nil
}

// editor finds the text of a document's nodes.
type editor struct {
	text, newline string
	// lineStarts is nil for JSON, whose nodes know their offsets.
	lineStarts []int
}

func newEditor(d *document) editor {
	e := editor{text: d.file.text, newline: "\n"}
	if strings.Contains(d.text(), "\r\n") {
		e.newline = "\r\n"
	}
	for offset := d.start; !d.isJSON && offset < d.end; {
		e.lineStarts = append(e.lineStarts, offset)
		_, next := lineEnd(e.text[offset:d.end])
		offset += next
	}
	return e
}

func (e editor) offset(node *yaml.Node) int {
	if e.lineStarts == nil {
		return node.Column
	}
	offset := e.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(e.text[offset:])
		offset += size
	}
	return offset
}

// indentation returns the blanks before a node, and whether its line has nothing else before it.
func (e editor) indentation(node *yaml.Node) (string, bool) {
	offset := e.offset(node)
	before := strings.TrimRight(e.text[:offset], " \t")
	return e.text[len(before):offset], strings.HasSuffix(before, "\n")
}

func (e editor) annotate(metadata Value, key, value string) (edit, bool) {
	annotations := metadata.Get("annotations")
	current := annotations.Get(key)
	block, flow := fmt.Sprintf("%s: %q", key, value), fmt.Sprintf("%q: %q", key, value)
	switch {
	case metadata.isShared || annotations.isShared || current.isShared:
		return edit{}, false
	case current.node != nil:
		return e.replace(current.node, fmt.Sprintf("%q", value))
	case annotations.IsObject():
		return e.insert(annotations, flow, block)
	case annotations.node == nil:
		return e.insert(metadata, `"annotations": {`+flow+"}", "annotations:", "  "+block)
	case annotations.node.Value != "":
		return e.replace(annotations.node, "{"+flow+"}")
	}
	indent, startsLine := e.indentation(annotations.key)
	return e.linesAfter(annotations.key, indent+"  ", block), startsLine && metadata.node.Style == 0 && annotations.node.Style == 0
}

func (e editor) replace(scalar *yaml.Node, text string) (edit, bool) {
	if scalar.Kind != yaml.ScalarNode || scalar.Value == "" && scalar.Style == 0 {
		return edit{}, false
	}
	quote := map[yaml.Style]string{yaml.SingleQuotedStyle: "'", yaml.DoubleQuotedStyle: `"`}[scalar.Style]
	start, written := e.offset(scalar), quote+scalar.Value+quote
	return edit{start, start + len(written), text}, strings.HasPrefix(e.text[start:], written)
}

// insert adds a first entry to a mapping, in the mapping's own style.
func (e editor) insert(mapping Value, flow string, block ...string) (edit, bool) {
	if len(mapping.node.Content) == 0 {
		start := e.offset(mapping.node) + 1
		return edit{start, start, flow}, e.text[start-1] == '{'
	}
	first := mapping.node.Content[0]
	indent, startsLine := e.indentation(first)
	if mapping.node.Style == 0 {
		return e.linesAfter(mapping.key, indent, block...), startsLine
	}
	separator, start := ", ", e.offset(first)
	if startsLine {
		separator = "," + e.newline + indent
	}
	opened := strings.HasSuffix(strings.TrimRight(e.text[:start], " \t\r\n"), "{")
	return edit{start, start, flow + separator}, opened
}

func (e editor) linesAfter(key *yaml.Node, indent string, lines ...string) edit {
	start := e.offset(key)
	end, _ := lineEnd(e.text[start:])
	return edit{start + end, start + end, e.newline + indent + strings.Join(lines, e.newline+indent)}
}
