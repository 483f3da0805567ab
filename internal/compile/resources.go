package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/order"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// source is one of the template's sources that renders manifests.
type source struct {
	document.Document
	// at is its path from the template.
	at problem.Path
}

func (s source) usesPlugin() bool { return s.Text("plugin", "name") == order.PluginName }

func (s source) usesKustomize() bool { return s.Object("kustomize") != nil && s.Text("chart") == "" }

// renderingSources leaves out a source that only lends its files to another.
func renderingSources(target document.Document) []source {
	var sources []source
	for i, s := range target.Sources() {
		at := problem.At("spec", "source")
		if len(target.Template().List("spec", "sources")) > 0 {
			at = problem.At("spec", "sources").Index(i)
		}
		if s.Text("ref") == "" || s.Text("path")+s.Text("chart") != "" {
			sources = append(sources, source{s, at})
		}
	}
	return sources
}

func (c *compiler) pathOfSource(s source) problem.Path { return slices.Concat(c.inTemplate(), s.at) }

// lowerResourceDependencies patches waves into Kustomize sources, or hands the rules to the plugin.
func (c *compiler) lowerResourceDependencies() {
	sources := renderingSources(c.out)
	if len(c.rules.all) > 0 {
		for _, s := range sources {
			removeItems(s, isSyncWavePatch, "kustomize", "patches")
		}
	}
	if len(c.rules.Resources) == 0 {
		return
	}
	switch {
	case slices.ContainsFunc(sources, source.usesPlugin):
		c.handToPlugin(sources)
	case slices.ContainsFunc(sources, source.usesKustomize):
		c.patchSyncWaves(sources)
	case len(sources) == 0:
		c.problems.Errorf(c.inTemplate("spec"), "Source cannot be ordered",
			"Resource dependency %q needs a source in the template, and there is none. Move the source there, or annotate the objects with %s and use the plugin %s.",
			c.rules.Resources[0].Name, order.DependenciesAnnotation, order.PluginName)
	default:
		c.problems.Errorf(c.pathOfSource(sources[0]), "Source cannot be ordered",
			"Resource dependency %q needs Kustomize or the order plugin. %s", c.rules.Resources[0].Name, sources[0].wayForward())
	}
}

func (s source) wayForward() string {
	const usePlugin = "plugin: {name: " + order.PluginName + "}"
	switch {
	case s.Text("chart") != "" || s.Object("helm") != nil:
		return "This source is a Helm chart. Install the plugin, set " + usePlugin + ", and move the helm settings into its parameters."
	case s.Object("plugin") != nil:
		return "This source uses another plugin. Pipe that plugin's output through `argosync order -f RULES`, and remove the rule here."
	case s.Object("directory") != nil:
		return "This source is a plain directory. Add a kustomization.yaml and replace directory with kustomize: {}, or install the plugin and set " + usePlugin + "."
	}
	// Patches would stop any other kind of folder from rendering, so this is not a thing to guess.
	return "If the source's folder has a kustomization.yaml, say so with kustomize: {}. Otherwise install the plugin and set " + usePlugin + "."
}

// ownInSource adds to a list within a source, and marks it as relied on.
func (c *compiler) ownInSource(s source, items []any, keys ...string) {
	s.AppendAll(items, keys...)
	c.relyOn(append([]string{"spec", "sources", anyKey}, keys...)...) // A list of sources wins over a single one.
	if s.at[1].Key == "source" {
		c.relyOn(append([]string{"spec", "source"}, keys...)...)
	}
}

func removeItems(s source, unwanted func(document.Document) bool, keys ...string) {
	if items := s.Objects(keys...); slices.ContainsFunc(items, unwanted) {
		s.Set(slices.DeleteFunc(items, unwanted), keys...)
		s.DeleteIfEmpty(keys...)
	}
}

func (c *compiler) describeResourceDependencies() string {
	var parts []string
	for _, dependency := range c.rules.Resources {
		parts = append(parts, fmt.Sprintf("%s after %s", dependency.Resource, strings.Join(dependency.Requires, " and ")))
	}
	const shown = 5
	if len(parts) > shown {
		parts = append(parts[:shown], fmt.Sprintf("and %d more", len(parts)-shown))
	}
	return strings.Join(parts, "; ")
}
