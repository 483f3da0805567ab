package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
)

func (r *responder) askGuards(ctx context.Context, query evidence.Query, sync guard.Sync) (guard.Verdict, error) {
	cluster, err := r.api.client().Cluster(ctx, query.Application.Namespace, query.Application.Name)
	if r.metrics.requested(query.Topic, err); err != nil {
		return guard.Verdict{}, err
	}
	return sync.Judge(func(inputs change.Inputs) (manifest.Render, error) {
		return r.renderInputs(ctx, query, inputs, sync.Desired)
	}, cluster)
}
