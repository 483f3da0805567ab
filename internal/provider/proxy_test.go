package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"k8s.io/client-go/rest"
)

// useProxy puts a proxy that speaks only HTTP/1.1 between the provider and the server that it uses.
func (f *fleet) useProxy(handle func(w http.ResponseWriter, r *http.Request, upstream http.Handler)) {
	f.t.Helper()
	core := strings.Contains(f.connection, "core = true")
	config := &rest.Config{Host: "https://" + f.argo.Address(), TLSClientConfig: rest.TLSClientConfig{CAFile: f.argo.CAFile(), NextProtos: []string{"http/1.1"}}}
	if core {
		config = f.argo.RESTConfig()
	}
	target, err := url.Parse(config.Host)
	if err != nil {
		f.t.Fatal(err)
	}
	upstream := httputil.NewSingleHostReverseProxy(target)
	if upstream.Transport, err = rest.TransportFor(config); err != nil {
		f.t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		handle(w, r, upstream)
	}))
	f.t.Cleanup(proxy.Close)
	f.connection = fmt.Sprintf("server_addr = %q\nplain_text = true\nauth_token = %q\n", proxy.Listener.Addr(), f.argo.Token())
	if core {
		f.connection = fmt.Sprintf("core = true\nkubernetes {\nhost = %q\n}\n", proxy.URL)
	}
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

func TestPlanWithNoChangeOnlyReadsTheSet(t *testing.T) {
	f := newFleet(t)
	var mu sync.Mutex
	calls := map[string]bool{}
	f.useProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		mu.Lock()
		calls[r.Method+" "+r.URL.Path] = true
		mu.Unlock()
		upstream.ServeHTTP(w, r)
	})
	config := f.config(f.manual("dev"), `labels = { team = "a" }`)
	f.run(
		resource.TestStep{Config: config},
		resource.TestStep{
			PreConfig: func() { mu.Lock(); defer mu.Unlock(); clear(calls) },
			Config:    config,
			Check: then(func() {
				mu.Lock()
				defer mu.Unlock()
				equal(t, "the calls", fmt.Sprint(calls), fmt.Sprint(map[string]bool{"GET /api/v1/applicationsets/" + f.name: true}))
			}),
		},
	)
}
