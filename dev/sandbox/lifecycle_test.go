package sandbox_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// heldSet has a step that lets nothing sync, which only progressive syncs obey.
func heldSet(name, repoURL string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s}
spec:
  generators: [{list: {elements: [{env: dev}]}}]
  strategy:
    type: RollingSync
    rollingSync: {steps: [{maxUpdate: 0, matchExpressions: [{key: env, operator: In, values: [dev]}]}]}
  template:
    metadata: {name: %[1]s, labels: {env: dev}}
    spec:
      project: default
      source: {repoURL: %[2]q, path: .}
      destination: {server: %[3]q, namespace: %[1]s}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
`, name, repoURL, sandbox.InCluster)
}

func TestComponentsRestart(t *testing.T) {
	t.Parallel()
	s := sandboxtest.New(t, sandbox.Options{DisableProgressiveSyncs: true})
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	commit := s.MustCommit(t, "app", sandboxtest.Chart())
	s.MustApply(t, heldSet("ignored", commit.URL))
	s.WaitHealthy(t, "ignored")

	must(s.StopComponent(sandbox.APIServer))
	if err := s.API(ctx, http.MethodGet, "/api/version", nil, nil); err == nil {
		t.Error("the API answers after it was stopped")
	}
	must(s.StartComponent(ctx, sandbox.APIServer))
	must(s.RestartComponent(ctx, sandbox.RepoServer))
	must(s.RestartComponent(ctx, sandbox.KubeAPIServer))
	must(s.SetProgressiveSyncs(ctx, true))

	link := filepath.Join(s.Dir(), "bin", string(sandbox.KubeControllers))
	must(os.Rename(link, link+".real"))
	must(os.WriteFile(link, []byte("#!/bin/sh\nmv \"$0.real\" \"$0\"\nexit 2\n"), 0o700))
	must(s.RestartComponent(ctx, sandbox.KubeControllers)) // It crashes once.

	s.MustApply(t, heldSet("held", commit.URL))
	sandboxtest.Eventually(t, func() error {
		if sandboxtest.Field(s.ApplicationSet(t, "held"), "status", "applicationStatus") == "" {
			return errors.New("the set has no rollout status")
		}
		return nil
	})
	s.Refresh(t, "held")
	if sync := sandboxtest.Field(s.Application(t, "held"), "status", "sync", "status"); sync != "OutOfSync" {
		t.Fatalf("with progressive syncs on, the Application is %q, want OutOfSync", sync)
	}
	s.Sync(t, "held")
	s.WaitHealthy(t, "held")
}
