package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"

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
	target, err := url.Parse(w.RESTConfig().Host)
	must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport, err = rest.TransportFor(w.RESTConfig())
	must(t, err)
	upstream.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method != http.MethodPatch {
			return nil
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if bytes.Contains(body, []byte(text)) {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		return err
	}
	proxy := httptest.NewServer(upstream)
	t.Cleanup(func() {
		must(t, w.StopComponent(sandbox.ApplicationController)) // Close would wait for its watches.
		proxy.Close()
	})
	return proxy.URL
}
