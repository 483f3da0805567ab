package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

func (c *controller) judgeCommits(ctx context.Context, query decide.Query) ([]change.Verdict, error) {
	question := c.questionOf(query)
	if !c.api.offline() {
		question.SkipsRepeats = func() (bool, error) { return c.api.client().SkipsRepeatedValueFiles(ctx) }
	}
	return commit.Judge(question, c.git.Reader(ctx), func(before, after []string) (bool, error) {
		if c.api.offline() {
			return false, nil
		}
		from, err := c.render(ctx, query, before)
		if err != nil {
			return false, err
		}
		to, err := c.render(ctx, query, after)
		return from.DiffersOnlyInImages(to), err
	})
}

// questionOf completes a query's question with the name that Argo CD knows the Application by.
func (c *controller) questionOf(query decide.Query) commit.Question {
	question := *query.Question
	question.Application = query.Application.Instance(c.Cluster.ArgoCDNamespace)
	return question
}
