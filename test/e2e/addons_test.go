package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// exportErrorRatios stands in for the add-ons' own metrics. Chart 1.1.0 of dns serves errors under staging's load.
func (w *world) exportErrorRatios(response http.ResponseWriter, request *http.Request) {
	for _, name := range []string{"dns-dev", "dns-staging", "mesh-dev", "mesh-staging"} {
		live, err := w.Kube().CoreV1().ConfigMaps(name).Get(request.Context(), name, metav1.GetOptions{})
		if err != nil {
			continue
		}
		ratio := 0.001
		if name == "dns-staging" && live.Data["chartVersion"] == "1.1.0" {
			ratio = 0.3
		}
		_, _ = fmt.Fprintf(response, "error_ratio{namespace=%q} %g\n", name, ratio)
	}
}

func TestAddonThatRaisesItsErrorsIsRolledBackWhileAnotherReachesProd(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	exporter := httptest.NewServer(http.HandlerFunc(w.exportErrorRatios))
	t.Cleanup(exporter.Close)
	w.setMetricsURL(t, w.StartPrometheus(t, exporter.URL+"/metrics"))
	addon := func(name string) *stack {
		w.PublishAppChart(t, name, "1.0.0", "1.1.0", "1.1.1")
		return &stack{world: w, t: t, Name: name, Namespace: sandbox.Namespace, Envs: []string{"dev", "staging", "prod"}, timeline: watchTimeline(t, w, name)}
	}
	dns, mesh, workspace := addon("dns"), addon("mesh"), w.example(t, "addons")
	workspace.SetVariable("chart_url", w.ChartURL())
	workspace.SetVariable("pace", `{soak = "8s", delay = "3s", interval = "3s"}`)
	terraform := func(subcommand string) {
		t.Helper()
		_, err := workspace.Run(t.Context(), subcommand, "-auto-approve")
		must(t, err)
	}
	bump := func(dns, mesh string) {
		t.Helper()
		workspace.SetVariable("versions", fmt.Sprintf("{dns = %q, mesh = %q}", dns, mesh))
		terraform("apply")
	}
	awaitCharts := func(s *stack, version string) {
		t.Helper()
		for _, env := range s.Envs {
			name := s.Name + "-" + env
			sandboxtest.Eventually(t, func() error {
				return containsAll(sandboxtest.Field(w.Get(t, configMaps, name+"/"+name), "data", "chartVersion"), version)
			})
		}
	}

	bump("1.0.0", "1.0.0")
	dns.awaitAll(status.UpToDate)
	mesh.awaitAll(status.UpToDate)

	bump("1.1.0", "1.1.0")
	dns.await("dev", status.RolledBack, `dns-staging failed: check "errors" failed after chart 1.0.0 -> 1.1.0`, "0.3")
	dns.await("prod", status.RolloutHalted)
	awaitCharts(mesh, "1.1.0")
	awaitCharts(dns, "1.0.0")
	mesh.awaitAll(status.UpToDate)
	mesh.expectWaves("1.1.0")
	dns.expectOrder("dev staging", "rollout", `"1.1.0"`)
	dns.expectOrder("staging dev", "rollback")
	awaitMetric(t, w.agent, "argosync_failed_applications", `"addons"`, " 1")
	t.Log(w.argosync(t, "status", "addons"))

	bump("1.1.1", "1.1.0")
	awaitCharts(dns, "1.1.1")
	dns.awaitAll(status.UpToDate)
	dns.expectOrder("staging dev", "rollback")
	history := w.argosync(t, "history", "addons")
	must(t, containsAll(history, "addon=dns", `check "errors" failed`))
	t.Log(history)
	terraform("destroy")
}
