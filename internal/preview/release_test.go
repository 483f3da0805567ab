package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// reported returns an Application on which the agent has reported one kind of change, or nothing.
func reported(name, syncStatus string, kind rule.Change) document.Document {
	application := document.Document{}
	application.Set(name, "metadata", "name")
	application.Set(syncStatus, "status", "sync", "status")
	if kind != "" {
		status := policy.Status{Version: policy.Version, Wave: "prod", Pending: []policy.PendingChange{{Kinds: []rule.Change{kind}, Summary: string(kind)}}}
		application.Set(status.Encode(), "metadata", "annotations", policy.StatusAnnotation)
	}
	return application
}

func TestReleasesNamesWhatAnEditWouldShip(t *testing.T) {
	applications := []document.Document{
		reported("a", "OutOfSync", rule.ChangeValues), reported("b", "OutOfSync", rule.ChangeChartVersion),
		reported("c", "OutOfSync", ""), reported("d", "Synced", ""),
	}
	charts := func(more string) string { return classRule("charts", "changes: [chart_version], "+more) }
	images := func(more string) string { return classRule("images", "changes: [image], "+more) }
	for _, test := range []struct{ before, after, want string }{
		{chartsOnly, chartsOnly, ""},
		{chartsOnly, manualOnly, ""},
		{chartsOnly, charts("onMixed: split"), ""},
		{chartsOnly, anyChange, "a (values), b (chart_version), c (not Synced)"},
		{chartsOnly, classRule("more", "changes: [chart_version, values]"), "a (values), c (not Synced)"},
		{charts("waves: [{name: prod, approval: true}]"), charts("waves: [{name: prod}]"), "b (chart_version), c (not Synced)"},
		{charts("waves: [{name: prod, maxUpdate: 0}]"), charts("waves: [{name: prod, approval: true}]"), ""},
		{images(""), images("imageKeys: [version]"), "a (values), c (not Synced)"},
	} {
		live, next := compiled(t, plainSet, test.before), compiled(t, plainSet, test.after)
		var got []string
		for _, release := range preview.Releases(live.Document, next.Document, applications) {
			got = append(got, fmt.Sprint(release))
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("from %s\nto %s\nreleases %v, want %s", test.before, test.after, got, test.want)
		}
	}
}

func TestMovingOutOfAGatedWaveReleases(t *testing.T) {
	waves := func(dev string) document.Document {
		class := classRule("c", "changes: [chart_version], waves: [{name: dev, matchLabels: {env: "+dev+"}}, {name: prod, approval: true}]")
		return compiled(t, plainSet, class).Document
	}
	gated, unreported := reported("a", "OutOfSync", rule.ChangeChartVersion), reported("b", "OutOfSync", "")
	gated.Set("prod", "metadata", "labels", "env")
	unreported.Set("dev", "metadata", "labels", "env")
	for dev, want := range map[string]string{"dev": "[]", "prod": "[a (chart_version)]"} {
		if got := fmt.Sprint(preview.Releases(waves("dev"), waves(dev), []document.Document{gated, unreported})); got != want {
			t.Errorf("with env=%s in the first wave: %s, want %s", dev, got, want)
		}
	}
}

func TestAutoSyncFromOutsideTheTemplateReleases(t *testing.T) {
	applications := []document.Document{reported("a", "OutOfSync", rule.ChangeValues)}
	byAgent, byArgoCD := compiled(t, plainSet, chartsOnly), compiled(t, plainSet, manualOnly)
	for _, override := range []string{
		`  templatePatch: "spec:\n  syncPolicy:\n    automated: {}"` + "\n" + generators,
		"  generators: [{list: {template: {spec: {syncPolicy: {automated: {}}}}}}]",
	} {
		next := compiled(t, strings.NewReplacer(generators, override, "{automated: {prune: true}}", "{}").Replace(plainSet)).Document
		if len(preview.Releases(byAgent.Document, next, applications)) != 1 || len(preview.HeldByArgoCD(byArgoCD, next, applications)) != 1 {
			t.Errorf("nothing is released by %s", override)
		}
	}
}
