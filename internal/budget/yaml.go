package budget

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

const (
	// nodeBytes is what the parser takes for one node.
	nodeBytes = 200
	// ValueBytes covers a key or a value of YAML on its way through JSON, and in a comparison with another.
	ValueBytes = 1 << 10
	// textCopies is how often that way copies a text, which JSON's escapes can make six times as long.
	textCopies = 12
)

// BorrowYAML accounts for decoding all documents of a text, with their aliases written out, and for comparing the
// result with one of the same size.
func (s *Share) BorrowYAML(what string, text []byte) error {
	if s == nil {
		return nil
	}
	// To count the nodes takes memory too. No sign brings more than two of them.
	signs := 0
	for _, sign := range []byte(",:-?[{#") {
		signs += bytes.Count(text, []byte{sign})
	}
	atMost := (2*signs+1)*ValueBytes + textCopies*len(text)
	mayHaveAliases := bytes.ContainsRune(text, '&') && bytes.ContainsRune(text, '*')
	if !mayHaveAliases && signs <= MaxDepth {
		return s.Borrow(what, atMost)
	}
	if err := s.Borrow(what, 4*len(text)+2*signs*nodeBytes); err != nil {
		return err
	}
	cost := 0
	// visit writes out each alias, so it must stop at the limit.
	var visit func(node *yaml.Node, depth int) bool
	visit = func(node *yaml.Node, depth int) bool {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		if depth > MaxDepth {
			s.Fail(TooDeep(what))
			return false
		}
		cost += ValueBytes + textCopies*len(node.Value)
		for _, child := range node.Content {
			if cost > s.limit || !visit(child, depth+1) {
				return false
			}
		}
		return true
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF), err == nil && !visit(&document, -1):
			return s.Borrow(what, cost)
		case err != nil && mayHaveAliases: // Another parser may get further, and write them out.
			s.Fail(fmt.Errorf("%s is not valid YAML, so its size is not known; correct it", what))
			return s.Err()
		case err != nil:
			return s.Borrow(what, atMost)
		}
	}
}

// TooDeep is the error for an input that nests further than MaxDepth.
func TooDeep(what string) error {
	return fmt.Errorf("%s is %w, at over %d levels of maps and lists; flatten it", what, ErrTooLarge, MaxDepth)
}
