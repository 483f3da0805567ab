package argocd

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ClusterSecretLabel marks the Secrets that register clusters with Argo CD.
const ClusterSecretLabel = "argocd.argoproj.io/secret-type"

// Registration is a cluster as Argo CD has it, without its credentials.
type Registration struct {
	Name   string            `json:"name"`
	Server string            `json:"server"`
	Labels map[string]string `json:"labels"`

	// secret is the path of its Secret, under core.
	secret string
}

// Is reports whether a name or a URL stands for the cluster.
func (r Registration) Is(cluster string) bool {
	return cluster != "" && (cluster == r.Name || strings.TrimRight(cluster, "/") == strings.TrimRight(r.Server, "/"))
}

// FindCluster returns the one with a name or a URL. The Argo CD API reports one that the account may not see as ErrNotFound too.
func (c *Client) FindCluster(ctx context.Context, cluster string) (Registration, error) {
	all, err := c.registrations(ctx, cluster)
	switch all = slices.DeleteFunc(all, func(r Registration) bool { return !r.Is(cluster) }); {
	case err != nil:
		return Registration{}, err
	case len(all) == 0:
		return Registration{}, &failure{ErrNotFound, fmt.Sprintf("Argo CD has no cluster %q that this account may see", cluster)}
	case len(all) > 1:
		return Registration{}, fmt.Errorf("%q stands for %d of Argo CD's clusters: give a name or a URL that only one has", cluster, len(all))
	}
	return all[0], nil
}

func (c *Client) registrations(ctx context.Context, cluster string) ([]Registration, error) {
	if !c.Core() {
		query := url.Values{"name": {cluster}}
		if strings.Contains(cluster, "://") {
			query = url.Values{"server": {strings.TrimRight(cluster, "/")}}
		}
		var list struct {
			Items []Registration `json:"items"`
		}
		err := c.call(ctx, request{method: http.MethodGet, path: "/api/v1/clusters", query: query}, &list)
		return list.Items, err
	}
	conn, err := c.connection(ctx)
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			Metadata struct {
				Name   string            `json:"name"`
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Data struct {
				Name   []byte `json:"name"`
				Server []byte `json:"server"`
			} `json:"data"`
		} `json:"items"`
	}
	secrets := "/api/v1/namespaces/" + url.PathEscape(conn.namespace) + "/secrets"
	err = c.call(ctx, request{method: http.MethodGet, path: secrets, query: url.Values{"labelSelector": {ClusterSecretLabel + "=cluster"}}}, &list)
	var all []Registration
	for _, secret := range list.Items {
		delete(secret.Metadata.Labels, ClusterSecretLabel)
		all = append(all, Registration{string(secret.Data.Name), string(secret.Data.Server), secret.Metadata.Labels, secrets + "/" + url.PathEscape(secret.Metadata.Name)})
	}
	return all, err
}

// LabelCluster sets some labels of a cluster and takes others off. The Argo CD API replaces all of them with those of
// the registration that the caller has read, and refuses if it cannot reach the cluster.
func (c *Client) LabelCluster(ctx context.Context, cluster Registration, set map[string]string, remove []string) error {
	labels := map[string]any{}
	if !c.Core() {
		for key, value := range cluster.Labels {
			labels[key] = value
		}
	}
	for _, key := range remove {
		labels[key] = nil
	}
	for key, value := range set {
		labels[key] = value
	}
	if c.Core() {
		return c.call(ctx, request{method: http.MethodPatch, path: cluster.secret, body: Object{"metadata": Object{"labels": labels}}}, nil)
	}
	maps.DeleteFunc(labels, func(_ string, value any) bool { return value == nil })
	path := "/api/v1/clusters/" + url.QueryEscape(cluster.Server)
	return c.call(ctx, request{method: http.MethodPut, path: path, query: url.Values{"id.type": {"url"}, "updatedFields": {"labels"}}, body: Object{"labels": labels}}, nil)
}
