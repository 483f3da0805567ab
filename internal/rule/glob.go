package rule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob/syntax"
	"github.com/gobwas/glob/syntax/ast"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Glob is a pattern in Argo CD's glob syntax. Empty matches anything.
type Glob string

// Matches reports whether the whole text fits the pattern.
func (g Glob) Matches(text string) bool {
	if g.IsLiteral() {
		return g == "" || string(g) == text
	}
	pattern, err := g.compile()
	return err == nil && pattern.MatchString(text)
}

// IsLiteral reports whether the pattern has no special character.
func (g Glob) IsLiteral() bool { return !strings.ContainsAny(string(g), `*?[]{}\`) }

// staysWithin reports whether the pattern is one of the names, or a choice among them such as "{a,b}".
func (g Glob) staysWithin(names []string) bool {
	choices := []string{string(g)}
	if strings.HasPrefix(string(g), "{") && strings.HasSuffix(string(g), "}") {
		choices = strings.Split(string(g[1:len(g)-1]), ",")
	}
	return !slices.ContainsFunc(choices, func(choice string) bool { return !slices.Contains(names, choice) })
}

// compile uses the parser of Argo CD's glob library and not its matcher, which panics on
// some patterns, such as "a{,}", and lets "a*a" match "a".
func (g Glob) compile() (*regexp.Regexp, error) {
	tree, err := syntax.Parse(string(g))
	if err != nil {
		return nil, err
	}
	return regexp.Compile(`(?s)^` + expressionOf(tree) + `$`)
}

func expressionOf(node *ast.Node) string {
	children := make([]string, len(node.Children))
	for i, child := range node.Children {
		children[i] = expressionOf(child)
	}
	switch node.Kind {
	case ast.KindAny, ast.KindSuper:
		return ".*"
	case ast.KindSingle:
		return "."
	case ast.KindAnyOf:
		return "(?:" + strings.Join(children, "|") + ")"
	}
	opening := map[bool]string{false: "[", true: "[^"}
	switch value := node.Value.(type) {
	case ast.Text:
		return regexp.QuoteMeta(value.Text)
	case ast.List:
		return opening[value.Not] + strings.ReplaceAll(regexp.QuoteMeta(value.Chars), "-", `\-`) + "]"
	case ast.Range:
		return fmt.Sprintf(`%s\x{%x}-\x{%x}]`, opening[value.Not], value.Lo, value.Hi)
	}
	return strings.Join(children, "")
}

func (g Glob) validateAt(problems *problem.List, at problem.Path) {
	// The parser accepts an unclosed brace.
	unbalanced := strings.Count(string(g), "{") != strings.Count(string(g), "}") || strings.Contains(string(g), "{}")
	if _, err := g.compile(); err != nil || unbalanced {
		problems.Errorf(at, "Invalid glob", "%q is not a glob. Close each [ and {, and use * for any text, as in \"migrate-*\".", g)
	}
}
