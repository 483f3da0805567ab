package argocd

import (
	"context"
	"strconv"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Renders renders an Application at two lists of revisions, each with one for every source. It leaves no trace of them.
func (c *Client) Renders(ctx context.Context, application document.Document, from, to []string) (before, after manifest.Render, err error) {
	defer c.unpin(context.WithoutCancel(ctx), application)
	renders := make([]manifest.Render, 2)
	for i, revisions := range [][]string{from, to} {
		objects, err := c.Manifests(ctx, application.Namespace(), application.Name(), revisions)
		if err != nil {
			return nil, nil, err
		}
		for _, object := range objects {
			renders[i] = append(renders[i], object)
		}
	}
	return renders[0], renders[1], nil
}

// unpin writes the spec's own revisions over the pins that Argo CD 2.14 keeps in its API server's cache.
// The position 0 ends the request before anything is rendered, so its error means nothing.
func (c *Client) unpin(ctx context.Context, application document.Document) {
	sources := application.Objects("spec", "sources")
	if len(sources) == 0 || c.Core() {
		return
	}
	if version, err := c.Version(ctx); err == nil && !strings.HasPrefix(version, "v2.") {
		return
	}
	r := applicationRequest(application.Namespace(), application.Name(), "manifests")
	for i, source := range sources {
		r.query.Add("sourcePositions", strconv.Itoa(i+1))
		r.query.Add("revisions", source.Text("targetRevision"))
	}
	r.query.Add("sourcePositions", "0")
	r.query.Add("revisions", "")
	_ = c.ask(ctx, r, nil)
}
