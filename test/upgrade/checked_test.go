package upgrade

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// guardedSecret is in chart 1.0.0 and not in 1.1.0, for one set only.
const guardedSecret = `{{ if contains "-guarded-" .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}"}
{{ end }}
`

func TestUpgradeKeepsHistoryReleasesChecksAndRollbacks(t *testing.T) {
	t.Parallel()
	chart := sandboxtest.Chart()
	chart["templates/secret.yaml"] = guardedSecret
	f := newFleet(t, beforeDelays, map[string]set{
		"released": {devProd, clientSide}, "failed": {devProd, clientSide}, "unchecked": {devProd, clientSide},
		"undone": {dev, serverSide}, "guarded": {dev, clientSide},
	}, chart)
	f.overlay = "testdata/checked"
	hasRecovered := f.serveMetrics()
	f.deploy()
	want := stopEachSet(f)
	secret := func() string {
		live := f.Get(t, corev1.SchemeGroupVersion.WithResource("secrets"), f.name+"/"+f.fullName("guarded-dev"))
		if live == nil || live.GetDeletionTimestamp() != nil {
			t.Fatal("the guarded Secret is deleted")
		}
		return string(live.GetUID())
	}
	secretBefore := secret()
	histories := f.finalOldHistories("Finished", "UnderWay", "Approved", "Released", "Failed", "RolledBack")

	t.Log("The new agent and the new provider, while the failed check would pass if it were read again")
	began := time.Now()
	hasRecovered.Store(true)
	f.useAgent(f.current)
	f.eraseStatuses()
	f.await(want)
	f.upgradeProvider()
	f.awaitComparison("1.1.0")
	f.expectStill(want, began, anything)
	if err := keeps(f.histories(f.current), histories, "history"); err != nil {
		t.Error(err)
	}

	t.Log("Hand edits are repaired from the old snapshots, with nothing that is held or rolled back")
	var changes []string
	for _, app := range []string{"undone-dev", "guarded-dev"} {
		f.patch(configMaps, f.name, app, `{"data": {"chartVersion": "edited", "message": "by hand"}}`)
		changes = append(changes, app+": edited by hand", app+": "+want[app].content)
	}
	f.await(want)

	t.Log("The old release goes on, on the strength of the check that it had passed")
	f.argosync(f.current, "approve", f.fullName("released"), "--wave", "prod")
	want["released-prod"] = state{"1.1.0 held", "UpToDate"}
	f.await(want)
	sandboxtest.Eventually(t, func() error { return f.journal.idleFor(time.Second) })
	must(t, f.journal.expectOnly(began, anyShipment, append(changes, "released-prod: "+fullSync, "released-prod: 1.1.0 held")...))
	if secret() != secretBefore {
		t.Error("the guarded Secret was deleted, and made again")
	}
}

// stopEachSet commits values and rolls a chart out past them. The old release then leaves each set waiting for something else.
func stopEachSet(f *fleet) states {
	f.t.Helper()
	f.awaitComparison(f.commitMessage("held"))
	f.PublishAppChart(f.t, f.name, "1.1.0")
	f.awaitComparison("1.1.0")
	split := state{"1.1.0 first", "ManualChange"}
	want := states{
		"released-dev": split, "released-prod": {"1.0.0 first", "AwaitingApproval"},
		"failed-dev": {"1.1.0 first", "CheckFailed"}, "failed-prod": {"1.0.0 first", "RolloutHalted"},
		"unchecked-dev": {"1.1.0 first", "CheckInconclusive"}, "unchecked-prod": {"1.0.0 first", "CheckInconclusive"},
		"undone-dev": split, "guarded-dev": {"1.0.0 first", "Guarded"},
	}
	f.await(want)

	// Only the checks keep the chart from the first two.
	for _, set := range []string{"failed", "unchecked", "released"} {
		f.argosync(f.old, "approve", f.fullName(set), "--wave", "prod")
	}
	f.argosync(f.old, "rollback", f.fullName("undone"), "--reason", "it leaks memory")
	want["released-prod"], want["undone-dev"] = split, state{"1.0.0 first", "RolledBack"}
	f.await(want)

	f.argosync(f.old, "release", f.fullName("released"), "--reason", "CHG-1")
	want["released-dev"], want["released-prod"] = state{"1.1.0 held", "UpToDate"}, state{"1.1.0 first", "AwaitingApproval"}
	f.await(want)
	return want
}

// serveMetrics gives the agents a Prometheus. It has no data for the set "unchecked", and errors for "failed" until that has recovered.
func (f *fleet) serveMetrics() (hasRecovered *atomic.Bool) {
	hasRecovered = new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		samples := `{"metric": {}, "value": [0, "0"]}`
		switch query := r.FormValue("query"); {
		case strings.Contains(query, "-unchecked-"):
			samples = ""
		case strings.Contains(query, "-failed-") && !hasRecovered.Load():
			samples = `{"metric": {}, "value": [0, "1"]}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "vector", "result": [%s]}}`, samples) // The agent may have been killed.
	}))
	f.t.Cleanup(server.Close)
	file := filepath.Join(f.t.TempDir(), "endpoints.yaml")
	must(f.t, os.WriteFile(file, fmt.Appendf(nil, "metrics: {url: %q}\n", server.URL), 0o600))
	f.agentFlags = []string{"--endpoints=" + file}
	return hasRecovered
}
