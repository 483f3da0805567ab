package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
)

func (c *controller) askGuards(ctx context.Context, query evidence.Query, sync guard.Sync) (guard.Verdict, error) {
	cluster, err := c.api.client().Cluster(ctx, query.Application.Namespace, query.Application.Name)
	if c.metrics.requested(query.Topic, err); err != nil {
		return guard.Verdict{}, err
	}
	return sync.Judge(func(inputs change.Inputs) (manifest.Render, error) {
		return c.renderInputs(ctx, query, inputs, sync.Desired)
	}, cluster)
}
