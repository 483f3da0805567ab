package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var buildingProvider sync.Mutex

// example initialises a copy of a folder under examples.
func (w *world) example(t *testing.T, name string) *sandbox.Workspace {
	t.Helper()
	buildingProvider.Lock()
	defer buildingProvider.Unlock()
	provider := filepath.Join(filepath.Dir(w.program), "provider")
	if r := run(t, exec.CommandContext(t.Context(), "go", "build", "-o", provider, "../..")); r.code != 0 {
		t.Fatal(r.stderr)
	}
	workspace, err := w.NewWorkspace(t.Context(), provider, os.DirFS("../../examples/"+name))
	must(t, err)
	return workspace
}

func TestGettingStartedExample(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	s := &stack{world: w, t: t, Name: "trial", Namespace: sandbox.Namespace, Envs: []string{"dev", "prod"}}
	w.PublishAppChart(t, s.Name, "1.0.0", "1.1.0")
	workspace := w.example(t, "getting-started")
	terraform := func(subcommand string, args ...string) string {
		t.Helper()
		output, err := workspace.Run(t.Context(), subcommand, args...)
		must(t, err)
		return output
	}
	for _, release := range []struct{ version, values string }{{"1.0.0", "{}"}, {"1.1.0", "{replicas = 2}"}} {
		workspace.SetVariable("chart", fmt.Sprintf(`{repository = %q, name = "trial", version = %q, values = %s}`, w.ChartURL(), release.version, release.values))
		if output := terraform("apply", "-auto-approve"); strings.Contains(output, "No agent") {
			t.Errorf("apply has not noticed the agent:\n%s", output)
		}
		s.await("prod", status.AwaitingApproval)
		w.argosync(t, "approve", s.Name, "--wave", "prod")
		sandboxtest.Eventually(t, func() error {
			return containsAll(sandboxtest.Field(w.Get(t, configMaps, "trial-prod/trial-prod"), "data", "chartVersion"), release.version)
		})
	}
	s.awaitAll(status.ManualChange, "values (replicas)")
	w.argosync(t, "pause", s.app("dev"))
	terraform("plan", "-detailed-exitcode")

	override := filepath.Join(workspace.Dir, "override.tf")
	must(t, os.WriteFile(override, []byte(`resource "argosync_rollout_class" "charts" { changes = ["any"] }`), 0o600))
	_, err := workspace.Run(t.Context(), "apply", "-auto-approve")
	must(t, containsAll(fmt.Sprint(err), "release_held", "trial-prod"))
	must(t, os.Remove(override))

	status := `data "argosync_status" "trial" { target = { kind = "ApplicationSet", name = "trial" } }
		output "prod" { value = data.argosync_status.trial.applications["trial-prod"] }`
	must(t, os.WriteFile(filepath.Join(workspace.Dir, "status.tf"), []byte(status), 0o600))
	must(t, containsAll(terraform("plan"), `"ManualChange"`, `"values (replicas)"`))
	terraform("destroy", "-auto-approve")
}

func TestPreviewExample(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	repo, workspace := sandboxtest.Name(t), w.example(t, "previews")
	files := map[string]string{"previews/42.yaml": "{message: first, hook: {image: migrate-stuck}}"}
	for path, content := range sandbox.AppChart() {
		files["chart/"+path] = content
	}
	workspace.SetVariable("repo_url", w.MustCommit(t, repo, files).URL)
	_, err := workspace.Run(t.Context(), "apply", "-auto-approve")
	must(t, err)
	sandboxtest.Eventually(t, func() error {
		return containsAll(sandboxtest.Field(w.Application(t, "preview-42"), "status", "operationState", "message"), "waiting for completion of hook")
	})

	w.MustCommit(t, repo, map[string]string{"previews/42.yaml": "{message: fixed, hook: {image: migrate}}"})
	pushed := time.Now()
	w.Refresh(t, "preview-42")
	sandboxtest.Eventually(t, func() error {
		return containsAll(sandboxtest.Field(w.Get(t, configMaps, "preview-42/preview-42"), "data", "message"), "fixed")
	})
	t.Logf("The fix was live %s after Argo CD was told of it.", time.Since(pushed).Round(time.Second/10))

	_, err = workspace.Run(t.Context(), "plan", "-detailed-exitcode")
	must(t, err)
	_, err = workspace.Run(t.Context(), "destroy", "-auto-approve")
	must(t, err)
}
