package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// useAppChartFromGit deploys the folder web, which has the sandbox's chart.
func (s *stack) useAppChartFromGit() {
	files := map[string]string{}
	for name, text := range sandbox.AppChart() {
		files["web/"+name] = text
	}
	s.MustCommit(s.t, s.Name, files)
	s.Sources = fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: web}", s.RepoURL(s.Name))
}

// longKeys is a flow mapping of 79 KiB, whose keys take 450 MB when each is written in full.
func longKeys() string {
	return strings.Repeat("{"+strings.Repeat("k", 1000)+": ", 64) + "[" + strings.Repeat("1,", 7000) + "1]" + strings.Repeat("}", 64)
}

// jqMemory is what the process of a check's jq adds to the agent's container.
const jqMemory = 100 << 20

// hasRaceDetector reports whether the agent, which is this program, takes several times its usual memory.
func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestOversizedInputsHoldOnlyTheirOwnTargets(t *testing.T) {
	ordinary := newStack(t, "dev", "prod")
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") }))
	t.Cleanup(endpoint.Close)
	agent := ordinary.agentWithEndpoint(endpoint.URL)
	defer func() {
		peak, err := agent.PeakMemory()
		must(t, err)
		t.Logf("The agent's peak resident memory is %d MiB", peak>>20)
		if peak+jqMemory > 512<<20 && !hasRaceDetector() {
			t.Errorf("the agent has taken %d MiB, and its limit is 512 with jq", peak>>20)
		}
	}()
	beside := func(rules ...string) *stack {
		s := ordinary.stack(t, "dev")
		s.Labels, s.Rules = ordinary.Labels, rules
		return s
	}
	ordinary.Rules = []string{class("charts", "create, chart_version", "hold", "")}
	file := beside(inspecting("create, chart_version", ""))
	file.useAppChartFromGit()
	inline := beside(class("charts", "create, chart_version", "hold", ""))
	chart := beside(class("all", "any", "hold", ""), guardOf("hold: [{kind: PersistentVolumeClaim, actions: [delete]}]"))
	chart.publish("1.1.0", chartWith("long.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: long, annotations: {argocd.argoproj.io/hook: Skip}}\nlong: "+longKeys()))
	check := beside(checkedInDev(`http: {path: /, jq: '[range(4) | "a" * 250000000] != []'}`)...)
	all := []*stack{ordinary, file, inline, chart, check}
	for _, s := range all {
		s.apply()
	}
	for _, s := range all {
		s.awaitAll(status.UpToDate)
	}

	file.commit("web/values.yaml", strings.Replace(sandbox.AppChart()["values.yaml"], "message: hello", "message: second\nlong: "+longKeys(), 1))
	file.notify("dev")
	inline.Values = "message: second, long: " + longKeys()
	inline.apply()
	chart.Version = "1.1.0"
	chart.apply()
	check.upgrade("1.1.0")
	ordinary.upgrade("1.1.0")

	check.await("dev", status.CheckInconclusive, "jq needs more")
	file.await("dev", status.ManualChange, "values", "web/values.yaml")
	inline.await("dev", status.ManualChange, "values (long.")
	chart.await("dev", status.Guarded, "too large", "memory limit")
	must(t, chart.runs("dev", "1.0.0", "first"))
	ordinary.awaitRuns("1.1.0", "first", ordinary.Envs...)
}
