package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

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
	return decodeManifests(ctx, answer.Manifests)
}

// measure ends the share's work on an object that nests too far.
func measure(share *budget.Share, object string) budget.JSON {
	shape := budget.MeasureJSON(object)
	if shape.Depth > budget.MaxDepth {
		share.Fail(budget.TooDeep("one of the Application's objects"))
	}
	return shape
}

func decodeManifests(ctx context.Context, texts []string) ([]Object, error) {
	share := budget.From(ctx)
	for _, text := range texts {
		// The read has accounted for the texts. A comparison of two renders names the fields that differ, one object at a time.
		shape := measure(share, text)
		if err := cmp.Or(share.Take(theReply, shape.Bytes-len(text)), share.Borrow(theReply, 2*shape.PathBytes)); err != nil {
			return nil, err
		}
	}
	manifests := make([]Object, len(texts))
	for i, text := range texts {
		if err := decodeState(text, &manifests[i]); err != nil {
			return nil, err
		}
	}
	return manifests, nil
}

// resourceBytes is what a caller keeps of each managed resource, beside one copy of its manifest.
const resourceBytes = 1 << 10

// ManagedResources returns the objects that an Application deploys, hooks excepted.
// It decodes one at a time, since all four states of a large chart would take hundreds of megabytes.
func (c *Client) ManagedResources(ctx context.Context, namespace, name string) (iter.Seq[manifest.Resource], error) {
	var answer struct {
		Items []struct {
			manifest.Object
			Live           string `json:"liveState"`
			Target         string `json:"targetState"`
			NormalizedLive string `json:"normalizedLiveState"`
			Predicted      string `json:"predictedLiveState"`
			Modified       bool   `json:"modified"`
		} `json:"items"`
	}
	if err := c.ask(ctx, applicationRequest(namespace, name, "managed-resources"), &answer); err != nil {
		return nil, err
	}
	share := budget.From(ctx)
	for _, item := range answer.Items {
		// Whoever compares the states copies these two, and names their fields.
		live, target := measure(share, item.Live), measure(share, item.Target)
		cost := 2*(live.Bytes+target.Bytes) + live.PathBytes + target.PathBytes + measure(share, item.NormalizedLive).Bytes + measure(share, item.Predicted).Bytes
		if err := cmp.Or(share.Borrow(theReply, cost), share.Take(theReply, resourceBytes+len(item.Target))); err != nil {
			return nil, err
		}
		for _, state := range []string{item.Live, item.Target, item.NormalizedLive, item.Predicted} {
			if state != "" && state != "null" && (state[0] != '{' || !json.Valid([]byte(state))) {
				return nil, fmt.Errorf("cannot read the server's answer about %s %s", item.Kind, item.Name)
			}
		}
	}
	object := func(state string) (decoded Object) {
		_ = decodeState(state, &decoded) // It has been checked.
		return decoded
	}
	return func(yield func(manifest.Resource) bool) {
		for _, item := range answer.Items {
			resource := manifest.Resource{
				Object: item.Object, Live: object(item.Live), Desired: object(item.Target),
				Normalized: object(item.NormalizedLive), Predicted: object(item.Predicted), Modified: item.Modified,
			}
			if !yield(resource) {
				return
			}
		}
	}, nil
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
