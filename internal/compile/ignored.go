package compile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// anyKey stands, in the path of a field, for a position in a list or for a key that is not known.
const anyKey = "*"

// ignores reports whether an ignoreApplicationDifferences entry covers the field, or a part of it.
func ignores(entry document.Document, field []string) bool {
	var paths [][]string
	for _, pointer := range entry.Texts("jsonPointers") {
		keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
		for i, key := range keys {
			keys[i] = pointerEscapes.Replace(key)
		}
		paths = append(paths, keys)
	}
	for _, expression := range entry.Texts("jqPathExpressions") {
		if query, err := gojq.Parse(expression); err == nil {
			for _, p := range followQuery([]jqPath{{}}, query) {
				paths = append(paths, p.keys)
			}
		}
	}
	return slices.ContainsFunc(paths, func(keys []string) bool {
		shared := min(len(keys), len(field))
		return slices.EqualFunc(keys[:shared], field[:shared], func(a, b string) bool { return a == b || a == anyKey || b == anyKey })
	})
}

// fieldsInLists returns those of an entry's pointers and jq paths that reach into the items of a list.
func fieldsInLists(entry rule.IgnoredFields) []string {
	var fields []string
	for _, pointer := range entry.JSONPointers {
		if keys := strings.Split(pointer, "/")[1:]; mayHoldList(keys) && slices.ContainsFunc(keys, listPosition.MatchString) {
			fields = append(fields, pointer)
		}
	}
	for _, expression := range entry.JQPathExpressions {
		query, err := gojq.Parse(expression)
		if err == nil && slices.ContainsFunc(followQuery([]jqPath{{}}, query), func(p jqPath) bool {
			return mayHoldList(p.keys) && (slices.Contains(p.keys, anyKey) || p.isLost && jqListStep.MatchString(expression))
		}) {
			fields = append(fields, expression)
		}
	}
	return fields
}

var (
	listPosition = regexp.MustCompile(`^\d+$`)
	// jqListStep spots an iteration or an index in the part of an expression that cannot be followed.
	jqListStep = regexp.MustCompile(`\[\s*[-\d:\]]|\.\.|(^|[\s|(])(first|last|nth|recurse)\b`)
)

// mayHoldList is false below labels and annotations, which are maps, and below status, which Git does not set.
func mayHoldList(keys []string) bool {
	path := strings.Join(keys, "/") + "/"
	return !strings.HasPrefix(path, "status/") && !strings.Contains(path, "metadata/labels/") && !strings.Contains(path, "metadata/annotations/")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// jqPath is how far a jq path is known to go. It is read and not run, since its input is yet to be rendered.
type jqPath struct {
	keys []string
	// isLost is set once the expression does what is not understood here, and so may reach anything below keys.
	isLost bool
}

// maxJQPaths bounds the paths of one expression, which multiply at each pipe.
const maxJQPaths = 1000

func followQuery(from []jqPath, query *gojq.Query) []jqPath {
	switch {
	case len(from) > maxJQPaths, len(query.Patterns) > 0: // After a binding, a path goes on from the input.
		return []jqPath{{isLost: true}}
	case query.Term != nil:
		return followTerm(from, query.Term)
	case query.Op == gojq.OpPipe:
		return followQuery(followQuery(from, query.Left), query.Right)
	case query.Op == gojq.OpComma:
		return slices.Concat(followQuery(from, query.Left), followQuery(from, query.Right))
	}
	return lose(from)
}

func followTerm(paths []jqPath, term *gojq.Term) []jqPath {
	switch {
	case term.Type == gojq.TermTypeIdentity, term.Type == gojq.TermTypeFunc && term.Func.Name == "select":
	case term.Type == gojq.TermTypeIndex:
		paths = descend(paths, keyOf(term.Index))
	case term.Type == gojq.TermTypeQuery:
		paths = followQuery(paths, term.Query)
	default:
		return lose(paths)
	}
	for _, suffix := range term.SuffixList {
		switch {
		case suffix.Index != nil:
			paths = descend(paths, keyOf(suffix.Index))
		case suffix.Iter:
			paths = descend(paths, anyKey)
		case !suffix.Optional:
			return []jqPath{{isLost: true}}
		}
	}
	return paths
}

func keyOf(index *gojq.Index) string {
	text := index.Name
	if index.Str != nil {
		text = index.Str.Str
	} else if index.Start != nil {
		text, _ = strconv.Unquote(index.Start.String())
	}
	if text == "" {
		return anyKey
	}
	return text
}

func descend(from []jqPath, key string) []jqPath {
	paths := slices.Clone(from)
	for i, p := range paths {
		if !p.isLost {
			paths[i].keys = append(slices.Clip(p.keys), key)
		}
	}
	return paths
}

func lose(from []jqPath) []jqPath {
	paths := slices.Clone(from)
	for i := range paths {
		paths[i].isLost = true
	}
	return paths
}
