package provider_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// useProxy puts a proxy that speaks only HTTP/1.1 between the provider and the server that it uses.
func (f *fleet) useProxy(handle func(w http.ResponseWriter, r *http.Request, upstream http.Handler)) {
	f.t.Helper()
	core := strings.Contains(f.connection, "core = true")
	proxy := f.argo.StartProxy(f.t, sandboxtest.Proxy{ToKubernetes: core, Handle: handle})
	f.connection = fmt.Sprintf("server_addr = %q\nplain_text = true\nauth_token = %q\n", proxy.Listener.Addr(), f.argo.Token())
	if core {
		f.connection = fmt.Sprintf("core = true\nkubernetes {\nhost = %q\n}\n", proxy.URL)
	}
}

func TestProxyThatWantsAClientCertificate(t *testing.T) {
	f := newFleet(t)
	proxy := f.argo.StartProxy(t, sandboxtest.Proxy{
		TLS: &tls.Config{ClientAuth: tls.RequestClientCert},
		Handle: func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if len(r.TLS.PeerCertificates) == 0 {
				http.Error(w, "no certificate", http.StatusForbidden)
				return
			}
			upstream.ServeHTTP(w, r)
		},
	})
	f.connection = fmt.Sprintf("server_addr = %q\ninsecure = true\nauth_token = %q\nclient_cert_file = %q\nclient_cert_key = %q\n",
		proxy.Listener.Addr(), f.argo.Token(), f.argo.CAFile(), filepath.Join(f.argo.Dir(), "tls.key"))
	f.createsASet()
}

func TestProxyWithoutGRPCThatServesAPath(t *testing.T) {
	f := newFleet(t)
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Header.Get("X-Gate") != "open" {
			http.Error(w, "log in", http.StatusForbidden)
			return
		}
		http.StripPrefix("/argo-cd", upstream).ServeHTTP(w, r)
	})
	noHeader := f.config(f.manual())
	f.connection += "grpc_web = true\nheaders = [\"X-Gate: open\"]\n"
	noPath := f.config(f.manual())
	f.connection += "grpc_web_root_path = \"argo-cd\"\n"
	f.run(
		resource.TestStep{Config: noHeader, ExpectError: saying("Cannot reach Argo CD", "403", "pass its credentials in headers")},
		resource.TestStep{Config: noPath, ExpectError: saying("Cannot reach Argo CD", "404", "set grpc_web_root_path")},
		resource.TestStep{Config: f.config(f.manual()), Check: resource.TestCheckResourceAttr(address, "id", "argocd/"+f.name)},
	)
}

func TestPlanOfAFleetListsItsSetsOnce(t *testing.T) {
	f := newFleet(t)
	var mu sync.Mutex
	calls := map[string]int{}
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		call, _, isSingle := strings.Cut(r.Method+" "+r.URL.Path, f.name)
		if isSingle {
			call += "NAME"
		}
		mu.Lock()
		calls[call]++
		mu.Unlock()
		upstream.ServeHTTP(w, r)
	})
	w := newWorkspace(t, f.provider()+fmt.Sprintf(`
resource "argosync_application_set" "test" {
  count    = 12
  manifest = replace(%s, "UNIQUE", "%s-${count.index}")
}`, hcl(with(f.manual(), "metadata.name", "UNIQUE").YAML()), f.name))
	callsOf := func(command func()) string {
		mu.Lock()
		clear(calls)
		mu.Unlock()
		command()
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(calls)
	}
	const reads = "GET /api/v1/applicationsets:1 GET /api/v1/applicationsets/NAME:3"
	if got := callsOf(func() { w.run("plan") }); !strings.Contains(got, reads+" ") {
		t.Errorf("the first plan calls %s, want %s among them", got, reads)
	}
	w.apply()
	equal(t, "what an empty plan calls", callsOf(w.mustPlanNothing), "map["+reads+"]")

	// What the listing shows of each set is as good as asking for it.
	for i := range 6 {
		f.patchObject(sandbox.ApplicationSets, fmt.Sprintf("%s-%d", f.name, i), `{"spec": {"goTemplate": false}}`)
	}
	for i := 6; i < 11; i++ {
		must(t, f.argo.API(t.Context(), http.MethodDelete, fmt.Sprintf("/api/v1/applicationsets/%s-%d", f.name, i), nil, nil))
	}
	sandboxtest.Eventually(t, func() error {
		if plan := w.run("plan"); !strings.Contains(plan, "5 to add, 6 to change") {
			return fmt.Errorf("the plan is:\n%s", plan)
		}
		return nil
	})
}
