package argocd

import (
	"context"
	"net/http"
	"net/url"
)

// MayGetApplication reports whether Argo CD's roles let the account see an Application, whether or not it exists.
// The parts are those of a role's line: a project, a namespace unless it is Argo CD's own, and a name.
func (c *Client) MayGetApplication(ctx context.Context, parts ...string) (bool, error) {
	return c.may(ctx, "applications/get", parts)
}

// MayGenerate is MayGetApplication for Generate of a set. Argo CD demands the right to create the set for that.
func (c *Client) MayGenerate(ctx context.Context, parts ...string) (bool, error) {
	return c.may(ctx, "applicationsets/create", parts)
}

func (c *Client) may(ctx context.Context, right string, parts []string) (bool, error) {
	path := "/api/v1/account/can-i/" + right
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	var answer struct {
		Value string `json:"value"`
	}
	err := c.ask(ctx, request{method: http.MethodGet, path: path}, &answer)
	return answer.Value == "yes", err
}
