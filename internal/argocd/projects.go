package argocd

import (
	"context"
	"net/http"
	"net/url"
	"slices"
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

// SyncWindows says whether an Application's sync windows let an automatic and a manual sync start now.
// It counts those of global projects, and needs no right to read projects.
func (c *Client) SyncWindows(ctx context.Context, namespace, name string) (automatic, manual bool, _ error) {
	type window struct {
		Kind string `json:"kind"`
	}
	var answer struct {
		Active   []window `json:"activeWindows"`
		Assigned []window `json:"assignedWindows"`
		// CanSync is about a manual sync.
		CanSync bool `json:"canSync"`
	}
	if err := c.ask(ctx, applicationRequest(namespace, name, "syncwindows"), &answer); err != nil {
		return false, false, err
	}
	allowed := slices.Contains(answer.Active, window{"allow"}) || !slices.Contains(answer.Assigned, window{"allow"})
	return allowed && !slices.Contains(answer.Active, window{"deny"}), answer.CanSync, nil
}
