package compile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/document"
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
	for _, field := range c.owned {
		overridden := func(at problem.Path, how string) {
			c.problems.Errorf(at, "Compiled field is overridden", "The rules decide %s, and this %s. Remove that field from here.", problem.At(field...), how)
		}
		switch patchReach(c.out.Text("spec", "templatePatch"), field) {
		case sets:
			overridden(spec.Key("templatePatch"), "patch is applied after them")
		case maySet:
			c.problems.Warnf(spec.Key("templatePatch"), "Compiled field may be overridden",
				"The rules decide %s, and this patch fills a parent of it from the generator's data. Keep that field out of the data, or name each key in the patch.", problem.At(field...))
		}
		for _, generator := range generatorTemplates(c.out) {
			if generator.template.Get(field...) != nil {
				overridden(slices.Concat(problem.At("manifest"), generator.at), "generator's template wins over the set's")
			}
		}
		for i, ignored := range c.out.Objects("spec", "ignoreApplicationDifferences") {
			if ignores(ignored, field) {
				overridden(spec.Key("ignoreApplicationDifferences").Index(i), "entry keeps it from existing Applications")
			}
		}
		if isLabel(field) && slices.Contains(c.out.Texts("spec", "preservedFields", "labels"), field[2]) {
			overridden(spec.Key("preservedFields", "labels"), "list keeps it from existing Applications")
		}
	}
}

func isLabel(field []string) bool { return len(field) == 3 && field[1] == "labels" }

// ignores reports whether an ignoreApplicationDifferences entry covers the field, or a part of it.
func ignores(entry document.Document, field []string) bool {
	overlaps := func(keys []string) bool {
		shared := min(len(keys), len(field))
		return slices.Equal(keys[:shared], field[:shared])
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, pointer := range entry.Texts("jsonPointers") {
		keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
		for i, key := range keys {
			keys[i] = unescape.Replace(key)
		}
		if overlaps(keys) {
			return true
		}
	}
	for _, expression := range entry.Texts("jqPathExpressions") {
		var keys []string
		path, _, _ := strings.Cut(expression, "|")
		for _, match := range jqKey.FindAllStringSubmatch(path, -1) {
			keys = append(keys, match[1]+match[2])
		}
		if overlaps(keys) {
			return true
		}
	}
	return false
}

var jqKey = regexp.MustCompile(`"([^"]*)"|\.(\w+)`)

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
