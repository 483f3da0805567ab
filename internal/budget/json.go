package budget

import (
	"bytes"
	"cmp"
	"io"
)

// MaxDepth is how far maps and lists may nest. It is several times that of the deepest CustomResourceDefinitions.
const MaxDepth = 200

// What Go takes for a map with up to eight keys, and for one more key or item, beside the bytes of their texts.
const mapBytes, itemBytes = 350, 64

// JSON is the shape of a JSON text.
type JSON struct {
	// Bytes is the memory that the text takes once it is decoded into maps and lists.
	Bytes int
	// PathBytes is the length of the paths of all its values, each written in full.
	PathBytes int
	// Values counts the items of all maps and lists.
	Values, Depth int
}

// MeasureJSON allocates nothing, and does not check the syntax.
func MeasureJSON[T string | []byte](text T) JSON {
	shape := JSON{Bytes: len(text)}
	// paths has the length of the path to each map or list that is open.
	var paths [MaxDepth + 2]int
	previous := 0
	scanJSON(text, func(i, depth int) {
		level, key := min(max(depth, 1), MaxDepth+1), i-previous
		previous = i
		switch text[i] {
		case '{':
			shape.Bytes, paths[level] = shape.Bytes+mapBytes, paths[level-1]+key
		case '[':
			shape.Bytes, paths[level] = shape.Bytes+itemBytes, paths[level-1]+key
		case ',':
			shape.Bytes += itemBytes
		default:
			return
		}
		shape.PathBytes += paths[level]
		shape.Values, shape.Depth = shape.Values+1, max(shape.Depth, depth)
	})
	return shape
}

// scanJSON visits each bracket, brace and comma outside the strings, with the depth of the map or list that it belongs to.
func scanJSON[T string | []byte](text T, visit func(i, depth int)) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
			visit(i, depth)
		case c == '}' || c == ']':
			visit(i, depth)
			depth--
		case c == ',':
			visit(i, depth)
		}
	}
}

// ShallowJSON returns a text with null in place of each map or list that is deeper than the limit. The outermost has depth 1.
func ShallowJSON(text []byte, limit int) []byte {
	var shallow []byte
	kept := 0
	scanJSON(text, func(i, depth int) {
		switch c := text[i]; {
		case depth != limit+1:
		case c == '{' || c == '[':
			shallow = append(append(shallow, text[kept:i]...), "null"...)
		case c == '}' || c == ']':
			kept = i + 1
		}
	})
	return append(shallow, text[kept:]...)
}

// ReadAll reads a reply that is about to be decoded. It borrows the memory for it, and takes as much for the texts in it.
func (s *Share) ReadAll(what string, r io.Reader) ([]byte, error) {
	const smallest, largest = 4 << 10, 1 << 20
	var chunks [][]byte
	for size, total := smallest, 0; ; size = min(2*size, largest) {
		total += size
		if err := cmp.Or(s.Take(what, size), s.Borrow(what, total)); err != nil {
			return nil, err
		}
		chunk := make([]byte, 0, size)
		for len(chunk) < size {
			n, err := r.Read(chunk[len(chunk):size])
			if chunk = chunk[:len(chunk)+n]; err == io.EOF {
				return bytes.Join(append(chunks, chunk), nil), nil
			} else if err != nil {
				return nil, err
			}
		}
		chunks = append(chunks, chunk)
	}
}
