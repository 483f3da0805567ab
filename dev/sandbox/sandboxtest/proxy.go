package sandboxtest

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy describes a reverse proxy on loopback. The zero value passes plain HTTP/1.1 on to the Argo CD API.
type Proxy struct {
	// ToKubernetes leads to the Kubernetes API instead, with a cluster admin's rights.
	ToKubernetes bool
	// Handle, if set, gets each request in place of upstream. The responses that it sees are not compressed.
	Handle func(w http.ResponseWriter, r *http.Request, upstream http.Handler)
	// TLS, if set, makes the proxy serve TLS, with a certificate that nobody trusts.
	TLS *tls.Config
}

// StartProxy runs a proxy until the test ends.
func (s *Sandbox) StartProxy(t testing.TB, proxy Proxy) *httptest.Server {
	t.Helper()
	config := &rest.Config{Host: "https://" + s.Address(), TLSClientConfig: rest.TLSClientConfig{CAFile: s.CAFile(), NextProtos: []string{"http/1.1"}}}
	if proxy.ToKubernetes {
		config = s.RESTConfig()
	}
	address, err := url.Parse(config.Host)
	if err != nil {
		t.Fatal(err)
	}
	upstream := httputil.NewSingleHostReverseProxy(address)
	if upstream.Transport, err = rest.TransportFor(config); err != nil {
		t.Fatal(err)
	}

	server := httptest.NewUnstartedServer(upstream)
	if proxy.Handle != nil {
		server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Accept-Encoding")
			proxy.Handle(w, r, upstream)
		})
	}
	if server.TLS = proxy.TLS; proxy.TLS != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server
}

// KubeconfigFor writes a kubeconfig that leads to a proxy, and returns its path.
func KubeconfigFor(t testing.TB, url string) string {
	t.Helper()
	const config = `{apiVersion: v1, kind: Config, current-context: proxy, clusters: [{name: proxy, cluster: {server: %q}}], contexts: [{name: proxy, context: {cluster: proxy}}]}`
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, config, url), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
