package argocd

import (
	"context"
	"net/http"
	"net/url"
)

// GetProject returns an AppProject. Only core uses the namespace, since the Argo CD API knows its own.
func (c *Client) GetProject(ctx context.Context, namespace, name string) (Object, error) {
	projects := "/api/v1/projects"
	if c.Core() {
		var err error
		if projects, err = c.collection(ctx, namespace, "appprojects"); err != nil {
			return nil, err
		}
	}
	return c.document(ctx, request{method: http.MethodGet, path: projects + "/" + url.PathEscape(name)}, "AppProject")
}
