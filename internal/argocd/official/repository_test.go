package official_test

import (
	"testing"

	"github.com/argoproj/argo-cd/v2/util/git"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestRepositoriesAreToldApartAsArgoCDDoesIt(t *testing.T) {
	for _, start := range []string{"https://", "HTTP://", "https://reader@", "ssh://git@", "ssh://", "git@", " git@", ""} {
		for _, host := range []string{"example.com/", "Example.com:", "example.com:22/", "[::1]/", "[bad/"} {
			for _, end := range []string{"org/web", "Org/Web.GIT", "org/web.git/", "/org/web.git\n", "my org/web", "my%20org/web", "a@b.git", "{{ .name }}.git"} {
				url := start + host + end
				if got, want := document.GitRepository(url), git.NormalizeGitURLAllowInvalid(url); got != want {
					t.Errorf("%q is %q, want %q", url, got, want)
				}
			}
		}
	}
}
