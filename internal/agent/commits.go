package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

func (c *controller) judgeCommits(ctx context.Context, response *decide.Response) (err error) {
	query := response.Query
	question := *query.Question
	question.Application = query.Application.Instance(c.Cluster.ArgoCDNamespace)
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
