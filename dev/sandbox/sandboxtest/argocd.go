package sandboxtest

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

// Refresh has Argo CD compare an Application with its sources again, and waits
// until it has. That finds a new commit.
func (s *Sandbox) Refresh(t testing.TB, name string) {
	t.Helper()
	s.refresh(t, name, "normal")
}

// HardRefresh is Refresh without Argo CD's caches. That finds a new chart version too.
func (s *Sandbox) HardRefresh(t testing.TB, name string) {
	t.Helper()
	s.refresh(t, name, "hard")
}

func (s *Sandbox) refresh(t testing.TB, name, kind string) {
	t.Helper()
	namespace, name := splitName(name)
	query := url.Values{"refresh": {kind}, "appNamespace": {namespace}}
	if err := s.API(callContext(t), http.MethodGet, "/api/v1/applications/"+name+"?"+query.Encode(), nil, nil); err != nil {
		t.Fatal(err)
	}
}

// Sync starts a full sync with pruning, as a person would through the Argo CD
// API. It does not wait for the outcome.
func (s *Sandbox) Sync(t testing.TB, name string) {
	t.Helper()
	namespace, name := splitName(name)
	request := map[string]any{"appNamespace": namespace, "prune": true}
	if err := s.API(callContext(t), http.MethodPost, "/api/v1/applications/"+name+"/sync", request, nil); err != nil {
		t.Fatal(err)
	}
}

// WaitHealthy waits until each Application is Synced and Healthy, with no sync
// under way. After a change, first wait for a sign that Argo CD has seen it.
func (s *Sandbox) WaitHealthy(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		Eventually(t, func() error {
			app := s.Application(t, name)
			if app == nil {
				return fmt.Errorf("there is no Application %s", name)
			}
			sync, health := Field(app, "status", "sync", "status"), Field(app, "status", "health", "status")
			if sync == "Synced" && health == "Healthy" && Field(app, "operation") == "" {
				return nil
			}
			return fmt.Errorf("%s has sync %q, health %q, operation %q %q and conditions %s", name, sync, health,
				Field(app, "status", "operationState", "phase"), Field(app, "status", "operationState", "message"),
				Field(app, "status", "conditions"))
		})
	}
}
