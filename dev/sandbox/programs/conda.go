package programs

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Ranges, because conda-forge builds different versions for each platform.
// Kubernetes stops short of 1.35, whose Deployment status has a field that
// Argo CD 2.14 does not know.
var clusterPackages = []string{
	"kubernetes-server>=1.31,<1.35",
	"kubernetes-client>=1.31,<1.35",
	"etcd>=3.4.16,<4",
	"redis-server>=7,<9",
	"kustomize>=5.4,<6",
}

func (s *Set) addFromConda(ctx context.Context, c *cache, rel release) error {
	bin, err := c.condaInstall(ctx, "cluster", "Kubernetes, etcd, Redis and Kustomize", clusterPackages...)
	if err != nil {
		return err
	}
	s.add(bin, "kube-apiserver", "kube-controller-manager", "kubectl", "etcd", "redis-server", "kustomize")

	bin, err = c.condaInstall(ctx, "helm", fmt.Sprint("Helm ", rel.helm), fmt.Sprintf("kubernetes-helm=%d", rel.helm))
	if err != nil {
		return err
	}
	s.add(bin, "helm")
	return nil
}

func (c *cache) condaInstall(ctx context.Context, name, title string, packages ...string) (bin string, err error) {
	dir, err := c.entry(ctx, "conda-"+name, packages, func(dir string) error {
		args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		cmd := exec.CommandContext(ctx, "micromamba", append(args, packages...)...)
		if err := c.run("installing "+title+" from conda-forge", cmd); err != nil {
			return fmt.Errorf("%w\nTo build these from source instead, set %s=go", err, SourceVariable)
		}
		return nil
	})
	return filepath.Join(dir, "bin"), err
}
