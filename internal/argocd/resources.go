package argocd

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// ResourceKey names a Kubernetes object of an Application.
type ResourceKey struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Node is a live object in an Application's resource tree.
type Node struct {
	ResourceKey
	Health        string // empty for a kind that has no health check
	HealthMessage string
	CreatedAt     time.Time // zero for an object that does not exist yet
}

// ManagedResource is an object that an Application deploys, as of Argo CD's
// last comparison. A state is nil where the object is absent. Secrets are masked.
type ManagedResource struct {
	ResourceKey
	Live           Object
	Target         Object
	NormalizedLive Object // Live without what ignoreDifferences hides; compare it with Predicted
	Predicted      Object // what a sync would leave
}

// Manifests renders an Application at the given revisions, one for each source
// in order. A missing or empty revision is the source's targetRevision. Inline
// settings are always the current ones, and Secrets are masked.
//
// Pin every source or none. Argo CD 2.14 writes the pins of a multi-source
// Application into its API server's cache, where they stand in for
// targetRevision until the Application next changes.
func (c *Client) Manifests(ctx context.Context, namespace, name string, revisions []string) ([]Object, error) {
	r := applicationRequest(namespace, name, "manifests")
	for i, revision := range revisions {
		if revision == "" {
			continue
		}
		// The server reads "revision" for spec.source and the other two for spec.sources.
		if len(revisions) == 1 {
			r.query.Set("revision", revision)
		}
		r.query.Add("sourcePositions", strconv.Itoa(i+1))
		r.query.Add("revisions", revision)
	}
	var answer struct {
		Manifests []string `json:"manifests"`
	}
	if err := c.ask(ctx, r, &answer); err != nil {
		return nil, err
	}
	manifests := make([]Object, len(answer.Manifests))
	for i, text := range answer.Manifests {
		if err := decodeState(text, &manifests[i]); err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// ResourceTree returns an Application's live objects and their descendants.
func (c *Client) ResourceTree(ctx context.Context, namespace, name string) ([]Node, error) {
	var answer struct {
		Nodes []struct {
			ResourceKey
			Health struct {
				Status  string `json:"status"`
				Message string `json:"message"`
			} `json:"health"`
			CreatedAt time.Time `json:"createdAt"`
		} `json:"nodes"`
	}
	if err := c.ask(ctx, applicationRequest(namespace, name, "resource-tree"), &answer); err != nil {
		return nil, err
	}
	nodes := make([]Node, len(answer.Nodes))
	for i, node := range answer.Nodes {
		nodes[i] = Node{ResourceKey: node.ResourceKey, Health: node.Health.Status, HealthMessage: node.Health.Message, CreatedAt: node.CreatedAt}
	}
	return nodes, nil
}

// ManagedResources returns the objects that an Application deploys, hooks excepted.
func (c *Client) ManagedResources(ctx context.Context, namespace, name string) ([]ManagedResource, error) {
	var answer struct {
		Items []struct {
			ResourceKey
			Live           string `json:"liveState"`
			Target         string `json:"targetState"`
			NormalizedLive string `json:"normalizedLiveState"`
			Predicted      string `json:"predictedLiveState"`
		} `json:"items"`
	}
	if err := c.ask(ctx, applicationRequest(namespace, name, "managed-resources"), &answer); err != nil {
		return nil, err
	}
	resources := make([]ManagedResource, len(answer.Items))
	for i, item := range answer.Items {
		resource := &resources[i]
		resource.ResourceKey = item.ResourceKey
		if err := errors.Join(
			decodeState(item.Live, &resource.Live),
			decodeState(item.Target, &resource.Target),
			decodeState(item.NormalizedLive, &resource.NormalizedLive),
			decodeState(item.Predicted, &resource.Predicted),
		); err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func applicationRequest(namespace, name, view string) request {
	return request{
		method: http.MethodGet,
		path:   gatewayApplications + "/" + url.PathEscape(name) + "/" + view,
		query:  url.Values{"appNamespace": {namespace}},
	}
}

// decodeState reads an object that the gateway wraps in a string, where "" and "null" mean none.
func decodeState(text string, into *Object) error {
	if text == "" {
		return nil
	}
	return decode([]byte(text), into)
}
