package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// reported returns an Application on which the agent has reported one kind of change, or nothing.
func reported(name, syncStatus string, kind rule.Change) document.Document {
	application := comparedAt(first, syncStatus).with("metadata.name", name)
	if kind != "" {
		application = application.deployed(first).listing(kind)
	}
	return application.Document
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
		for _, release := range preview.Releases(live.Document, next.Document, applications, nil) {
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
		if got := fmt.Sprint(preview.Releases(waves("dev"), waves(dev), []document.Document{gated, unreported}, nil)); got != want {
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
		if len(preview.Releases(byAgent.Document, next, applications, nil)) != 1 || len(preview.HeldByArgoCD(byArgoCD, next, applications, nil)) != 1 {
			t.Errorf("nothing is released by %s", override)
		}
	}
}

func TestReleasesReadsTheApplicationAsWellAsItsStatus(t *testing.T) {
	const values, suspected = "values aaa -> bbb", "not Synced"
	claiming := func(kinds string) []string { return []string{classRule("c", "changes: ["+kinds+"]")} }
	type edit struct{ before, after []string }
	var (
		addValues  = edit{claiming("create"), claiming("create, values")}
		addChart   = edit{claiming("create"), claiming("create, chart_version")}
		addSource  = edit{claiming("create"), claiming("create, source")}
		addRender  = edit{claiming("create"), claiming("create, render")}
		addAny     = edit{claiming("create"), append(claiming("create"), anyChange)}
		keepRender = edit{claiming("render"), claiming("render, create")}
		handBack   = edit{before: claiming("create")}
		// Argo CD takes over from an agent that would have shipped the values too.
		handBackValues = edit{before: claiming("values")}
		dropImageKey   = edit{
			append(claiming("values"), classRule("images", "changes: [image], sync: manual")),
			append(claiming("values"), classRule("images", "changes: [image], sync: manual, imageKeys: [image]")),
		}
	)
	outOfSync := func(target revisions) app { return comparedAt(target, "OutOfSync").deployed(first) }
	synced := func(target revisions) app { return comparedAt(target, "Synced").deployed(first) }
	unchanged := func(revision string) status.Status { return status.Status{Unchanged: []string{revision}} }
	rolledBack := status.Status{Pending: []status.PendingChange{{Kinds: []rule.Change{rule.ChangeValues}, Summary: values, Held: true}}}
	partial := document.Document{"resources": []any{map[string]any{"kind": "ConfigMap", "name": "web"}}}
	missing := []any{map[string]any{"kind": "ConfigMap", "name": "web", "status": "OutOfSync"}}
	pinned := synced(first)
	pinned.Objects("status", "history")[0].Objects("sources")[0]["targetRevision"] = first.chart

	for name, test := range map[string]struct {
		application app
		edit        edit
		want        string
	}{
		"the status lists only a chart":      {outOfSync(newBoth).listing(rule.ChangeChartVersion), addValues, values},
		"the status lists nothing":           {outOfSync(newValues).listing(), addValues, values},
		"there is no status":                 {outOfSync(newValues), addValues, values},
		"another kind turns automatic":       {outOfSync(newValues), addChart, ""},
		"both name one change":               {outOfSync(newValues).reporting(rolledBack), addValues, values},
		"Synced at an undeployed commit":     {synced(newValues).listing(), addValues, values},
		"Synced at an undeployed chart":      {synced(newChart), addChart, "chart 1.0.0 -> 1.1.0"},
		"Synced, and only the status knows":  {synced(first).listing(rule.ChangeValues), addValues, "values"},
		"Synced at what was deployed":        {synced(first), addAny, ""},
		"Synced with no history":             {comparedAt(first, "Synced"), addAny, ""},
		"Synced before an edit of the spec":  {synced(first).with("spec.destination.name", "other"), addValues, "no current comparison"},
		"history has the exact version":      {pinned, addAny, ""},
		"the commit renders the same":        {synced(newValues).reporting(unchanged("bbb")), addValues, ""},
		"an older commit rendered the same":  {synced(newValues).reporting(unchanged("abc")), addValues, values},
		"only commits render the same":       {synced(newChart).reporting(unchanged("1.1.0")), addChart, "chart 1.0.0 -> 1.1.0"},
		"the last entry of history counts":   {synced(newValues).deployed(newValues), addValues, ""},
		"a sync without history deployed it": {comparedAt(newBoth, "OutOfSync").synced(newValues, "Succeeded", nil), addValues, ""},
		"a sync without history did not":     {comparedAt(newValues, "Synced").synced(first, "Succeeded", nil), addValues, values},
		"a failed sync deploys nothing":      {outOfSync(newValues).synced(newValues, "Failed", nil), addValues, values},
		"nor does a partial sync":            {synced(newValues).synced(newValues, "Succeeded", partial), addValues, values},
		"nor does a dry run":                 {outOfSync(newValues).synced(newValues, "Succeeded", document.Document{"dryRun": true}), addValues, values},
		"local manifests were deployed":      {outOfSync(first).deployed(revisions{}), addValues, suspected},
		"no history, whatever the status":    {comparedAt(newBoth, "OutOfSync").listing(rule.ChangeChartVersion), addValues, suspected},
		"no comparison, whatever the status": {comparedAt(first, "Unknown").deployed(first).listing(rule.ChangeChartVersion), addValues, suspected},

		"drift is not values":                  {outOfSync(first), addValues, ""},
		"drift may be a new destination":       {outOfSync(first), addSource, suspected},
		"a chart explains OutOfSync":           {outOfSync(newChart), addSource, ""},
		"a chart does not explain an absence":  {outOfSync(newChart).with("status.resources", missing).with("status.health.status", "Missing"), addSource, suspected},
		"render turns automatic":               {synced(first).listing(rule.ChangeRender), addRender, "render"},
		"drift may be a render change":         {outOfSync(first), addRender, suspected},
		"values may hide a render change":      {outOfSync(newValues), addRender, suspected},
		"Synced hides no render change":        {synced(first), addRender, ""},
		"any does not claim render":            {outOfSync(first).listing(rule.ChangeRender), addAny, ""},
		"render was automatic already":         {outOfSync(first).listing(rule.ChangeRender), keepRender, ""},
		"Argo CD would ship a render change":   {synced(first).listing(rule.ChangeRender), handBack, "render"},
		"Argo CD would ship a held hook":       {synced(newValues), handBack, values},
		"Argo CD would ship an automatic hook": {synced(newValues), handBackValues, ""},
		"Argo CD would undo a rollback":        {synced(newValues).reporting(rolledBack), handBackValues, values},
		"Argo CD would have nothing to ship":   {synced(newValues).reporting(unchanged("bbb")), handBack, ""},
		"a held image would count as values":   {outOfSync(first).listing(rule.ChangeImage), dropImageKey, "image"},
	} {
		live, next := compiled(t, plainSet, test.edit.before...), compiled(t, plainSet, test.edit.after...)
		var got string
		for _, release := range preview.Releases(live.Document, next.Document, []document.Document{test.application.Document}, nil) {
			got += release.Change
		}
		if got != test.want {
			t.Errorf("%s: releases %q, want %q", name, got, test.want)
		}
	}
}

func TestAnUnreadablePolicyHoldsEverything(t *testing.T) {
	next := compiled(t, plainSet, chartsOnly).Document
	live := next.Clone()
	live.Template().Set(`{"version": 99}`, "metadata", "annotations", policy.Annotation)
	applications := []document.Document{comparedAt(newChart, "Synced").deployed(first).Document, reported("done", "Synced", "")}
	if got, want := fmt.Sprint(preview.Releases(live, next, applications, nil)), "[web (chart 1.0.0 -> 1.1.0)]"; got != want {
		t.Errorf("releases %s, want %s", got, want)
	}
}

func TestTheWaveComesFromLabelsAndNotFromTheStatus(t *testing.T) {
	in := func(env string) []document.Document {
		return []document.Document{comparedAt(newChart, "OutOfSync").deployed(first).listing().with("metadata.labels.env", env).Document}
	}
	// The status says that the Application is in prod, which never waits.
	waves := func(changes, gate string) *compile.Result {
		return compiled(t, plainSet, classRule("c", "changes: ["+changes+"], waves: [{name: prod, matchLabels: {env: prod}}, {name: late, "+gate+"}]"))
	}
	for _, changes := range []string{"chart_version", "any"} {
		gated, open := waves(changes, "maxUpdate: 0"), waves(changes, "")
		for _, test := range []struct {
			next      *compile.Result
			now, then string
			want      int
		}{{open, "late", "late", 1}, {gated, "late", "prod", 1}, {gated, "late", "late", 0}, {open, "prod", "late", 0}} {
			byAgent := preview.Releases(gated.Document, test.next.Document, in(test.now), in(test.then))
			byArgoCD := preview.HeldByArgoCD(gated, test.next.Document, in(test.now), in(test.then))
			if len(byAgent)+len(byArgoCD) != test.want {
				t.Errorf("%s, from %s to %s: releases %v and %v, want %d", changes, test.now, test.then, byAgent, byArgoCD, test.want)
			}
		}
	}
}

func TestMovingAheadOfAWaveThatWaitsForAPersonReleases(t *testing.T) {
	const waves = "{name: dev, matchLabels: {env: dev}}, {name: staging, matchLabels: {env: staging}, approval: true}, {name: prod}"
	set := compiled(t, plainSet, classRule("c", "changes: [chart_version], waves: ["+waves+"]")).Document
	in := func(name, env string, desired revisions, syncStatus string) document.Document {
		return comparedAt(desired, syncStatus).deployed(first).with("metadata.name", name).with("metadata.labels.env", env).Document
	}
	moved := []document.Document{in("late", "dev", newChart, "OutOfSync")}
	for want, staging := range map[string]document.Document{
		"[late (chart 1.0.0 -> 1.1.0)]": in("gated", "staging", newChart, "OutOfSync"),
		"[]":                            in("gated", "staging", first, "Synced"),
	} {
		current := []document.Document{staging, in("late", "prod", newChart, "OutOfSync")}
		if got := fmt.Sprint(preview.Releases(set, set, current, moved)); got != want {
			t.Errorf("releases %s, want %s", got, want)
		}
	}
}
