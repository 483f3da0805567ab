package diff_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// charts has the objects of each version. NAME stands for the Application.
var charts = map[string][]string{
	"1": {
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, data: {a: old-secret}}",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {file: "a\nb\nc\n", mode: "x\e[2J"}, list: [1, 2]}`,
	},
	"2": {
		"{apiVersion: batch/v1, kind: Job, metadata: {generateName: NAME-}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, data: {a: new-secret, b: new-secret}}",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {file: "a\nbb\nc\n"}, list: [1, 5, 2]}`,
	},
}

func move(name, values, to string) diff.Move {
	application, _ := document.Parse(fmt.Sprintf("{metadata: {name: %s}, spec: {destination: {namespace: ns-%[1]s}, source: {chart: web, helm: {values: %s}}}}", name, values))
	return diff.Move{Application: application, Summary: "chart 1 -> " + to, From: []string{"1"}, To: []string{to}}
}

func renderer(calls *atomic.Int32) diff.Renderer {
	return func(_ context.Context, application document.Document, from, to []string) (before, after manifest.Render, _ error) {
		render := func(version string) (objects manifest.Render) {
			for _, text := range charts[version] {
				object, _ := document.Parse(strings.ReplaceAll(text, "NAME", application.Name()))
				objects = append(objects, object)
			}
			return objects
		}
		if calls.Add(1); charts[to[0]] == nil {
			return nil, nil, errors.New("`helm template --set password=secret` failed")
		}
		return render(from[0]), render(to[0]), nil
	}
}

func guardOn(pattern rule.ObjectPattern) *policy.Policy {
	return &policy.Policy{Prune: true, Guards: []rule.ChangeGuard{{Meta: rule.Meta{Name: "data"}, Hold: []rule.GuardedObjects{{ObjectPattern: pattern}}}}}
}

func runsFirstChart(_ context.Context, _, name string) (guard.Cluster, error) {
	if name == "down" {
		return guard.Cluster{}, errors.New("no answer")
	}
	var resources []manifest.Resource
	for _, text := range charts["1"] {
		live, _ := document.Parse(strings.ReplaceAll(text, "NAME", name))
		live.Set("ns-"+name, "metadata", "namespace")
		resources = append(resources, manifest.Resource{Object: manifest.ObjectOf(live), Live: live, Desired: live})
	}
	return guard.Cluster{Resources: slices.Values(resources)}, nil
}

func TestTheGuardsJudgeTheLiveObjects(t *testing.T) {
	comparison := diff.Comparison{Render: renderer(new(atomic.Int32)), Limit: 10, Cluster: runsFirstChart, Policy: guardOn(rule.ObjectPattern{Kind: "ConfigMap"})}
	for _, c := range [][3]string{
		{"web", "2", `guard "data" holds it, as it would update ConfigMap ns-web/web`}, {"web", "1", ""}, {"down", "1", "a guard cannot judge it: no answer"},
	} {
		if got := comparison.Of(t.Context(), []diff.Move{move(c[0], "a", c[1])})[0].Guarded; got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
}

func TestTheGuardsLeaveOutWhatTheAgentKeeps(t *testing.T) {
	comparison := diff.Comparison{Render: renderer(new(atomic.Int32)), Limit: 2, Cluster: runsFirstChart, Policy: guardOn(rule.ObjectPattern{Kind: "PersistentVolumeClaim"})}
	moves := []diff.Move{move("kept", "a", "2"), move("web1", "a", "2"), move("web2", "a", "2")}
	claim := manifest.Object{Kind: "PersistentVolumeClaim", Namespace: "ns-kept", Name: "kept"}
	report := status.Status{Version: status.Version, Kept: []uint32{observed.HashOf(claim)}}
	moves[0].Application.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
	var guarded []string
	for _, d := range comparison.Of(t.Context(), moves) {
		if d.Guarded != "" {
			guarded = append(guarded, d.Applications...)
		}
	}
	if want := []string{"web1", "web2"}; !slices.Equal(guarded, want) {
		t.Errorf("%v would wait for a person, want %v", guarded, want)
	}
}

func TestOnlyWhatASyncDeletesIsShownAsDeleted(t *testing.T) {
	const (
		claim  = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web, %s}}"
		widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, %s}}"
		pod    = "{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {helm.sh/hook: %s}}}"
	)
	plain, guards := fmt.Sprintf(claim, ""), guardOn(rule.ObjectPattern{Kind: "*"})
	guards.Guards[0].Hold[0].Actions = []rule.Action{rule.ActionUpdate, rule.ActionDelete}
	for name, c := range map[string]struct{ before, after, want, guarded string }{
		"a random test":         {fmt.Sprintf(pod, "a", "test"), fmt.Sprintf(pod, "b", "test"), "", ""},
		"a random hook":         {fmt.Sprintf(pod, "a", "pre-upgrade"), fmt.Sprintf(pod, "b", "pre-upgrade"), "- Pod a (a hook, which is not deleted); + Pod b", ""},
		"a delete hook":         {fmt.Sprintf(pod, "a", "pre-delete"), fmt.Sprintf(pod, "a", "post-delete"), "~ Pod a", "update Pod ns-web/a"},
		"the same delete hook":  {fmt.Sprintf(pod, "a", "post-delete"), fmt.Sprintf(pod, "a", "post-delete"), "", ""},
		"its own namespace":     {plain, fmt.Sprintf(claim, "namespace: ns-web"), "~ PersistentVolumeClaim ns-web/web", ""},
		"no namespace any more": {fmt.Sprintf(claim, "namespace: ns-web"), plain, "~ PersistentVolumeClaim web", ""},
		"a cluster-scoped kind": {fmt.Sprintf(widget, ""), fmt.Sprintf(widget, "namespace: other"), "~ Widget other/w", ""},
		"another namespace": {
			plain, fmt.Sprintf(claim, "namespace: other"), "- PersistentVolumeClaim web; + PersistentVolumeClaim other/web",
			"delete PersistentVolumeClaim ns-web/web",
		},
		"it is skipped": {plain, fmt.Sprintf(claim, "annotations: {argocd.argoproj.io/hook: Skip}"), "~ PersistentVolumeClaim web", "update PersistentVolumeClaim ns-web/web"},
		"it becomes a test": {
			plain, fmt.Sprintf(claim, "annotations: {helm.sh/hook: test}"), "- PersistentVolumeClaim web",
			"delete PersistentVolumeClaim ns-web/web, update PersistentVolumeClaim ns-web/web",
		},
	} {
		before, _ := document.Parse(c.before)
		after, _ := document.Parse(c.after)
		m := move("web", "''", "2")
		m.Application.Set([]any{map[string]any{"group": "example.com", "kind": "Widget", "name": "w"}}, "status", "resources")
		var resources []manifest.Resource
		if live := manifest.ObjectOf(before); !manifest.IsHook(before) {
			if live.Kind != "Widget" {
				live.Namespace = "ns-web"
			}
			resources = append(resources, manifest.Resource{Object: live, Live: before, Desired: before})
		}
		d := diff.Comparison{
			Limit: 1, Policy: guards,
			Render: func(context.Context, document.Document, []string, []string) (manifest.Render, manifest.Render, error) {
				return manifest.Render{before}, manifest.Render{after}, nil
			},
			Cluster: func(context.Context, string, string) (guard.Cluster, error) {
				return guard.Cluster{Resources: slices.Values(resources)}, nil
			},
		}.Of(t.Context(), []diff.Move{m})[0]
		objects := slices.DeleteFunc(d.Lines(100), func(line string) bool { return line[0] == ' ' })
		_, guarded, _ := strings.Cut(d.Guarded, "it would ")
		if got := strings.Join(objects, "; "); got != c.want || guarded != c.guarded {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, guarded, c.want, c.guarded)
		}
	}
}

func TestEachDifferenceIsShownOnce(t *testing.T) {
	comparison := diff.Comparison{Render: renderer(new(atomic.Int32)), Limit: 10, Cluster: runsFirstChart, Policy: guardOn(rule.ObjectPattern{Kind: "PersistentVolumeClaim"})}
	moves := []diff.Move{move("web-dev", "''", "2"), move("web-old", "''", "3"), move("web-prod", "'#'", "2"), {Application: move("web-new", "a", "").Application, Summary: "create", Note: "It is new."}}
	const want = `web-dev, web-prod: chart 1 -> 2
  - PersistentVolumeClaim web-dev
  + Job web-dev-
  ~ ConfigMap web-dev
      /data/file:
  -     b
  +     bb
      /data/mode: "x\u001b[2J" -> (absent)
      /list:
  +     - 5
  ~ Secret web-dev
      /data/a: (masked) -> (masked)
      /data/b: (absent) -> (masked)
  Waits for a person: guard "data" holds it, as it would delete PersistentVolumeClaim ns-web-dev/web-dev.
  The names are those in web-dev.
  The values of Secrets are not compared.

web-old: chart 1 -> 3
  Not rendered: ` + "`helm template ...` failed" + `

web-new: create
  Not rendered: It is new.`
	if got := strings.Join(diff.Text(comparison.Of(t.Context(), moves), 100), "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestALargeSetIsRenderedOnceForEachSetOfValues(t *testing.T) {
	for _, c := range []struct {
		values, renders int
		guards          *policy.Policy
		want            string
	}{
		{3, 3, nil, "Rendered for 3 of the 100."},
		{50, 10, nil, "the limit is 10 different"},
		// One render cannot speak for a namespace that a guard tells apart.
		{3, 10, guardOn(rule.ObjectPattern{Namespace: "ns-web-07"}), `web-07: chart 1 -> 2`},
	} {
		var moves []diff.Move
		for i := range 100 {
			moves = append(moves, move(fmt.Sprintf("web-%02d", i), fmt.Sprint("v", i%c.values), "2"))
		}
		var calls atomic.Int32
		text := strings.Join(diff.Text(diff.Comparison{Render: renderer(&calls), Limit: 10, Cluster: runsFirstChart, Policy: c.guards}.Of(t.Context(), moves), 100), "\n")
		if int(calls.Load()) != c.renders || !strings.Contains(text, c.want) {
			t.Errorf("%d renders, want %d and %q in:\n%s", calls.Load(), c.renders, c.want, text)
		}
	}
}

func TestTextIsBounded(t *testing.T) {
	huge := diff.Object{Object: manifest.Object{Kind: "ConfigMap", Name: "huge"}, Change: diff.Changed}
	for i := range 100 {
		huge.Fields = append(huge.Fields, manifest.Field{Pointer: fmt.Sprint("/data/", i), From: strings.Repeat("x", 5000), To: strings.Repeat("y\n", 5000)})
	}
	var differences []diff.Difference
	for i := range 200 {
		d := diff.Difference{Applications: []string{fmt.Sprint("web-", i)}, RenderedFor: "web"}
		for range 1 + i%2*500 {
			d.Objects = append(d.Objects, huge)
		}
		differences = append(differences, d)
	}
	text := strings.Join(diff.Text(differences, 150), "\n")
	for _, part := range []string{"the fields of 1 objects are left out", "and 486 more objects", "Not shown: web-10, "} {
		if !strings.Contains(text, part) || strings.Count(text, "\n") > 200 {
			t.Fatalf("want %q in 200 lines:\n%s", part, text)
		}
	}
}

func TestInlineValuesAreShownOnlyOnRequest(t *testing.T) {
	render := func(_ context.Context, _ document.Document, _, to []string) (before, after manifest.Render, _ error) {
		if to[0] == "broken" {
			return nil, nil, errors.New("hunter2 is too short")
		}
		data := map[string]any{"url": "db://aHVudGVyMg==", "list": []any{map[string]any{"key": "  line-two"}}, "image": "web:latest"}
		return manifest.Render{{"kind": "ConfigMap", "data": map[string]any{"url": "db://hunter2"}}}, manifest.Render{{"kind": "ConfigMap", "data": data}}, nil
	}
	const values = `'{db: {password: hunter2}, key: "line-one\nline-two", image: {tag: latest}}'`
	moves := []diff.Move{move("a", values, "2"), move("b", values, "broken")}
	const want = `a: chart 1 -> 2
  ~ ConfigMap 
      /data/image: (absent) -> "web:latest"
      /data/list:
  +     - key: (hidden)
      /data/url: changed (hidden)
  (hidden) may come from an inline value. To see it, run argosync diff with --show-values.

b: chart 1 -> broken
  Not rendered: (hidden) is too short`
	if got := strings.Join(diff.Text(diff.Comparison{Render: render, Limit: 10}.Of(t.Context(), moves), 100), "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	got := strings.Join(diff.Text(diff.Comparison{Render: render, Limit: 10, ShowValues: true}.Of(t.Context(), moves), 100), "\n")
	if !strings.Contains(got, `"db://hunter2" -> "db://aHVudGVyMg=="`) || !strings.Contains(got, "hunter2 is too short") {
		t.Error(got)
	}
}
