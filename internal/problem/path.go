package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Step is a key of an object or, when IsIndex is set, a position in a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path leads from the root of an input to one value in it. Its methods never share storage.
type Path []Step

// At starts a path with the given keys.
func At(keys ...string) Path { return Path(nil).Key(keys...) }

// Key extends the path by object keys.
func (p Path) Key(keys ...string) Path {
	extended := slices.Clone(p)
	for _, key := range keys {
		extended = append(extended, Step{Key: key})
	}
	return extended
}

// Index extends the path by a list position.
func (p Path) Index(i int) Path {
	return append(slices.Clone(p), Step{Index: i, IsIndex: true})
}

// Compare orders paths as their values would appear in a sorted document.
func (p Path) Compare(other Path) int {
	return slices.CompareFunc(p, other, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index))
	})
}

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsIndex:
			fmt.Fprintf(&text, "[%d]", step.Index)
		case step.Key == "" || strings.ContainsAny(step.Key, `./[]" `):
			fmt.Fprintf(&text, "[%q]", step.Key)
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}
