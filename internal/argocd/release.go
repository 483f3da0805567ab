package argocd

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/util/version"
)

// IsAtLeast reports whether Argo CD is of a release or a later one, which a build with no version is taken to be.
// It asks each time, because an agent outlives an upgrade of Argo CD.
func (c *Client) IsAtLeast(ctx context.Context, major, minor uint) (bool, error) {
	release, err := c.askVersion(ctx)
	if err != nil {
		return false, err
	}
	parsed, _ := version.ParseGeneric(release)
	return parsed == nil || parsed.AtLeast(version.MajorMinor(major, minor)), nil
}

// SkipsRepeatedValueFiles reports whether Argo CD reads a value file only at the first place where a source lists it.
func (c *Client) SkipsRepeatedValueFiles(ctx context.Context) (bool, error) {
	return c.IsAtLeast(ctx, 3, 4)
}

func (c *Client) askVersion(ctx context.Context) (string, error) {
	var answer struct {
		Version string `json:"Version"`
	}
	err := c.ask(ctx, request{method: http.MethodGet, path: "/api/version"}, &answer)
	return answer.Version, err
}
