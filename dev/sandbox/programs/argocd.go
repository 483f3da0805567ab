package programs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Argo CD's module holds these beside its code. The repo-server runs the scripts.
var (
	argoCRDs    = []string{"application-crd.yaml", "applicationset-crd.yaml", "appproject-crd.yaml"}
	argoScripts = []string{"git-verify-wrapper.sh", "gpg-wrapper.sh"}
)

const argoCatalog = "install.yaml"

func (s *Set) addArgoCD(ctx context.Context, c *cache, name string, rel release) error {
	m, err := openModule("argocd-" + name)
	if err != nil {
		return err
	}
	version, err := m.versionOf(rel.module)
	if err != nil {
		return err
	}
	s.Version = strings.TrimPrefix(version, "v")
	variables := []string{rel.module + "/common.version=" + s.Version}
	pins, err := m.pins("./argocd", variables)
	if err != nil {
		return err
	}
	dir, err := c.entry(ctx, "argocd-"+s.Version, pins, func(dir string) error {
		if err := c.run("building Argo CD "+s.Version, m.build(ctx, "./argocd", filepath.Join(dir, "argocd"), variables)); err != nil {
			return err
		}
		out, err := m.goCommand(ctx, "list", "-m", "-f", "{{.Dir}}", rel.module).Output()
		if err != nil {
			return fmt.Errorf("find the source of %s: %w", rel.module, err)
		}
		source := strings.TrimSpace(string(out))
		if err := copyFiles(filepath.Join(source, "manifests", "crds"), dir, argoCRDs, 0o600); err != nil {
			return err
		}
		if err := copyFiles(filepath.Join(source, "notifications_catalog"), dir, []string{argoCatalog}, 0o600); err != nil {
			return err
		}
		return copyFiles(filepath.Join(source, "hack"), dir, argoScripts, 0o700)
	})
	if err != nil {
		return err
	}
	s.NotificationCatalog = filepath.Join(dir, argoCatalog)
	s.add(dir, "argocd")
	s.add(dir, argoScripts...)
	for _, crd := range argoCRDs {
		s.CRDs = append(s.CRDs, filepath.Join(dir, crd))
	}
	return nil
}

func copyFiles(from, to string, names []string, mode os.FileMode) error {
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), data, mode); err != nil {
			return err
		}
	}
	return nil
}
