package programs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

const prometheusModule = "github.com/prometheus/prometheus@v0.42.0"

// Promtool returns the path of Prometheus's checker of rules: the one on PATH, or else one that it builds.
func Promtool(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := exec.LookPath("promtool"); err == nil {
		return path, nil
	}
	c, err := openCache(progress)
	if err != nil {
		return "", err
	}
	dir, err := c.entry(ctx, "go-promtool", []string{prometheusModule}, func(dir string) error {
		// `go install` refuses a module that has replace directives, so build inside the module.
		answer, err := exec.CommandContext(ctx, "go", "-C", dir, "mod", "download", "-json", prometheusModule).Output()
		var module struct{ Dir string }
		if err := cmp.Or(err, json.Unmarshal(answer, &module)); err != nil {
			return fmt.Errorf("download %s: %w; or put promtool on PATH", prometheusModule, err)
		}
		return c.run("building promtool", exec.CommandContext(ctx, "go", "-C", module.Dir, "build", "-o", filepath.Join(dir, "promtool"), "./cmd/promtool"))
	})
	return filepath.Join(dir, "promtool"), err
}
