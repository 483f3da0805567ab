package agent

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// A target has one agent, since two would each keep their own records and commands. The first to see a target claims it
// in its status annotation. A set's Applications have a copy, since a set that is replaced loses its annotations.
// Shards of one namespace share their store, and so their claims.

// isClaimed reports whether the target is this agent's. If not, it returns the write that claims it, if it may,
// or that gives it back the claim that it has lost.
func (c *controller) isClaimed(target cache.View) (bool, []write) {
	shown, _ := status.Parse(target.Meta.StatusText)
	claim, takeOver := shown.Claim, target.Commands.TakeOver
	if claim.Namespace == c.Cluster.Namespace {
		c.foreign.Delete(target.Ref)
		return true, nil
	}
	c.forget(target.Ref)
	var copied status.Claim
	if claim.Namespace == "" {
		copied = copyOfClaim(target)
	}
	switch {
	case copied.Namespace != "":
		shown.Claim = copied
	case claim.Namespace != "" && (takeOver == nil || takeOver.Claim != claim.ID()):
		if told, _ := c.foreign.Swap(target.Ref, claim.ID()); told != claim.ID() {
			message := fmt.Sprintf("the agent in namespace %s leaves this alone, since the one in namespace %s governs it", c.Cluster.Namespace, claim.Namespace)
			c.Log.Warn("GovernedElsewhere", "target", target.Ref.String(), "message", message)
			c.events.Event(referenceTo(target.Ref, target.Meta), corev1.EventTypeWarning, "GovernedElsewhere", message)
		}
		return false, nil
	default:
		shown.Claim.Namespace, shown.Claim.Since = c.Cluster.Namespace, time.Now().UTC().Truncate(time.Second)
	}
	shown.Version = status.Version
	metadata := map[string]any{"resourceVersion": target.Meta.ResourceVersion, "annotations": map[string]any{policy.StatusAnnotation: shown.Encode()}}
	return false, []write{func(ctx context.Context) error {
		if err := c.patch(ctx, target.Ref, types.MergePatchType, map[string]any{"metadata": metadata}); err != nil {
			return fmt.Errorf("claim %s: %w", target.Ref, err)
		}
		c.queue.Add(target.Ref)
		return nil
	}}
}

// copyOfClaim returns the newest that a target's Applications have, which is zero if they have none.
func copyOfClaim(target cache.View) (newest status.Claim) {
	for _, m := range target.Members {
		if claim := status.ClaimOn(&m.Meta); claim.Since.After(newest.Since) {
			newest = claim
		}
	}
	return newest
}
