package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
)

func (c *controller) askGuards(ctx context.Context, query decide.Query) (objection string, _ error) {
	name, sync := query.Application, query.Sync
	resources, err := c.api.client().ManagedResources(ctx, name.Namespace, name.Name)
	if c.metrics.requested(string(query.Topic), err); err != nil {
		return "", err
	}
	effects, err := sync.Effects(func(inputs change.Inputs) (manifest.Render, error) { return c.renderInputs(ctx, query, inputs) }, resources)
	return guard.Objection(sync.Policy.Guards, effects), err
}
