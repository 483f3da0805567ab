package argocd

import (
	"context"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Node is a live object in an Application's resource tree.
type Node struct {
	observed.ObjectHealth
	// Version is that of its API group, and ResourceVersion is empty for an object that does not exist yet.
	Version, ResourceVersion string
}

// HealthOf leaves out what only tells nodes apart.
func HealthOf(nodes []Node) []observed.ObjectHealth {
	health := make([]observed.ObjectHealth, len(nodes))
	for i, node := range nodes {
		health[i] = node.ObjectHealth
	}
	return health
}

// ResourceTree returns an Application's live objects and their descendants.
func (c *Client) ResourceTree(ctx context.Context, namespace, name string) ([]Node, error) {
	var answer tree
	err := c.ask(ctx, applicationRequest(namespace, name, "resource-tree"), &answer)
	return answer.nodes(), err
}

// tree is the answer about an Application's resource tree, and each message of its stream.
type tree struct {
	Nodes []struct {
		manifest.Object
		Version string `json:"version"`
		UID     string `json:"uid"`
		Health  struct {
			Status  rule.Health `json:"status"`
			Message string      `json:"message"`
		} `json:"health"`
		CreatedAt       time.Time         `json:"createdAt"`
		ResourceVersion string            `json:"resourceVersion"`
		ParentRefs      []manifest.Object `json:"parentRefs"`
		Info            []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"info"`
	} `json:"nodes"`
}

const (
	// maxOwners is how far a chain of owners is followed.
	maxOwners   = 100
	longMessage = 1 << 10
)

func (t tree) nodes() []Node {
	owners := map[manifest.Object]manifest.Object{}
	for _, node := range t.Nodes {
		if len(node.ParentRefs) > 0 {
			owners[node.Object] = node.ParentRefs[0]
		}
	}
	nodes := make([]Node, len(t.Nodes))
	for i, node := range t.Nodes {
		health := observed.ObjectHealth{Object: node.Object, Status: node.Health.Status, Message: node.Health.Message, CreatedAt: node.CreatedAt}
		for _, info := range node.Info { // A Job's Pod that cannot start has no message, only what kubectl shows as its status.
			if info.Name == "Status Reason" && health.Message == "" {
				health.Message = info.Value
			}
		}
		if len(health.Message) > longMessage { // The agent keeps the health of many trees.
			health.Message = observed.Brief(health.Message)
		}
		owner, owned := owners[node.Object]
		for steps := 0; owned && steps < maxOwners; steps++ { // Owners can form a circle.
			health.Root = owner
			owner, owned = owners[owner]
		}
		nodes[i] = Node{health, node.Version, node.ResourceVersion}
	}
	return nodes
}
