package argocd

import (
	"context"
	"net/http"
	"net/url"
)

// ListSets returns the ApplicationSets that the account may see in a namespace, or in every namespace
// if it is empty. They come without status and managed fields, which are most of a large set.
func (c *Client) ListSets(ctx context.Context, namespace string) ([]Object, error) {
	r := request{method: http.MethodGet, path: gatewaySets, query: url.Values{"appsetNamespace": {namespace}}}
	if c.Core() {
		r = request{method: http.MethodGet, path: "/apis/" + apiVersion + "/applicationsets"}
		if namespace != "" {
			r.path = "/apis/" + apiVersion + "/namespaces/" + url.PathEscape(namespace) + "/applicationsets"
		}
	}
	var list struct {
		Items []struct {
			Metadata Object `json:"metadata"`
			Spec     Object `json:"spec"`
		} `json:"items"`
	}
	if err := c.call(ctx, r, &list); err != nil {
		return nil, err
	}
	sets := make([]Object, len(list.Items))
	for i, item := range list.Items {
		delete(item.Metadata, "managedFields")
		sets[i] = Object{"metadata": item.Metadata, "spec": item.Spec}
		setKind(sets[i], "ApplicationSet")
	}
	return sets, nil
}
