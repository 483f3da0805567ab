package argocd

import (
	"context"
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
)

// Cluster reads what the guards need to know of an Application's live objects. Its Child makes further calls under ctx.
func (c *Client) Cluster(ctx context.Context, namespace, name string) (guard.Cluster, error) {
	resources, err := c.ManagedResources(ctx, namespace, name)
	if err != nil {
		return guard.Cluster{}, err
	}
	var answer tree
	if err := c.ask(ctx, applicationRequest(namespace, name, "resource-tree"), &answer); err != nil {
		return guard.Cluster{}, err
	}
	cluster := guard.Cluster{Resources: resources, Child: func(node guard.Node) (*guard.Child, error) { return c.child(ctx, node) }}
	for _, node := range answer.Nodes {
		if node.ResourceVersion != "" {
			cluster.Tree = append(cluster.Tree, guard.Node{Object: node.Object, UID: node.UID, Owners: node.ParentRefs})
		}
	}
	return cluster, nil
}

// child compares UIDs, since an Application that is deployed to another cluster may have the name of one here.
func (c *Client) child(ctx context.Context, node guard.Node) (*guard.Child, error) {
	application, err := c.GetApplication(ctx, node.Namespace, node.Name)
	switch {
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrDenied):
		return nil, nil
	case err != nil:
		return nil, err
	case document.Document(application).Text("metadata", "uid") != node.UID:
		return nil, nil
	}
	cluster, err := c.Cluster(ctx, node.Namespace, node.Name)
	if err != nil {
		return nil, err
	}
	return &guard.Child{Application: application, Cluster: cluster}, nil
}
