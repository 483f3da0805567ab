package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// generatedBy returns an Application as the set would make it.
func generatedBy(set document.Document, env, syncStatus string) document.Document {
	application := set.Template().Clone()
	application["kind"] = document.KindApplication
	application.Set(env, "metadata", "name")
	application.Set(env, "metadata", "labels", "env")
	application.Set("Directory", "status", "sourceType")
	application.Set(document.Document{"status": syncStatus, "revision": "aaa", "comparedTo": application.Object("spec").Clone()}, "status", "sync")
	return application
}

func TestForecastSaysWhatSyncs(t *testing.T) {
	for _, c := range []struct{ before, after, newPath, want string }{
		{"", "", "", "dev unchanged; new created syncs; old deleted; prod unchanged"},
		{"", "", "moved", "dev changed syncs; new created syncs; old deleted; prod changed syncs"},
		{"", "manual", "moved", "dev changed waits for a person; new created waits for a person; old deleted; prod changed waits for a person"},
		{"manual", "", "", "dev unchanged; new created syncs; old deleted; prod out of sync syncs"},
		{"", "waves", "moved", "old deleted; dev dev changed syncs; new rest created waits for a person; prod rest changed waits for a person"},
		{"", "charts", "moved", "dev changed syncs if an automatic class covers the change; new created waits for a person, unless it only takes over objects; " +
			"old no longer generated waits for a person; prod changed syncs if an automatic class covers the change"},
	} {
		set := parse(t, plainSet)
		before := attached(t, set, c.before)
		if c.newPath != "" {
			set.Sources()[0]["path"] = c.newPath
		}
		after := attached(t, set, c.after)
		live, next := before.Document, after.Document
		current := []document.Document{generatedBy(live, "dev", "Synced"), generatedBy(live, "old", "Synced"), generatedBy(live, "prod", "OutOfSync")}
		expected := []document.Document{generatedBy(next, "prod", ""), generatedBy(next, "new", ""), generatedBy(next, "dev", "")}
		var lines []string
		for _, row := range preview.Forecast(after, live, current, expected) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", row.Application, row.Wave, row.Effect, row.Outlook)), " "))
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("from %q to %q:\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func TestHeldByArgoCD(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"manual", "", "[dev (not Synced) prod (not Synced)]"},
		{"manual", "waves", "[dev (not Synced)]"},
		{"waves", "", "[dev (not Synced) prod (not Synced)]"},
		{"waves", "waves retry", "[]"},
		{"waves", "manual", "[]"},
		{"retry", "", "[]"},
	} {
		before := attached(t, parse(t, plainSet), c.before)
		after := attached(t, parse(t, plainSet), c.after)
		live := before.Document
		applications := []document.Document{generatedBy(live, "dev", "OutOfSync"), generatedBy(live, "done", "Synced"), generatedBy(live, "prod", "OutOfSync")}
		if got := fmt.Sprint(preview.HeldByArgoCD(before, after.Document, applications, nil)); got != c.want {
			t.Errorf("from %q to %q: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestHeldByArgoCDReadsHistory(t *testing.T) {
	values := classRule("values", "changes: [values]")
	waves := classRule("all", "changes: [any], waves: [{name: all}]")
	for name, test := range map[string]struct {
		application   app
		before, after string
		want          string
	}{
		"a held hook":             {comparedAt(newValues, "Synced"), manualOnly, values, "[web (values aaa -> bbb)]"},
		"a held hook, auto-sync":  {comparedAt(newValues, "Synced"), manualOnly, anyChange, "[web (values aaa -> bbb)]"},
		"values that stay held":   {comparedAt(newValues, "OutOfSync"), manualOnly, chartsOnly, "[]"},
		"a render change":         {comparedAt(first, "OutOfSync"), manualOnly, classRule("c", "changes: [render]"), "[web (not Synced)]"},
		"a status left behind":    {comparedAt(first, "Synced").listing(rule.ChangeValues), manualOnly, values, "[]"},
		"a commit that none held": {comparedAt(newValues, "Synced"), waves, anyChange, "[]"},
	} {
		before, after := compiled(t, plainSet, test.before), compiled(t, plainSet, test.after)
		applications := []document.Document{test.application.deployed(first).Document}
		if got := fmt.Sprint(preview.HeldByArgoCD(before, after.Document, applications, nil)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestForecastFollowsThePendingKinds(t *testing.T) {
	live := compiled(t, plainSet, classRule("c", "changes: [create]")).Document
	for _, test := range []struct {
		application app
		kinds, want string
	}{
		{comparedAt(newValues, "OutOfSync"), "values", "out of sync syncs"},
		{comparedAt(newValues, "OutOfSync"), "chart_version", "unchanged"},
		{comparedAt(newBoth, "OutOfSync"), "values", "out of sync syncs if an automatic class covers the change"},
		{comparedAt(newValues, "Synced"), "values", "has an undeployed change ships with the next sync"},
		{comparedAt(first, "Synced"), "values", "unchanged"},
		{comparedAt(first, "OutOfSync").listing(rule.ChangeRender), "render", "out of sync syncs"},
		{comparedAt(first, "OutOfSync").listing(rule.ChangeRender), "chart_version, values, image, manifests, source", "unchanged"},
		{comparedAt(newValues, "OutOfSync").listing(rule.ChangeRender), "values", "out of sync syncs"},
	} {
		applications := []document.Document{test.application.deployed(first).Document}
		row := preview.Forecast(compiled(t, plainSet, classRule("c", "changes: [create, "+test.kinds+"]")), live, applications, applications)[0]
		if got := strings.TrimSpace(fmt.Sprintf("%s %s", row.Effect, row.Outlook)); got != test.want {
			t.Errorf("with %s automatic: %q, want %q, for\n%s", test.kinds, got, test.want, test.application.YAML())
		}
	}
}
