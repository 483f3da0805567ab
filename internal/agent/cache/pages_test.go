package cache

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestListingIsWholeOrNone(t *testing.T) {
	s, name := sandboxtest.Shared(t), sandboxtest.Name(t)
	s.CreateNamespace(t, sandbox.AgentNamespace)
	s.CreateNamespace(t, name) // Argo CD leaves this one alone.
	const count = pageSize + 20
	var applications strings.Builder
	for i := range count {
		fmt.Fprintf(&applications, "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app-%d, namespace: %s, annotations: {%s: %q}}, spec: {project: default, destination: {}}}\n",
			i, name, policy.Annotation, governed)
	}
	s.MustApply(t, applications.String())

	for _, fault := range sandboxtest.Faults {
		t.Run(fault.String(), func(t *testing.T) {
			var failed atomic.Bool
			proxy := s.StartProxy(t, sandboxtest.Proxy{ToKubernetes: true, Handle: func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/applications") && r.URL.Query().Has("continue") && failed.CompareAndSwap(false, true) {
					fault.Serve(w, r, upstream)
					return
				}
				upstream.ServeHTTP(w, r)
			}})
			kubeconfig := sandboxtest.KubeconfigFor(t, proxy.URL)
			cluster := connect(t, kubeconfig)
			cluster.Watched = []string{name}
			cluster.Timeout = 10 * time.Second

			fleet, err := Watch(t.Context(), cluster, func(...observed.Ref) {})
			if err == nil && len(fleet.Governed()) != count || !failed.Load() {
				t.Errorf("it sees %d of %d Applications", len(fleet.Governed()), count)
			}
		})
	}
}
