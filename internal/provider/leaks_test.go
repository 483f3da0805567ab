package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestPlanAndApplyShowNothingOfASensitiveManifest(t *testing.T) {
	f := newFleet(t)
	publish := func(version, template string) {
		chart := sandboxtest.Chart()
		chart["templates/more.yaml"] = template
		must(t, f.argo.PublishChart(t.Context(), f.name, version, chart))
	}
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-settings"%s}, data: {%s}}`
	publish("2.0.0", fmt.Sprintf(settings, "", ""))
	publish("2.1.0", fmt.Sprintf(settings, "", `pin: {{ int64 .Values.pin | quote }}, key: {{ b64enc .Values.password | quote }}, url: {{ urlquery .Values.password | quote }}`))
	publish("2.2.0", `{{ fail (printf "the password %s is too short" (b64enc .Values.password)) }}`)
	publish("2.3.0", fmt.Sprintf(settings, `, labels: {key: {{ urlquery .Values.password | quote }} }`, ""))
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)

	set := with(with(f.manifest("dev"), chartVersion, "2.0.0"), helmValues, map[string]any{"pin": 48151623, "password": "Zq7xK/w9 vault!"})
	set = with(set, "spec.template.spec.syncPolicy.retry", map[string]any{"limit": 0})
	w := newWorkspace(t, "")
	write := func(set document.Document, timeout string) {
		w.write("set.yaml", set.YAML())
		w.write("main.tf", f.provider()+fmt.Sprintf(`resource "argosync_application_set" "test" {
  manifest = sensitive(file("set.yaml"))
  wait     = true
  timeouts { update = %q }
}`, timeout))
	}
	write(set, "4m")
	w.apply()
	plan, apply := []string{"plan"}, []string{"apply", "-auto-approve"}
	for _, c := range []struct {
		set     document.Document
		timeout string
		command []string
		want    []string
	}{
		{with(set, chartVersion, "2.1.0"), "4m", plan, []string{`/data/chartVersion: "2.0.0" -> "2.1.0"`, "/data/pin"}},
		{with(set, chartVersion, "2.2.0"), "4m", plan, []string{"Not rendered", "is too short"}},
		{with(set, helmValues+".password", "{{ Zq7xK }}"), "4m", plan, []string{"not defined"}},
		{with(with(set, chartVersion, "2.2.0"), "spec.template.spec.source.helm.parameters", []any{map[string]any{"name": "key", "value": "Zq7xK"}}), "4m", apply, []string{"is too short"}},
		{with(set, helmValues+".password", `{{ print "Wq4" "tZ" | mustToDate "2006" }}`), "4m", plan, []string{"error calling"}},
		{with(set, "spec.templatePatch", `{spec: {source: {helm: {values: [Wq4tZ]}}}}`), "4m", plan, []string{"invalid templatePatch"}},
		{with(set, chartVersion, "2.3.0"), "4m", apply, []string{"failed to sync", "Invalid value"}},
		{with(set, "spec.template.spec.source.repoURL", "http://reader:Wq4tZ@"+down.Listener.Addr().String()), "20s", apply, []string{f.name + "-dev"}},
	} {
		write(c.set, c.timeout)
		output, _ := w.command(c.command...).CombinedOutput() // The applies fail, as their phrases show.
		if !saying(c.want...).Match(output) {
			t.Errorf("want %q in:\n%s", c.want, output)
		}
		for _, secret := range []string{"8151623", "Zq7xK", "WnE3eEs", "Wq4tZ"} {
			if strings.Contains(string(output), secret) {
				t.Errorf("%s shows %q:\n%s", c.command[0], secret, output)
			}
		}
	}
}
