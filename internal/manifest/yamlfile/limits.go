package yamlfile

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

// MaxSize is the most bytes that one input may have. The largest Helm charts render to a few MiB.
const MaxSize = 32 << 20

const (
	// maxDepth is several times that of the deepest CustomResourceDefinitions.
	maxDepth = 200
	// maxAliasBytes is how much the aliases of one input may add to it, with nodeBytes for each value.
	maxAliasBytes = 16 << 20
	nodeBytes     = 16
)

// limiter walks a tree as if its aliases were expanded, and stops at the first limit.
// Whatever walks the tree afterwards needs no guard of its own.
type limiter struct{ aliasBudget int }

// check takes the outermost alias that led to the node, if any, since that is the line to report.
func (l *limiter) check(d *document, node *yaml.Node, depth int, alias *yaml.Node) Problems {
	if depth > maxDepth {
		return Problems{d.tooDeep(cmp.Or(alias, node).Line)}
	}
	if alias != nil {
		if l.aliasBudget -= nodeBytes + len(node.Value); l.aliasBudget < 0 {
			return Problems{d.errorf(alias.Line, "Aliases expand too far",
				"The aliases of one input may add up to %d MiB to it. Use fewer aliases within anchors.", maxAliasBytes>>20)}
		}
	}
	if node.Kind == yaml.AliasNode {
		return l.check(d, node.Alias, depth, cmp.Or(alias, node))
	}
	for _, child := range node.Content {
		if problems := l.check(d, child, depth+1, alias); problems != nil {
			return problems
		}
	}
	return nil
}

func (d *document) tooDeep(line int) Problem {
	return d.errorf(line, "Nesting is too deep", "The limit is %d levels. Flatten the value, and check that no anchor contains its own alias.", maxDepth)
}
