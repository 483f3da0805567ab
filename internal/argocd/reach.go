package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// A cluster gets clusterPatience to answer, clusterTries times. One silence may be Argo CD's own.
const (
	clusterPatience = 10 * time.Second
	clusterTries    = 2
)

// Reach is what a cluster has made of a request for one object.
type Reach struct {
	// Silence says how the cluster has failed to answer.
	Silence string
	// Stale is the resourceVersion that Argo CD knows, if the cluster has answered with another.
	Stale string
}

// ReachCluster has Argo CD read one of an Application's objects from its cluster. All else that the API
// says comes from a cache, which goes on saying Healthy long after the cluster has stopped answering.
// An error means that Argo CD could not be asked.
func (c *Client) ReachCluster(ctx context.Context, namespace, name string) (Reach, error) {
	nodes, err := c.ResourceTree(ctx, namespace, name)
	nodes = slices.DeleteFunc(nodes, func(node Node) bool { return node.ResourceVersion == "" })
	if err != nil || len(nodes) == 0 {
		return Reach{}, err
	}
	node := slices.MinFunc(nodes, func(a, b Node) int { return cmp.Or(a.rank()-b.rank(), a.Compare(b.Object)) })
	r := applicationRequest(namespace, name, "resource")
	for key, value := range map[string]string{
		"group": node.Group, "version": node.Version, "kind": node.Kind, "namespace": node.Namespace, "resourceName": node.Name,
	} {
		r.query.Set(key, value)
	}
	for range clusterTries {
		var answer struct {
			Manifest string `json:"manifest"`
		}
		patient, cancel := context.WithTimeout(ctx, clusterPatience)
		err := c.ask(patient, r, &answer)
		isSilent := err != nil && patient.Err() != nil && ctx.Err() == nil
		if cancel(); !isSilent {
			return reachOf(node, answer.Manifest, err)
		}
	}
	return Reach{Silence: fmt.Sprintf("no answer within %s", clusterPatience)}, nil
}

// rank is lowest for an object that the Application's health comes from. Argo CD masks a Secret, and it is still better left unread.
func (n Node) rank() int {
	switch {
	case n.IsSecret():
		return 2
	case n.Status == "" || n.Root.Name != "":
		return 1
	}
	return 0
}

// reachOf takes an error for the cluster's only where Argo CD says that it is.
func reachOf(node Node, manifest string, err error) (Reach, error) {
	if err == nil {
		var live Object
		if err := decodeState(manifest, &live); err != nil || document.Document(live).Text("metadata", "resourceVersion") == node.ResourceVersion {
			return Reach{}, err
		}
		return Reach{Stale: node.ResourceVersion}, nil
	}
	_, cause, isClusters := strings.Cut(err.Error(), "error getting resource: ")
	switch {
	case errors.Is(err, ErrNotFound):
		return Reach{Stale: node.ResourceVersion}, nil
	case errors.Is(err, ErrDenied):
		return Reach{}, nil
	case isClusters:
		return Reach{Silence: cause}, nil
	}
	return Reach{}, err
}
