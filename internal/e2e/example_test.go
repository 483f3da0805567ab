package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/sandbox/sandboxtest"
)

func TestPreviewExample(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	provider, repo := filepath.Join(t.TempDir(), "provider"), sandboxtest.Name(t)
	if r := run(t, exec.CommandContext(t.Context(), "go", "build", "-o", provider, "../..")); r.code != 0 {
		t.Fatal(r.stderr)
	}
	files := map[string]string{"previews/42.yaml": "{message: first, hook: {image: migrate-stuck}}"}
	for path, content := range sandbox.AppChart() {
		files["chart/"+path] = content
	}
	workspace, err := w.NewWorkspace(t.Context(), provider, os.DirFS("../../examples/previews"))
	must(t, err)
	workspace.SetVariable("repo_url", w.MustCommit(t, repo, files).URL)
	_, err = workspace.Run(t.Context(), "apply", "-auto-approve")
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
