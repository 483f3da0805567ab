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
	return c.buildFromPrometheus(ctx, "promtool")
}

// Prometheus returns the path of the server, from the same source as the cluster's programs.
func Prometheus(ctx context.Context, progress io.Writer) (string, error) {
	useConda, err := condaChosen()
	if err != nil {
		return "", err
	}
	c, err := openCache(progress)
	if err != nil {
		return "", err
	}
	if !useConda {
		return c.buildFromPrometheus(ctx, "prometheus")
	}
	bin, err := c.condaInstall(ctx, "prometheus", "Prometheus", "prometheus>=2.34,<4")
	return filepath.Join(bin, "prometheus"), err
}

func (c *cache) buildFromPrometheus(ctx context.Context, command string) (string, error) {
	dir, err := c.entry(ctx, "go-"+command, []string{prometheusModule}, func(dir string) error {
		// `go install` refuses a module that has replace directives, so build inside the module.
		answer, err := exec.CommandContext(ctx, "go", "-C", dir, "mod", "download", "-json", prometheusModule).Output()
		var module struct{ Dir string }
		if err := cmp.Or(err, json.Unmarshal(answer, &module)); err != nil {
			return fmt.Errorf("download %s: %w", prometheusModule, err)
		}
		return c.run("building "+command, exec.CommandContext(ctx, "go", "-C", module.Dir, "build", "-o", filepath.Join(dir, command), "./cmd/"+command))
	})
	return filepath.Join(dir, command), err
}
