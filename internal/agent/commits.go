package agent

import (
	"context"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func (r *responder) judgeCommits(ctx context.Context, query evidence.Query, question commit.Question) ([]change.Verdict, error) {
	question = r.named(question, query.Application)
	if !r.api.offline() {
		question.SkipsRepeats = func() (bool, error) { return r.api.client().SkipsRepeatedValueFiles(ctx) }
	}
	return commit.Judge(question, r.git.Reader(ctx), func(before, after []string) (bool, error) {
		if r.api.offline() {
			return false, nil
		}
		from, err := r.render(ctx, query, before)
		if err != nil {
			return false, err
		}
		to, err := r.render(ctx, query, after)
		return from.DiffersOnlyInImages(to), err
	})
}

// named completes a question with the name that Argo CD knows the Application by.
func (r *responder) named(question commit.Question, application observed.Name) commit.Question {
	question.Application = application.Instance(r.Cluster.ArgoCDNamespace)
	return question
}
