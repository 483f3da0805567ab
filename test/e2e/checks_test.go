package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// agentWithEndpoint gives the stack an agent of its own. Its one endpoint has the name of the shared agent's,
// since the plans of other tests go by the endpoints that any set in the namespace lists.
func (s *stack) agentWithEndpoint(url string) *sandbox.Agent {
	file := filepath.Join(s.t.TempDir(), "endpoints.yaml")
	must(s.t, os.WriteFile(file, fmt.Appendf(nil, "metrics: {url: %q}", url), 0o600))
	return s.ownAgent("--endpoints=" + file)
}

// checkedInDev has first deployments go unchecked, and rolls back a chart that fails the check in dev.
func checkedInDev(check string) []string {
	return []string{
		class("first", "create", "hold", ""),
		strings.NewReplacer("{env: dev}", "{env: dev}, checks: [works]", "onMixed:", "onFailure: rollback, onMixed:").Replace(class("charts", "chart_version", "hold", "")),
		ruleOf("Check", "works", "endpoint: metrics, interval: 1s, "+check),
	}
}

// The times are a fifteenth of the defaults, and the offset stands for the two minutes that a scrape and an evaluation can lag.
func TestCheckDoesNotPassOnSamplesOfTheVersionBefore(t *testing.T) {
	s := newStack(t, "dev", "prod")
	var counters sync.Mutex
	var requests, failures int
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		live, err := s.Kube().CoreV1().ConfigMaps(s.Name).Get(r.Context(), s.Name+"-dev", metav1.GetOptions{})
		counters.Lock()
		defer counters.Unlock()
		if requests++; err == nil && live.Data["chartVersion"] == "1.1.0" {
			failures++
		}
		_, _ = fmt.Fprintf(w, "requests_total %d\nfailures_total %d\n", requests, failures)
	}))
	t.Cleanup(exporter.Close)
	s.agentWithEndpoint(s.StartPrometheus(t, exporter.URL,
		`{record: error_ratio, expr: "rate(failures_total[20s] offset 8s) / rate(requests_total[20s] offset 8s)"}`))
	s.Rules = checkedInDev("prometheus: {query: error_ratio, max: 0.01}, delay: 20s")
	s.deploy()

	s.upgrade("1.1.0")
	sandboxtest.Eventually(t, func() error {
		must(t, s.runs("prod", "1.0.0", "first"))
		return s.is("dev", status.RolledBack, "is above the max of 0.01")
	})
	s.awaitRuns("1.0.0", "first", "dev", "prod")
}

func TestNeitherARefusalNorAHugeValueIsAReading(t *testing.T) {
	s := newStack(t, "dev", "prod")
	hog := s.stack(t, "dev1", "dev2", "dev3", "dev4")
	var hasExpired atomic.Bool
	hasExpired.Store(true)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hasExpired.Load() && strings.HasPrefix(r.URL.Path, "/smoke") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(w, "{}")
	}))
	t.Cleanup(endpoint.Close)
	agent := s.agentWithEndpoint(endpoint.URL)
	s.Rules = checkedInDev("http: {path: /smoke}")
	hog.Labels, hog.Rules = s.Labels, checkedInDev(`http: {path: /, jq: '[range(4) | "a" * 250000000] != []'}`)
	hog.apply()
	s.deploy()
	hog.awaitAll(status.UpToDate)

	hog.upgrade("1.1.0")
	s.upgrade("1.1.0")
	hog.awaitAll(status.CheckInconclusive, "jq needs more than 64 MiB")
	s.await("prod", status.CheckInconclusive, "status 401", "credentials")
	must(t, s.runs("dev", "1.1.0", "first"))

	hasExpired.Store(false)
	s.awaitRuns("1.1.0", "first", "prod")
	if peak, err := agent.PeakMemory(); err != nil || peak > 400<<20 {
		t.Errorf("the agent has taken %d MiB: %v", peak>>20, err)
	}
}
