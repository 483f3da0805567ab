package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Mermaid draws the graph as a flowchart, with arrows from a requirement to what waits for it.
func (g Graph) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	g.draw(&b, "  n%d[\"%s\"]\n", "  n%d --> n%d\n", mermaidText)
	return b.String()
}

// DOT draws the graph for Graphviz, with arrows from a requirement to what waits for it.
func (g Graph) DOT() string {
	var b strings.Builder
	b.WriteString("digraph {\n  rankdir=LR\n  node [shape=box]\n")
	g.draw(&b, "  n%d [label=\"%s\"]\n", "  n%d -> n%d\n", dotText)
	b.WriteString("}\n")
	return b.String()
}

// draw numbers the nodes, so that a name appears only in a label and is never read as syntax.
func (g Graph) draw(b *strings.Builder, nodeFormat, edgeFormat string, text func(string) string) {
	numbers := make(map[string]int, len(g))
	for node, requires := range g {
		numbers[node] = 0
		for _, required := range requires {
			numbers[required] = 0
		}
	}
	nodes := slices.Sorted(maps.Keys(numbers))
	for i, node := range nodes {
		numbers[node] = i
		fmt.Fprintf(b, nodeFormat, i, text(node))
	}
	for i, node := range nodes {
		for _, required := range g.requirements(node) {
			fmt.Fprintf(b, edgeFormat, numbers[required], i)
		}
	}
}

// mermaidText writes as entities whatever Mermaid could take for HTML, Markdown or a directive.
func mermaidText(name string) string {
	if name == "" {
		return " " // An empty label does not parse.
	}
	var b strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./,()", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

// Graphviz expands both backslash escapes and HTML entities in a label.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`, "\r", `\n`).Replace
