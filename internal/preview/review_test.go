package preview_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func gated(more string) string {
	return classRule("charts", "changes: [chart_version], waves: [{name: dev, matchLabels: {env: dev}, approval: true}, {name: prod}], "+more)
}

var approvalOfNewChart = ruleOf("Approval", "go", "wave: dev, revisions: [1.1.0]")

func inWave(env string, desired revisions) app {
	return comparedAt(desired, "OutOfSync").deployed(first).with("metadata.name", env).with("metadata.labels.env", env)
}

func TestReviewSaysWhatWaitsForAPerson(t *testing.T) {
	render := func(_ context.Context, _ document.Document, from, to []string) (before, after manifest.Render, _ error) {
		switch secret := (manifest.Render{{"apiVersion": "v1", "kind": "Secret"}}); {
		case to[0] == "9.9.9":
			return nil, nil, errors.New("no such chart")
		case to[1] == "secrets":
			return secret, secret, nil
		}
		return manifest.Render{{"kind": "ConfigMap", "data": fmt.Sprint(from)}}, manifest.Render{{"kind": "ConfigMap", "data": fmt.Sprint(to)}}, nil
	}
	for _, c := range []struct {
		rules          []string
		desired        revisions
		revision, want string
	}{
		{nil, first, "1.1.0", " Automatic;  Automatic"},
		{[]string{attachable["waves"]}, first, "1.1.0", "step 1 Automatic; step 2 Held"},
		{[]string{gated("")}, first, "1.0.0", "dev NoChange; prod NoChange"},
		{[]string{gated("")}, first, "1.1.0", "dev NeedsApproval; prod BehindPerson"},
		{[]string{gated(""), approvalOfNewChart}, first, "1.1.0", "dev Automatic; prod Automatic"},
		{[]string{gated(""), approvalOfNewChart}, first, "1.2.0", "dev NeedsApproval; prod BehindPerson"},
		{[]string{gated("")}, first, "9.9.9", "dev Unknown; prod Unknown"},
		{[]string{gated("")}, first, "secrets", "dev Unknown; prod Unknown"},
		{[]string{gated("")}, first, "feature", "dev Held; prod Held"},
		{[]string{gated(""), approvalOfNewChart}, newValues, "1.1.0", "dev Held; prod Held"},
		{[]string{gated("onMixed: split"), approvalOfNewChart}, newValues, "1.1.0", "dev Automatic; prod Automatic"},
	} {
		reviewer := preview.Reviewer{Target: compiled(t, plainSet, c.rules...).Document, Render: render}
		for _, env := range []string{"dev", "prod"} {
			reviewer.Applications = append(reviewer.Applications, inWave(env, c.desired).with("spec.syncPolicy.automated", map[string]any{}).Document)
		}
		revision := preview.Revision{Name: c.revision}
		origin, err := revision.OriginIn(reviewer.Applications)
		if err != nil {
			t.Fatal(err)
		}
		review, err := reviewer.Review(t.Context(), preview.Review{}, revision, origin)
		var got []string
		for _, p := range review.Applications {
			got = append(got, p.Wave+" "+string(p.Fate))
		}
		if strings.Join(got, "; ") != c.want || err != nil {
			t.Errorf("%s under %s gives %q and %v, want %q", c.revision, c.rules, got, err, c.want)
		}
	}
}

func TestReviewKnowsWhatTheAgentHolds(t *testing.T) {
	forced := document.Document{"apiVersion": "v1", "kind": "Secret"}
	forced.Set("Force=true", "metadata", "annotations", "argocd.argoproj.io/sync-options")
	reviewer := preview.Reviewer{
		Render: func(context.Context, document.Document, []string, []string) (before, after manifest.Render, _ error) {
			return manifest.Render{forced}, manifest.Render{forced}, nil
		},
		Cluster: func(context.Context, string, string) (guard.Cluster, error) {
			return guard.Cluster{Resources: slices.Values([]manifest.Resource{})}, nil
		},
	}
	values, charts := classRule("values", "changes: [values]"), classRule("charts", "changes: [chart_version]")
	rejected := status.PendingChange{Key: change.Key{Part: change.ChartVersion, Origin: "web", Revision: "1.1.0"}, Held: true}
	aside := status.PendingChange{Key: change.Key{Part: change.Commit, Origin: "values", Revision: "bbb"}, Held: true, Aside: true}
	undone := status.PendingChange{Key: aside.Key, Held: true, Disposition: "Rejected"}
	splitting := classRule("charts", "changes: [chart_version], onMixed: split")
	beside := func(held change.Part) app {
		return inWave("dev", first).reporting(status.Status{Reason: status.ManualChange, Pending: []status.PendingChange{{Key: change.Key{Part: held}, Held: true}}})
	}
	otherPath := inWave("dev", first).Clone().List("status", "history")
	document.Document(otherPath[0].(map[string]any)).Objects("sources")[1]["path"] = "old"
	for name, c := range map[string]struct {
		rules       []string
		application app
		revision    string
		want        preview.Fate
	}{
		"nothing":    {[]string{values}, inWave("dev", first), "secrets", preview.Automatic},
		"a rollback": {[]string{values}, inWave("dev", newValues).reporting(status.Status{Reason: status.RolledBack}), "secrets", preview.Unknown},
		"a guard":    {[]string{values, ruleOf("ChangeGuard", "keys", "hold: [{kind: Secret, actions: [delete]}]")}, inWave("dev", first), "secrets", preview.Unknown},
		"a chart that was rolled back": {
			[]string{charts}, inWave("dev", newChart).reporting(status.Status{Reason: status.RolledBack, Pending: []status.PendingChange{rejected}}), "1.1.0", preview.Held,
		},
		"a chart beside values that were rolled back": {
			[]string{classRule("all", "changes: [chart_version, values], onMixed: split, waves: [{name: dev}]")}, inWave("dev", newValues).reporting(status.Status{Reason: status.RolledBack, Pending: []status.PendingChange{undone}}), "1.1.0", preview.Held,
		},
		"a split beside a held path": {
			[]string{splitting}, inWave("dev", first).with("status.history", otherPath).with("status.operationState", nil), "1.1.0", preview.Held,
		},
		"a split beside a held destination": {[]string{splitting}, beside(change.Whole), "1.1.0", preview.Held},
		"a split beside held settings":      {[]string{splitting}, beside(change.FixedSettings), "1.1.0", preview.Held},
		"a split beside held sync options":  {[]string{splitting}, beside(change.Options), "1.1.0", preview.Automatic},
		"a chart beside held sync options":  {[]string{charts}, beside(change.Options), "1.1.0", preview.Held},
		"a split beside held inline values": {[]string{splitting}, beside(change.Inline), "1.1.0", preview.Automatic},
		"a guard of that split":             {[]string{splitting, ruleOf("ChangeGuard", "data", "maxDeletions: 0")}, beside(change.Inline), "1.1.0", preview.Held},
		"a chart beside values that need an approval": {
			[]string{charts, classRule("values", "changes: [values], waves: [{name: dev, approval: true}]")}, inWave("dev", newValues), "1.1.0", preview.NeedsApproval,
		},
		"no known baseline": {[]string{charts}, inWave("dev", first).reporting(status.Status{Reason: status.UnknownBaseline}), "1.1.0", preview.Held},
		"a chart beside it": {
			[]string{charts}, inWave("dev", newValues).reporting(status.Status{Pending: []status.PendingChange{aside}}), "1.1.0", preview.Automatic,
		},
	} {
		reviewer.Target, reviewer.Applications = compiled(t, plainSet, c.rules...).Document, []document.Document{c.application.Document}
		revision := preview.Revision{Name: c.revision}
		origin, _ := revision.OriginIn(reviewer.Applications)
		if review, err := reviewer.Review(t.Context(), preview.Review{}, revision, origin); err != nil || review.Applications[0].Fate != c.want {
			t.Errorf("with %s it is %+v and %v, want %s", name, review.Applications, err, c.want)
		}
	}
}

func TestReviewPromisesNoGuardForWhatPinnedValuesWouldDelete(t *testing.T) {
	claim := document.Document{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": map[string]any{"name": "data"}}
	reviewer := preview.Reviewer{
		Target: compiled(t, plainSet, anyChange, ruleOf("ChangeGuard", "data", "hold: [{kind: PersistentVolumeClaim, actions: [delete]}]")).Document,
		Render: func(_ context.Context, _ document.Document, from, to []string) (before, after manifest.Render, _ error) {
			return manifest.Render{{"kind": "ConfigMap", "data": from[0]}}, manifest.Render{{"kind": "ConfigMap", "data": to[0]}}, nil
		},
		Cluster: func(context.Context, string, string) (guard.Cluster, error) {
			return guard.Cluster{Resources: slices.Values([]manifest.Resource{{Object: manifest.ObjectOf(claim), Live: claim}})}, nil
		},
	}
	for values, want := range map[string]preview.Fate{"": preview.Held, "# argosync has pinned held value files here.\nclaim: true": preview.Unknown} {
		application := inWave("dev", first)
		if values != "" {
			application.Objects("status", "history")[0].Objects("sources")[0].Set(values, "helm", "values")
		}
		reviewer.Applications = []document.Document{application.Document}
		revision := preview.Revision{Name: "1.1.0"}
		origin, _ := revision.OriginIn(reviewer.Applications)
		review, err := reviewer.Review(t.Context(), preview.Review{}, revision, origin)
		if err != nil || review.Applications[0].Fate != want || (review.Differences[0].Guarded != "") != (want == preview.Held) {
			t.Errorf("after a sync with %q it is %+v and %v, want %s", values, review, err, want)
		}
	}
}

func TestARevisionFindsItsSource(t *testing.T) {
	application := parse(t, `spec: {sources: [{repoURL: "https://charts", chart: web}, {repoURL: "https://me:secret@git/team/values.git"}, {repoURL: "git@git:team/more"}]}`)
	for want, revision := range map[string]preview.Revision{
		"web":                         {Name: "v1.2.0"},
		"https://git/team/values.git": {Name: "v1.2.0", Source: "team/values"},
		"git@git:team/more":           {Name: "main", Source: "team/more.git"},
		"say which with --source":     {Name: "main"},
		`no source is called "alues"`: {Name: "main", Source: "alues"},
	} {
		origin, err := revision.OriginIn([]document.Document{application})
		if got := fmt.Sprint(origin, err); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%+v gives %s, want %s", revision, got, want)
		}
	}
}

func TestForecastKnowsOfApprovals(t *testing.T) {
	before := compiled(t, plainSet, gated("")).Document
	current := []document.Document{inWave("dev", newBoth).reporting(status.Status{Reason: status.AwaitingApproval, Unchanged: []string{newBoth.commit}}).Document}
	for want, approval := range map[preview.Outlook]string{preview.Syncs: approvalOfNewChart, "": strings.Replace(approvalOfNewChart, "1.1.0", "1.0.0", 1)} {
		after := compiled(t, plainSet, gated(""), approval)
		if got := preview.Forecast(after, before, current, current)[0].Outlook; got != want {
			t.Errorf("%s gives %q, want %q", approval, got, want)
		}
		if releases := preview.Releases(before, after.Document, current, current); len(releases) > 0 {
			t.Errorf("an approval needs release_held for %v", releases)
		}
	}
}

func TestForecastPromisesNoSyncPastAGuard(t *testing.T) {
	guard := ruleOf("ChangeGuard", "data", "maxDeletions: 0")
	current := []document.Document{inWave("dev", newChart).reporting(status.Status{Reason: status.AwaitingApproval}).Document}
	before, after := compiled(t, plainSet, gated(""), guard).Document, compiled(t, plainSet, gated(""), guard, approvalOfNewChart)
	if got := preview.Forecast(after, before, current, current)[0].Outlook; got != "syncs unless a guard objects" {
		t.Errorf("an approval gives %q", got)
	}
}

func TestPlanSaysThatAnApprovalMayMeanEitherOfTwoCharts(t *testing.T) {
	waiting := status.Status{Reason: status.AwaitingApproval}
	web, mesh := inWave("dev", newChart).reporting(waiting).Document, inWave("dev", first).with("metadata.name", "mesh").Document
	mesh.Sources()[0]["chart"] = "mesh"
	current := []document.Document{web, mesh}
	for approval, isClear := range map[string]bool{approvalOfNewChart: false, ruleOf("Approval", "go", "wave: dev, source: web, revisions: [1.1.0]"): true} {
		proposal := preview.Proposal{Result: compiled(t, plainSet, gated(""), approval), Live: compiled(t, plainSet, gated("")).Document}
		outlook := preview.Forecast(proposal.Result, proposal.Live, current, current)[0].Outlook
		report := fmt.Sprint(proposal.Report(current, current))
		if (outlook != "") != isClear || strings.Contains(report, "Approval is ambiguous") == isClear {
			t.Errorf("%s gives %q and %s", approval, outlook, report)
		}
	}
}
