package sandbox

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// watchLag is longer than argocd-server takes to start.
const watchLag = 4 * time.Second

// laggingEtcd is a proxy to a sandbox's etcd that passes reads and writes at once, and watch events late.
type laggingEtcd struct {
	// dir is the sandbox's folder, which Start names in its progress.
	dir atomic.Value
}

func (l *laggingEtcd) Write(line []byte) (int, error) {
	if match := regexp.MustCompile(`starting Argo CD \S+ in (.+)`).FindSubmatch(line); match != nil {
		l.dir.Store(string(match[1]))
	}
	return len(line), nil
}

// etcdAddress works out etcd's port from kube-apiserver's, since Start has not yet returned the sandbox.
func (l *laggingEtcd) etcdAddress() string {
	kubeconfig, _ := os.ReadFile(filepath.Join(l.dir.Load().(string), "kubeconfig"))
	for index := range blockCount {
		if block := ports(firstBlock + index*blockSize); strings.Contains(string(kubeconfig), block.address(portKube)) {
			return block.address(portEtcd)
		}
	}
	return ""
}

func (l *laggingEtcd) serve(t *testing.T) (address string) {
	var grpc http.Protocols
	grpc.SetUnencryptedHTTP2(true)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: &http.Transport{Protocols: &grpc}, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: l.etcdAddress()}) },
		ModifyResponse: func(response *http.Response) error {
			if response.Request.URL.Path == "/etcdserverpb.Watch/Watch" {
				response.Body = lateReader{response.Body}
			}
			return nil
		},
	})
	server.Config.Protocols = &grpc
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

type lateReader struct{ io.ReadCloser }

func (r lateReader) Read(buffer []byte) (int, error) {
	n, err := r.ReadCloser.Read(buffer)
	if err == nil {
		time.Sleep(watchLag)
	}
	return n, err
}

func TestComponentsWaitForALaggingWatchCache(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a real Argo CD, which -short leaves out")
	}
	t.Parallel()
	etcd := &laggingEtcd{}
	proxy := etcd.serve(t)
	overrides := "--etcd-servers-overrides=/secrets#" + proxy + ",/configmaps#" + proxy
	s, err := Start(t.Context(), Options{Progress: etcd, Flags: map[Component][]string{KubeAPIServer: {overrides}}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})

	// One kind at a time, so that the wait for one does not cover for the other.
	for kind, resource := range map[string]string{"ConfigMap": "configmaps", "Secret": "secrets"} {
		if err := s.Apply(t.Context(), "{apiVersion: v1, kind: "+kind+", metadata: {name: late}}"); err != nil {
			t.Fatal(err)
		}
		if err := s.RestartComponent(t.Context(), APIServer); err != nil {
			t.Fatal(err)
		}
		fromCache := s.kube.CoreV1().RESTClient().Get().Namespace(Namespace).Resource(resource).Name("late").Param("resourceVersion", "0")
		if err := fromCache.Do(t.Context()).Error(); err != nil {
			t.Errorf("argocd-server restarted before the cache had a new %s: %v", kind, err)
		}
	}
}
