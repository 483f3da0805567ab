package compile

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// checkOverrides finds the settings of a set that would keep a compiled field from its Applications.
func (c *compiler) checkOverrides() {
	if !c.out.IsSet() || len(c.owned) == 0 {
		return
	}
	spec := problem.At("manifest", "spec")
	if mode := c.out.Text("spec", "syncPolicy", "applicationsSync"); mode == "create-only" || mode == "create-delete" {
		c.problems.Errorf(spec.Key("syncPolicy", "applicationsSync"), "Rules would not reach Applications",
			"Under %q, Argo CD never updates an existing Application, so compiled fields would not arrive. Use \"create-update\" or \"sync\".", mode)
	}
	patch := c.out.Text("spec", "templatePatch")
	c.checkOverride(spec.Key("templatePatch"), "patch is applied after them", func(field []string) bool { return reachOf(patch, wholeList(field)) == sets })
	if fields := c.ownedWhere(func(field []string) bool { return reachOf(patch, wholeList(field)) == maySet }); fields != "" {
		c.problems.Warnf(spec.Key("templatePatch"), "Compiled field may be overridden",
			"The rules decide %s, and this patch fills a parent of that from the generator's data. Keep it out of the data, or name each key in the patch.", fields)
	}
	for _, generator := range generatorTemplates(c.out) {
		c.checkOverride(slices.Concat(problem.At("manifest"), generator.at), "generator's template wins over the set's",
			func(field []string) bool { return generator.template.Get(wholeList(field)...) != nil })
	}
	for i, entry := range c.out.Objects("spec", "ignoreApplicationDifferences") {
		c.checkIgnored(spec.Key("ignoreApplicationDifferences").Index(i), entry)
	}
	c.checkOverride(spec.Key("preservedFields", "labels"), "list keeps that from existing Applications", func(field []string) bool {
		return isLabel(field) && slices.Contains(c.out.Texts("spec", "preservedFields", "labels"), field[2])
	})
}

// OverridesAutoSync reports whether a templatePatch or a generator's template may turn auto-sync on.
func OverridesAutoSync(set document.Document) bool {
	return reachOf(set.Text("spec", "templatePatch"), automatedField) != leavesAlone ||
		slices.ContainsFunc(generatorTemplates(set), func(g generatorTemplate) bool { return g.template.AutoSync() != nil })
}

func (c *compiler) checkOverride(at problem.Path, how string, overrides func(field []string) bool) {
	if fields := c.ownedWhere(overrides); fields != "" {
		c.problems.Errorf(at, "Compiled field is overridden", "The rules decide %s, and this %s. Leave it out here, or drop the rule that sets it.", fields, how)
	}
}

// checkIgnored offers more ways out, since teams ignore the sync policy so that they can switch auto-sync off by hand.
func (c *compiler) checkIgnored(at problem.Path, entry document.Document) {
	fields := c.ownedWhere(func(field []string) bool { return ignores(entry, field) })
	if fields == "" {
		return
	}
	fix := "Narrow it to the fields that you edit by hand, leave it out, or drop the rule that sets it."
	if ignores(entry, automatedField) {
		fix = "Narrow it to a pointer such as /spec/syncPolicy/managedNamespaceMetadata, leave it out, or drop the rule that sets it. " +
			"To stop one Application's syncs for a while, run `argosync pause APP`, which needs the agent to start them (enforcement = \"agent\")."
	}
	c.problems.Errorf(at, "Compiled field is overridden", "The rules decide %s, and this entry keeps that from existing Applications. %s", fields, fix)
}

// ownedWhere names the owned fields that meet a condition, or is empty.
func (c *compiler) ownedWhere(meets func(field []string) bool) string {
	var names []string
	for _, field := range c.owned {
		if meets(field) {
			names = append(names, problem.At(wholeList(field)...).String())
		}
	}
	slices.Sort(names)
	return problem.Enumerate(slices.Compact(names))
}

// wholeList cuts a path at its first list, since a patch or a generator's template replaces a list whole.
func wholeList(field []string) []string {
	if i := slices.Index(field, anyKey); i >= 0 {
		return field[:i]
	}
	return field
}

func isLabel(field []string) bool { return len(field) == 3 && field[1] == "labels" }

type generatorTemplate struct {
	at       problem.Path
	template document.Document
}

// generatorTemplates returns the templates of the outer generators. Argo CD ignores nested ones.
func generatorTemplates(set document.Document) []generatorTemplate {
	var templates []generatorTemplate
	for i, generator := range set.Objects("spec", "generators") {
		for kind := range generator {
			if template := generator.Object(kind, "template"); template != nil {
				templates = append(templates, generatorTemplate{problem.At("spec", "generators").Index(i).Key(kind, "template"), template})
			}
		}
	}
	return templates
}
