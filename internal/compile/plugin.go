package compile

import (
	"encoding/json"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/order"
)

// maxParameterBytes is what Linux allows one environment variable, less its name.
// Argo CD passes all of a plugin's parameters in one.
const maxParameterBytes = 128<<10 - len("ARGOCD_APP_PARAMETERS=") - 1

func (c *compiler) handToPlugin(sources []source) {
	s := sources[slices.IndexFunc(sources, source.usesPlugin)]
	if len(sources) > 1 {
		c.problems.Errorf(c.pathOfSource(s), "Plugin sees one source",
			"The plugin renders each source alone, so a reference to another source's object would dangle. "+
				"Give this source an Application of its own, or annotate its objects with %s in place of the rules.", order.DependenciesAnnotation)
		return
	}
	// The plugin tells objects apart, so only a cycle between equal references is certain.
	g, _ := c.rules.resourceGraph()
	if _, cycles := g.Depths(nil); len(cycles) > 0 {
		c.reportResourceCycles(cycles)
	}
	removeItems(s, func(p document.Document) bool { return p.Text("name") == order.RulesParameter }, "plugin", "parameters")
	c.ownInSource(s, []any{order.EncodeRules(c.rules.Resources)}, "plugin", "parameters")
}

// checkPlugin finds what would keep the order plugin from rendering, with rules or without.
func (c *compiler) checkPlugin() {
	for _, s := range renderingSources(c.out) {
		if !s.usesPlugin() {
			continue
		}
		at := c.pathOfSource(s)
		for _, tool := range []string{"helm", "kustomize", "directory"} {
			if s.Object(tool) != nil {
				c.problems.Errorf(at.Key(tool), "Plugin beside another tool",
					"Argo CD refuses a source with both plugin and %s. Remove %s; the plugin takes releaseName, values, valueFiles, skipCrds and recurse as parameters.", tool, tool)
			}
		}
		parameters, _ := json.Marshal(s.List("plugin", "parameters")) // Decoded JSON always encodes.
		_, problems := order.ParseParameters(parameters)
		c.problems.Nest(at.Key("plugin", "parameters"), problems)
		if len(parameters) > maxParameterBytes {
			c.problems.Errorf(at.Key("plugin"), "Plugin parameters are too large",
				"With the rules they take %d KiB, and a plugin can be given 128 KiB. Move values into valueFiles, or rules into %s annotations.",
				len(parameters)>>10, order.DependenciesAnnotation)
		}
	}
}
