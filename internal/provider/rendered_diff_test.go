package provider_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func TestPlanShowsTheRenderedDifference(t *testing.T) {
	f := newFleet(t)
	chart := sandboxtest.Chart()
	chart["templates/new.yaml"] = `{apiVersion: v1, kind: Secret, metadata: {name: "{{ .Release.Name }}-key"}, stringData: {key: hunter2}}`
	must(t, f.argo.PublishChart(t.Context(), f.name, "2.0.0", chart))
	first := f.manifest("dev", "prod")
	bumped := with(first, chartVersion, "2.0.0")
	w := newWorkspace(t, f.config(first, wait))
	w.apply()
	plan := func(config string, arguments ...string) string {
		t.Helper()
		w.write("main.tf", config)
		return w.run(append([]string{"plan"}, arguments...)...)
	}
	expect := func(output string, phrases ...string) {
		t.Helper()
		if !saying(phrases...).MatchString(output) || strings.Contains(output, "hunter2") {
			t.Errorf("want %q in:\n%s", phrases, output)
		}
	}

	const guard = `
resource "argosync_change_guard" "test" {
  name = "keys"
  hold = [{ kind = "Secret", actions = ["create"] }]
}
`
	guarded := plan(guard + f.config(bumped, "rules = [argosync_change_guard.test.rule]"))
	expect(guarded, "Rendered difference of "+f.name, f.name+"-dev, "+f.name+"-prod: chart 1.0.0 -> 2.0.0", "+ Secret "+f.name+"-dev-key",
		"~ ConfigMap "+f.name+"-dev", `/data/chartVersion: "1.0.0" -> "2.0.0"`, `guard "keys" holds it`)
	if strings.Count(guarded, "+ Secret") != 1 {
		t.Errorf("the same difference is shown twice:\n%s", guarded)
	}
	values := map[string]any{"message": "second"}
	expect(plan(f.config(with(first, helmValues, values))), "Not rendered", "only once it is written")
	expect(plan(f.config(with(bumped, helmValues, values))), "+ Secret", "This leaves out values")
	expect(plan(f.config(with(first, chartVersion, "9.9.9"))), "chart 1.0.0 -> 9.9.9", "Not rendered")

	// Through a proxy that counts: only a plan of a change renders, and none writes.
	var renders, writes atomic.Int32
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/manifests"):
			renders.Add(1)
		case r.URL.Query().Has("refresh"), r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/generate") && !r.URL.Query().Has("dryRun"):
			writes.Add(1)
		}
		upstream.ServeHTTP(w, r)
	})
	plan(f.config(first, wait), "-detailed-exitcode")
	f.connection += "render_diff = false\n"
	if off := plan(f.config(bumped, wait)); strings.Contains(off, "Rendered difference") || renders.Load() > 0 {
		t.Errorf("there have been %d renders:\n%s", renders.Load(), off)
	}
	f.connection = strings.TrimSuffix(f.connection, "render_diff = false\n")
	plan(f.config(bumped, wait), "-out=saved")
	equal(t, "the renders of a plan", renders.Load(), 4)
	equal(t, "the writes of all plans", writes.Load(), 0)

	// The fleet moves on: the chart is published again and an Application is made anew, so the difference is no longer that of the plan.
	must(t, f.argo.RepublishChart(t.Context(), f.name, "2.0.0", sandboxtest.Chart()))
	must(t, f.argo.API(t.Context(), http.MethodDelete, "/api/v1/applications/"+f.name+"-prod", nil, nil))
	w.run("apply", "saved")
	equal(t, "the version in prod", f.deployed("prod", "chartVersion"), "2.0.0")
}
