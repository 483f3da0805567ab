package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
)

func (c *controller) askGuards(ctx context.Context, query decide.Query) (guard.Verdict, error) {
	cluster, err := c.api.client().Cluster(ctx, query.Application.Namespace, query.Application.Name)
	if c.metrics.requested(string(query.Topic), err); err != nil {
		return guard.Verdict{}, err
	}
	return query.Sync.Judge(func(inputs change.Inputs) (manifest.Render, error) { return c.renderInputs(ctx, query, inputs) }, cluster)
}
