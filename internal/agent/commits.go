package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func (c *controller) judgeCommits(ctx context.Context, response *decide.Response) (err error) {
	query := response.Query
	question := *query.Question
	question.Application = c.instanceName(query.Application)
	response.Verdicts, err = commit.Judge(question, c.git.Reader(ctx), func(before, after []string) bool {
		if c.api.offline() {
			return false
		}
		from, fromErr := c.render(ctx, query, before)
		to, toErr := c.render(ctx, query, after)
		err := cmp.Or(fromErr, toErr)
		response.Provisional = response.Provisional || err != nil && !errors.Is(err, argocd.ErrRejected)
		return err == nil && from.DiffersOnlyInImages(to)
	})
	return err
}

// instanceName is what Argo CD calls an Application in the name of its .argocd-source file.
func (c *controller) instanceName(name observed.Name) string {
	if name.Namespace == c.Cluster.ArgoCDNamespace {
		return name.Name
	}
	return name.Namespace + "_" + name.Name
}
