package preview_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestAnEditOfInspectionOrGuardsReleases(t *testing.T) {
	inspecting := func(kinds string) string { return classRule("git", "changes: ["+kinds+"], inspectCommits: true") }
	paths := func(more string) string { return classRule("paths", "paths: ['env/{dev,prod}.yaml']"+more) }
	guard := func(spec string) string { return ruleOf("ChangeGuard", "data", spec) }
	unreported := func() app { return comparedAt(newValues, "OutOfSync").deployed(first) }
	judged := func(kind rule.Change, file string) app {
		return unreported().reporting(status.Status{Pending: []status.PendingChange{{Kinds: []rule.Change{kind}, Summary: "a commit", Commit: "bbb", Files: []string{file}}}})
	}
	values := judged(rule.ChangeValues, "env/dev.yaml")
	guarded := comparedAt(newChart, "OutOfSync").deployed(first).listing(rule.ChangeChartVersion)
	for name, c := range map[string]struct {
		application   app
		before, after []string
		releases      bool
	}{
		"nothing changes":             {values, []string{inspecting("image")}, []string{inspecting("image")}, false},
		"nothing changes, agent down": {unreported(), []string{inspecting("image"), paths("")}, []string{inspecting("image"), paths("")}, false},
		"inspection is turned on":     {unreported(), []string{classRule("git", "changes: [image]")}, []string{inspecting("image")}, true},
		"its kind turns automatic":    {values, []string{inspecting("image")}, []string{inspecting("image, values")}, true},
		"another kind does":           {values, []string{inspecting("image")}, []string{inspecting("image, manifests")}, false},
		"the same, agent down":        {unreported(), []string{inspecting("image")}, []string{inspecting("image, manifests")}, true},
		"it may be an image":          {values, []string{inspecting("manifests")}, []string{inspecting("manifests, image")}, true},
		"its path is claimed":         {values, []string{inspecting("image")}, []string{inspecting("image"), paths("")}, true},
		"another path is":             {judged(rule.ChangeValues, "other.yaml"), []string{inspecting("image")}, []string{inspecting("image"), paths("")}, false},
		"a path is, agent down":       {unreported(), []string{inspecting("image")}, []string{inspecting("image"), paths("")}, true},
		"its manual path is dropped":  {values, []string{inspecting("values"), paths(", sync: manual")}, []string{inspecting("values")}, true},
		"inspection is turned off":    {judged(rule.ChangeImage, "env/dev.yaml"), []string{inspecting("values"), paths(", sync: manual")}, []string{classRule("git", "changes: [values]")}, true},
		"a guard is dropped":          {guarded, []string{chartsOnly, guard("maxDeletions: 1")}, []string{chartsOnly}, true},
		"a guard is loosened":         {guarded, []string{chartsOnly, guard("maxDeletions: 1")}, []string{chartsOnly, guard("maxDeletions: 2")}, true},
		"a guard is tightened":        {guarded, []string{chartsOnly, guard("maxDeletions: 1")}, []string{chartsOnly, guard("maxDeletions: 0, hold: [{kind: Job}]")}, false},
	} {
		live, next := compiled(t, plainSet, c.before...), compiled(t, plainSet, c.after...)
		if got := preview.Releases(live.Document, next.Document, []document.Document{c.application.Document}, nil); len(got) > 0 != c.releases {
			t.Errorf("%s: it releases %v", name, got)
		}
	}
}
