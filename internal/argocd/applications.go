package argocd

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const gatewayApplications = "/api/v1/applications"

// GetApplication returns one Application. The Argo CD API reports one that the
// account may not see as ErrNotFound too.
func (c *Client) GetApplication(ctx context.Context, namespace, name string) (Object, error) {
	if c.Core() {
		applications, err := c.collection(ctx, namespace, "applications")
		if err != nil {
			return nil, err
		}
		return c.document(ctx, request{method: http.MethodGet, path: applications + "/" + url.PathEscape(name)}, "Application")
	}
	// The gateway's Get says "permission denied" for an Application that does not exist.
	var list struct {
		Items []Object `json:"items"`
	}
	r := request{method: http.MethodGet, path: gatewayApplications, query: url.Values{"name": {name}, "appNamespace": {namespace}}}
	if err := c.call(ctx, r, &list); err != nil {
		return nil, err
	}
	switch len(list.Items) {
	case 0:
		return nil, &failure{ErrNotFound, fmt.Sprintf("Application %q does not exist, or the account may not see it", name)}
	case 1:
		setKind(list.Items[0], "Application")
		return list.Items[0], nil
	}
	return nil, fmt.Errorf("%d namespaces have an Application %q: name the namespace", len(list.Items), name)
}

// RefreshApplication asks Argo CD to compare an Application with its sources
// again. That is done once the Application has no document.RefreshAnnotation.
func (c *Client) RefreshApplication(ctx context.Context, namespace, name string) error {
	if !c.Core() {
		query := url.Values{"appNamespace": {namespace}, "refresh": {"normal"}}
		return c.call(ctx, request{method: http.MethodGet, path: gatewayApplications + "/" + url.PathEscape(name), query: query}, nil)
	}
	applications, err := c.collection(ctx, namespace, "applications")
	if err != nil {
		return err
	}
	patch := Object{"metadata": Object{"annotations": Object{document.RefreshAnnotation: "normal"}}}
	return c.call(ctx, request{method: http.MethodPatch, path: applications + "/" + url.PathEscape(name), body: patch}, nil)
}

// ListApplications returns the Applications of a namespace, or of every namespace if it is empty.
func (c *Client) ListApplications(ctx context.Context, namespace string) ([]Object, error) {
	return c.applications(ctx, namespace, func(listed) bool { return true })
}

// SetApplications returns the Applications that a set owns, sorted by name.
// Give the namespace that the server reports for the set: an empty one matches
// a set of that name in any namespace.
func (c *Client) SetApplications(ctx context.Context, namespace, set string) ([]Object, error) {
	return c.applications(ctx, namespace, func(application listed) bool { return application.set == set })
}

// listed is an Application that is decoded only for the caller who wants it.
type listed struct {
	set string
	raw json.RawMessage
}

func (c *Client) applications(ctx context.Context, namespace string, keep func(listed) bool) ([]Object, error) {
	// No server can filter by owner, so sets that wait side by side share one listing.
	all, err := share(ctx, c, "applications/"+namespace, func(ctx context.Context) ([]listed, error) { return c.list(ctx, namespace) })
	if err != nil {
		return nil, err
	}
	var applications []Object
	for _, item := range all {
		if !keep(item) {
			continue
		}
		var application Object
		if err := decode(item.raw, &application); err != nil {
			return nil, err
		}
		setKind(application, "Application")
		applications = append(applications, application)
	}
	return applications, nil
}

func (c *Client) list(ctx context.Context, namespace string) ([]listed, error) {
	r := request{method: http.MethodGet, path: gatewayApplications, query: url.Values{"appNamespace": {namespace}}}
	if c.Core() {
		r = request{method: http.MethodGet, path: "/apis/" + apiVersion + "/applications"}
		if namespace != "" {
			r.path = "/apis/" + apiVersion + "/namespaces/" + url.PathEscape(namespace) + "/applications"
		}
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := c.call(ctx, r, &list); err != nil {
		return nil, err
	}
	items := make([]listed, len(list.Items))
	for i, raw := range list.Items {
		var head struct {
			Metadata struct {
				Owners []metav1.OwnerReference `json:"ownerReferences"`
			} `json:"metadata"`
		}
		if err := decode(raw, &head); err != nil {
			return nil, err
		}
		items[i].raw = raw
		for _, owner := range head.Metadata.Owners {
			if owner.Kind == "ApplicationSet" {
				items[i].set = owner.Name
			}
		}
	}
	return items, nil
}
