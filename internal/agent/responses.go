package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *controller) answer(ctx context.Context, question decide.Question) decide.Answer {
	answer := decide.Answer{Question: question}
	switch question.Topic {
	case decide.Renders:
		answer.Err = c.compareRenders(ctx, &answer)
	case decide.Pins:
		var render manifest.Render
		render, answer.Err = c.render(ctx, question, question.After)
		answer.Empty = !render.HasObjects()
	case decide.Health:
		answer.Health, answer.Err = c.healthOf(ctx, question.Application)
	case decide.Live:
		answer.Report, answer.Err = c.inspect(ctx, question)
	}
	if answer.Err != nil {
		answer.Refused, answer.Err = errors.Is(answer.Err, argocd.ErrRejected), errors.New(observed.Brief(answer.Err.Error()))
	}
	return answer
}

func (c *controller) healthOf(ctx context.Context, name observed.Name) ([]observed.ObjectHealth, error) {
	nodes, err := c.api.client().ResourceTree(ctx, name.Namespace, name.Name)
	c.metrics.requested(string(decide.Health), err)
	var health []observed.ObjectHealth
	for _, node := range nodes {
		health = append(health, observed.ObjectHealth{Object: rule.Object(node.ResourceKey), Status: rule.Health(node.Health), CreatedAt: node.CreatedAt})
	}
	return health, err
}

// compareRenders takes one render if the other's digest is known and the same, and three if they differ.
func (c *controller) compareRenders(ctx context.Context, answer *decide.Answer) error {
	question := answer.Question
	after, err := c.render(ctx, question, question.After)
	if answer.Same = err == nil && after.Digest() == question.BeforeDigest; err != nil || answer.Same {
		return err
	}
	before, err := c.render(ctx, question, question.Before)
	if err != nil {
		answer.BeforeFailed = errors.Is(err, argocd.ErrRejected)
		return fmt.Errorf("the earlier revision cannot be rendered: %w", err)
	}
	answer.BeforeDigest = before.Digest()
	if answer.Same = answer.BeforeDigest == after.Digest(); answer.Same || len(before) != len(after) {
		return nil
	}
	// A server that refuses the capitals leaves the renders different.
	again, err := c.render(ctx, question, withCommitsInCapitals(question.Before))
	if err != nil && !errors.Is(err, argocd.ErrRejected) {
		return err
	}
	answer.Same = before.DiffersOnlyByChance(after, again)
	return nil
}

// withCommitsInCapitals names the same revisions under another key of Argo CD's cache, which gets a second render of them.
func withCommitsInCapitals(revisions []string) []string {
	respelt := make([]string, len(revisions))
	for i, revision := range revisions {
		if respelt[i] = revision; len(revision) >= 40 && strings.Trim(revision, "0123456789abcdef") == "" {
			respelt[i] = strings.ToUpper(revision)
		}
	}
	return respelt
}

func (c *controller) render(ctx context.Context, question decide.Question, revisions []string) (manifest.Render, error) {
	// Argo CD 2.14 writes the revisions into its cached Application, so two calls at once could render each other's.
	name := question.Application
	c.rendering.LockKey(name.String())
	defer func() { _ = c.rendering.UnlockKey(name.String()) }()
	objects, err := c.api.client().Manifests(ctx, name.Namespace, name.Name, revisions)
	c.metrics.requested(string(question.Topic), err)
	render := make(manifest.Render, len(objects))
	for i, object := range objects {
		render[i] = object
	}
	return render, err
}
