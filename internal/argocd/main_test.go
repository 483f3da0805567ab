package argocd_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

func TestMain(m *testing.M) { sandboxtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectError checks an error's kind, and what it tells people.
func expectError(t *testing.T, err, kind error, says string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want the kind %q and the words %q", err, kind, says)
	}
}

func open(t *testing.T, config argocd.Config) *argocd.Client {
	client := argocd.New(config)
	t.Cleanup(client.Close)
	return client
}

func throughAPI(s *sandboxtest.Sandbox) argocd.Config {
	return argocd.Config{ServerAddr: s.Address(), AuthToken: s.Token(), CertFile: s.CAFile()}
}

func throughKubernetes(s *sandboxtest.Sandbox) argocd.Config {
	return argocd.Config{Core: true, Kubernetes: argocd.Kubernetes{ConfigPath: s.Kubeconfig()}}
}

// bothWays runs a test through the Argo CD API, and through Kubernetes.
func bothWays(t *testing.T, test func(*testing.T, *sandboxtest.Sandbox, *argocd.Client)) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	for way, config := range map[string]argocd.Config{"api": throughAPI(s), "core": throughKubernetes(s)} {
		t.Run(way, func(t *testing.T) { test(t, s, open(t, config)) })
	}
}

// deploy makes an Application of a new chart with the versions 1.0.0 and 1.1.0, and syncs the first.
func deploy(t *testing.T, s *sandboxtest.Sandbox) (name string) {
	t.Helper()
	name = sandboxtest.Name(t)
	s.PublishAppChart(t, name, "1.0.0", "1.1.0")
	s.CreateNamespace(t, name)
	s.MustApply(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, chart: %[1]s, targetRevision: 1.0.0}
  destination: {server: %[3]q, namespace: %[1]s}
  syncPolicy: {automated: {}}
`, name, s.ChartURL(), sandbox.InCluster))
	s.WaitHealthy(t, name)
	return name
}
