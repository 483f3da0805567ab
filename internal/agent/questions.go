package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/decide"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// parallelQuestions bounds the load on Argo CD for each topic, so that slow renders delay no timeout.
	parallelQuestions = 4
	questionTimeout   = time.Minute
)

// questions answers off the work queue, so that a slow Argo CD API holds up only what needs it.
type questions struct {
	api   *api
	slots map[decide.Topic]chan struct{}
}

func newQuestions(api *api) *questions {
	q := &questions{api: api, slots: map[decide.Topic]chan struct{}{}}
	for _, topic := range []decide.Topic{decide.Renders, decide.Health, decide.Live} {
		q.slots[topic] = make(chan struct{}, parallelQuestions)
	}
	return q
}

func (q *questions) ask(ctx context.Context, question decide.Question, deliver func(decide.Answer)) {
	go func() {
		select {
		case <-ctx.Done():
			return
		case q.slots[question.Topic] <- struct{}{}:
			defer func() { <-q.slots[question.Topic] }()
		}
		ctx, cancel := context.WithTimeout(ctx, questionTimeout)
		defer cancel()
		answer, result := answerTo(ctx, q.api.client(), question), "ok"
		if answer.Err != nil {
			result = "error"
		}
		q.api.metrics.argoRequests.WithLabelValues(string(question.Topic), result).Inc()
		deliver(answer)
	}()
}

func answerTo(ctx context.Context, client *argocd.Client, question decide.Question) decide.Answer {
	answer, name := decide.Answer{Question: question}, question.Application
	switch question.Topic {
	case decide.Renders:
		answer.Same, answer.Err = rendersSame(ctx, client, question)
	case decide.Health:
		var nodes []argocd.Node
		nodes, answer.Err = client.ResourceTree(ctx, name.Namespace, name.Name)
		for _, node := range nodes {
			answer.Health = append(answer.Health, observed.ObjectHealth{Object: rule.Object(node.ResourceKey), Status: rule.Health(node.Health), CreatedAt: node.CreatedAt})
		}
	case decide.Live:
		var resources []argocd.ManagedResource
		resources, answer.Err = client.ManagedResources(ctx, name.Namespace, name.Name)
		for _, r := range resources {
			answer.Live = append(answer.Live, observed.LiveObjectOf(rule.Object(r.ResourceKey), r.Live, r.NormalizedLive, r.Target))
		}
	}
	return answer
}

func rendersSame(ctx context.Context, client *argocd.Client, question decide.Question) (bool, error) {
	var renders [][]string
	for _, revisions := range [][]string{question.Before, question.After} {
		manifests, err := client.Manifests(ctx, question.Application.Namespace, question.Application.Name, revisions)
		if err != nil {
			return false, fmt.Errorf("render it: %w", err)
		}
		digests := make([]string, len(manifests))
		for i, manifest := range manifests {
			digests[i] = document.Digest(manifest)
		}
		slices.Sort(digests)
		renders = append(renders, digests)
	}
	return slices.Equal(renders[0], renders[1]), nil
}
