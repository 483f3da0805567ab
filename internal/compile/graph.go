package compile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Graph shows what waits for what, as far as the rules say without a cluster: waves, groups of
// Applications, and objects. Nodes carry the target's name, so the graphs of several can be merged.
func (r *Result) Graph() graph.Graph {
	g, name := graph.Graph{}, r.Document.Name()
	if class := r.Rules.ClassWithWaves(); class != nil {
		var earlier []string
		for _, wave := range class.Waves {
			node := fmt.Sprintf("%s wave %s", name, wave.Name)
			g.Add(node, earlier...)
			earlier = []string{node}
		}
	}
	for _, dependency := range r.Rules.Dependencies {
		for _, requirement := range dependency.Requires {
			g.Add(selection(name, dependency.Application), selection(cmp.Or(requirement.Application, requirement.ApplicationSet, name), requirement.Selector))
		}
	}
	for _, required := range literalRequirements(r.Document.Template().Annotation(policy.DependsOnAnnotation)) {
		g.Add(name, required)
	}
	resources, _ := r.Rules.resourceGraph()
	for node, requires := range resources {
		for _, required := range requires {
			g.Add(name+" "+node, name+" "+required)
		}
	}
	return g
}

// RequiredTargets gives the kind and name of each set or Application that all of the target waits for, whole.
func (r *Result) RequiredTargets() []string {
	var names []string
	for _, name := range literalRequirements(r.Document.Template().Annotation(policy.DependsOnAnnotation)) {
		names = append(names, document.KindApplication+" "+name)
	}
	for _, dependency := range r.Rules.Dependencies {
		for _, requirement := range dependency.Requires {
			switch {
			case !dependency.Application.IsEmpty() || !requirement.IsEmpty():
			case requirement.Application != "":
				names = append(names, document.KindApplication+" "+requirement.Application)
			default:
				names = append(names, document.KindApplicationSet+" "+requirement.ApplicationSet)
			}
		}
	}
	return names
}

func selection(name string, selector rule.Selector) string {
	if selector.IsEmpty() {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, selector)
}

// literalRequirements reads a depends-on annotation, unless Argo CD has yet to render it.
func literalRequirements(annotation string) []string {
	var names []string
	for name := range strings.SplitSeq(annotation, ",") {
		if name = strings.TrimSpace(name); name != "" && !strings.Contains(annotation, "{{") {
			names = append(names, name)
		}
	}
	return names
}
