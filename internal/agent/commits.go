package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func (c *controller) judgeCommits(ctx context.Context, query evidence.Query, question commit.Question) ([]change.Verdict, error) {
	question = c.named(question, query.Application)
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

// named completes a question with the name that Argo CD knows the Application by.
func (c *controller) named(question commit.Question, application observed.Name) commit.Question {
	question.Application = application.Instance(c.Cluster.ArgoCDNamespace)
	return question
}
