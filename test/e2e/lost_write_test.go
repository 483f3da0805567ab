package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The application controller caches the answer to its own patch. One that comes late replaces what the agent has written since.
func TestRolloutOutlastsAWriteThatArgoCDLoses(t *testing.T) {
	t.Parallel()
	flags := map[sandbox.Component][]string{}
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{Flags: flags}))
	answer := make(chan struct{})
	// The proxy needs the running cluster, so the controller gets its flag at a restart.
	flags[sandbox.ApplicationController] = []string{"--server=" + w.delayPatches(t, `"revision":"1.1.0"`, answer)}
	must(t, w.StopComponent(sandbox.ApplicationController))
	must(t, w.StartComponent(t.Context(), sandbox.ApplicationController))
	w.agent = w.startAgent(t)
	s := w.stack(t, "prod")
	s.Rules = []string{class("infra", "create, chart_version", "hold", "")}
	s.deploy()

	s.upgrade("1.1.0")
	s.await("prod", status.Refreshing, "waiting for Argo CD to refresh it")
	close(answer)
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.UpToDate)
}

// delayPatches returns the URL of a proxy to Kubernetes. The answer to a patch waits for release if it has the text.
func (w *world) delayPatches(t *testing.T, text string, release <-chan struct{}) string {
	t.Helper()
	delay := func(client http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method != http.MethodPatch {
			upstream.ServeHTTP(client, r)
			return
		}
		answer := httptest.NewRecorder()
		upstream.ServeHTTP(answer, r)
		if strings.Contains(answer.Body.String(), text) {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		maps.Copy(client.Header(), answer.Header())
		client.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(client) // The controller may have been stopped.
	}
	proxy := w.StartProxy(t, sandboxtest.Proxy{ToKubernetes: true, Handle: delay})
	// This runs before the proxy closes, which would wait for the controller's watches.
	t.Cleanup(func() { must(t, w.StopComponent(sandbox.ApplicationController)) })
	return proxy.URL
}
