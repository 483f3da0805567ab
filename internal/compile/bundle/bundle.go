// Package bundle compiles files that hold rules, targets and other objects in any order.
// Its problems name a file and a line.
//
// It is pure, and may import compile and what compile may.
package bundle

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Result is the outcome for all the files.
type Result struct {
	// Documents has each object but the rules, in the order given, with the targets compiled.
	Documents []document.Document
	Targets   []*compile.Result
	Rules     int
	// Empty names the inputs that hold no object.
	Empty []string
}

// YAML encodes the documents as one stream.
func (r *Result) YAML() string {
	texts := make([]string, len(r.Documents))
	for i, d := range r.Documents {
		texts[i] = d.YAML()
	}
	return strings.Join(texts, "---\n")
}

// Graph merges the graphs of the targets.
func (r *Result) Graph() graph.Graph {
	merged := graph.Graph{}
	for _, target := range r.Targets {
		for node, requires := range target.Graph() {
			merged.Add(node, requires...)
		}
	}
	return merged
}

// Compile applies every rule to every ApplicationSet and Application. The result is nil if there is an error.
func Compile(inputs []yamlfile.Input, options compile.Options) (*Result, yamlfile.Problems) {
	var b bundle
	for _, input := range inputs {
		b.read(input)
	}
	result := &Result{Rules: len(b.rules), Empty: b.empty}
	hasTarget := false
	for _, o := range b.objects {
		if !isTarget(o.Document) {
			result.Documents = append(result.Documents, o.Document)
			continue
		}
		hasTarget = true
		compiled, problems := compile.Target(o.AsWritten(), b.rules, options)
		b.locate(problems, &o)
		if compiled != nil {
			result.Documents, result.Targets = append(result.Documents, compiled.Document), append(result.Targets, compiled)
		}
	}
	if !hasTarget {
		b.locate(compile.CheckRules(b.rules, options), nil)
	}
	b.checkCycles(result)
	if b.problems.HasError() {
		result = nil
	}
	return result, b.problems.Sorted()
}

type object struct {
	document.Document
	source yamlfile.Value
}

type bundle struct {
	rules       []rule.Rule
	ruleSources []yamlfile.Value
	objects     []object
	empty       []string
	problems    yamlfile.Problems
}

func (b *bundle) read(input yamlfile.Input) {
	file, problems := yamlfile.Read(input)
	var sources []yamlfile.Object
	if file != nil {
		sources, problems = file.Objects()
	}
	b.problems = append(b.problems, problems...)
	if len(sources) == 0 {
		b.empty = append(b.empty, input.Name)
	}
	for _, source := range sources {
		if rule.IsMeant(source.Text("apiVersion"), source.Text("kind")) {
			b.readRule(source.Value)
		} else {
			b.readObject(source.Value)
		}
	}
}

func (b *bundle) readRule(source yamlfile.Value) {
	r, problems := rule.FromYAML(source)
	b.problems = append(b.problems, problems...)
	if r != nil {
		b.rules, b.ruleSources = append(b.rules, r), append(b.ruleSources, source)
	}
}

func (b *bundle) readObject(source yamlfile.Value) {
	plain, problems := source.Plain()
	b.problems = append(b.problems, problems...)
	fields, _ := plain.(map[string]any)
	switch d := document.Document(fields); {
	case problems.HasError():
	case d.Kind() == "":
		p := problem.Problem{Summary: "Missing kind", Detail: "This document is not a Kubernetes object. Add apiVersion and kind, or leave the file out."}
		if key, ok := problem.Closest("kind", slices.Collect(maps.Keys(d))); ok && key != "kind" {
			p.Path, p.Detail = problem.At(key), `Did you mean "kind"?`
		}
		b.problems = append(b.problems, source.Locate(p))
	default:
		b.objects = append(b.objects, object{d, source})
	}
}

// isTarget includes near misses, which would otherwise pass through without their rules.
func isTarget(d document.Document) bool {
	group, _, isGrouped := strings.Cut(d.Text("apiVersion"), "/")
	_, isArgo := problem.Closest(group, []string{"argoproj.io", "argoproj"})
	_, isKind := problem.Closest(d.Kind(), []string{document.KindApplicationSet, document.KindApplication})
	if isArgo && d.Get("spec", "generators") != nil {
		return true
	}
	// Other projects have a kind named Application too.
	return isKind && (isArgo || !isGrouped || strings.HasPrefix(group, "argo") || d.Kind() == document.KindApplicationSet)
}

// locate gives the compiler's problems their lines. The target is nil if there is none.
func (b *bundle) locate(problems problem.List, target *object) {
	for _, p := range problems {
		p.Detail = flagWords.Replace(p.Detail)
		p = rule.InYAMLWords(p)
		located := yamlfile.Problem{Problem: p}
		switch path := p.Path; {
		case path[0].Key == "rules" && len(path) > 1:
			p.Path = nil
			located = b.ruleSources[path[1].Index].Locate(p)
		case path[0].Key == "manifest":
			p.Path = path[1:]
			located = target.source.Locate(p)
		}
		b.problems = append(b.problems, located)
	}
}

var flagWords = strings.NewReplacer(`enforcement = "auto"`, "enforcement to auto", `enforcement = "agent"`, "enforcement to agent")

// checkCycles finds the cycles that only several targets together show.
func (b *bundle) checkCycles(result *Result) {
	nameOf := func(d document.Document) string { return d.Kind() + " " + d.Name() }
	applications := graph.Graph{}
	for _, target := range result.Targets {
		applications.Add(nameOf(target.Document), target.RequiredTargets()...)
	}
	_, cycles := applications.Depths(nil)
	for _, cycle := range cycles {
		first := slices.IndexFunc(b.objects, func(o object) bool { return nameOf(o.Document) == cycle[0] })
		b.problems = append(b.problems, b.objects[first].source.Locate(problem.Problem{
			Summary: "Dependency cycle",
			Detail:  "Each of these requires the next, so none could start: " + cycle.String() + ". Remove a requirement, or compile each target with its own rules.",
		}))
	}
}
