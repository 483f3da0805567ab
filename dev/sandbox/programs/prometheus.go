package programs

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
)

// Promtool returns the path of Prometheus's checker of rules: the one on PATH, or else conda-forge's.
func Promtool(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := exec.LookPath("promtool"); err == nil {
		return path, nil
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", errors.New("the alert rules are checked with promtool: install it, or micromamba")
	}
	c, err := openCache(progress)
	if err != nil {
		return "", err
	}
	bin, err := c.condaInstall(ctx, "prometheus", "Prometheus", "prometheus>=2.34")
	return filepath.Join(bin, "promtool"), err
}
