package programs

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// MirrorVariable names a folder of unpacked Terraform providers to use in place of conda-forge's.
const MirrorVariable = "ARGOSYNC_PROVIDER_MIRROR"

// ProviderMirror returns a folder that holds registry.terraform.io/hashicorp/kubernetes, unpacked.
// The provider's releases are not Go modules, so it cannot be built like the other programs.
func ProviderMirror(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv(MirrorVariable); dir != "" {
		return filepath.Abs(dir)
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		return "", fmt.Errorf("the modules need the hashicorp/kubernetes provider: install micromamba, "+
			"or run `terraform -chdir=modules/agent init` and set %s to the full path of modules/agent/.terraform/providers", MirrorVariable)
	}
	c, err := openCache(progress)
	if err != nil {
		return "", err
	}
	packages := []string{"terraform-provider-kubernetes>=3.1,<4"}
	dir, err := c.entry(ctx, "conda-providers", packages, func(dir string) error {
		args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		return c.run("installing the Kubernetes provider from conda-forge", exec.CommandContext(ctx, "micromamba", append(args, packages...)...))
	})
	return filepath.Join(dir, "plugins"), err
}
