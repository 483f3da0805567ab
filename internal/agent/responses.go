package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// respond has a case for each topic of package evidence.
func (c *controller) respond(ctx context.Context, query evidence.Query) (response evidence.Response) {
	ctx, cancel := context.WithTimeout(ctx, c.Cluster.Timeout)
	defer cancel()
	switch query.Topic {
	case evidence.Renders.Name:
		response = answerWith(ctx, query, evidence.Renders, c.compareRenders)
	case evidence.Files.Name:
		response = answerWith(ctx, query, evidence.Files, c.compareFiles)
	case evidence.Pins.Name:
		response = answerWith(ctx, query, evidence.Pins, c.rendersAny)
	case evidence.Commits.Name:
		response = answerWith(ctx, query, evidence.Commits, c.judgeCommits)
	case evidence.Effects.Name:
		response = answerWith(ctx, query, evidence.Effects, c.askGuards)
	case evidence.Health.Name:
		response = answerWith(ctx, query, evidence.Health, c.healthOf)
	case evidence.Causes.Name:
		response = answerWith(ctx, query, evidence.Causes, c.causesOf)
	case evidence.Existing.Name:
		response = answerWith(ctx, query, evidence.Existing, c.existingOf)
	case evidence.Cluster.Name:
		response = answerWith(ctx, query, evidence.Cluster, c.reachCluster)
	case evidence.Windows.Name:
		response = answerWith(ctx, query, evidence.Windows, c.syncWindows)
	case evidence.Check.Name:
		response = evidence.Check.Respond(query, c.endpoints.Read(ctx, evidence.Check.Question(query)), nil)
	case evidence.Live.Name:
		response = answerWith(ctx, query, evidence.Live, c.inspect)
	default:
		response = evidence.Response{Query: query, Err: fmt.Errorf("the agent has no answer about %s", query.Topic)}
	}
	if response.Err != nil {
		response.FromArgoCD = errors.Is(response.Err, argocd.ErrRejected) || errors.Is(response.Err, argocd.ErrFailed)
		response.OutOfReach = argocd.IsOutOfReach(response.Err)
		response.Err = c.shownError(query.Application, response.Err)
	}
	return response
}

func answerWith[Q, A any](ctx context.Context, query evidence.Query, topic evidence.Topic[Q, A], find func(context.Context, evidence.Query, Q) (A, error)) evidence.Response {
	answer, err := find(ctx, query, topic.Question(query))
	return topic.Respond(query, answer, err)
}

func (c *controller) rendersAny(ctx context.Context, query evidence.Query, revisions []string) (bool, error) {
	render, err := c.render(ctx, query, revisions)
	return render.HasObjects(), err
}

func (c *controller) reachCluster(ctx context.Context, query evidence.Query, question evidence.ClusterQuestion) (evidence.ClusterAnswer, error) {
	reach, err := c.api.client().ReachCluster(ctx, query.Application.Namespace, query.Application.Name)
	c.metrics.requested(query.Topic, err)
	answer := evidence.ClusterAnswer{Silence: observed.Brief(reach.Silence)}
	// An object that never stops changing is always ahead of Argo CD. It is enough that Argo CD's view of it moves.
	if question.StaleVersion == "" || reach.Stale == question.StaleVersion {
		answer.Stale = reach.Stale
	}
	return answer, err
}

func (c *controller) syncWindows(ctx context.Context, query evidence.Query, _ struct{}) (answer evidence.WindowsAnswer, err error) {
	answer.OpenToAutomatic, answer.OpenToManual, err = c.api.client().SyncWindows(ctx, query.Application.Namespace, query.Application.Name)
	c.metrics.requested(query.Topic, err)
	return answer, err
}

// causesOf keeps only the objects that are unwell, since the answer is kept for long.
func (c *controller) causesOf(ctx context.Context, query evidence.Query, question struct{}) (evidence.Tree, error) {
	tree, err := c.healthOf(ctx, query, question)
	return list.Where(tree, isUnwell), err
}

func (c *controller) healthOf(ctx context.Context, query evidence.Query, _ struct{}) (evidence.Tree, error) {
	nodes, err := c.treeOf(ctx, query)
	return argocd.HealthOf(nodes), err
}

// existingOf gives no health to an object that Argo CD is told to leave out of the Application's. The tree does not say which those are.
func (c *controller) existingOf(ctx context.Context, query evidence.Query, _ struct{}) (evidence.Tree, error) {
	nodes, err := c.treeOf(ctx, query)
	existing := argocd.HealthOf(slices.DeleteFunc(nodes, func(node argocd.Node) bool { return node.ResourceVersion == "" }))
	if err != nil || !slices.ContainsFunc(existing, isUnwell) {
		return existing, err
	}
	resources, err := c.api.client().ManagedResources(ctx, query.Application.Namespace, query.Application.Name)
	if c.metrics.requested(query.Topic, err); err != nil {
		return nil, err
	}
	ignored := map[manifest.Object]bool{}
	for resource := range resources {
		ignored[resource.Object] = resource.Desired.Text("metadata", "annotations", "argocd.argoproj.io/ignore-healthcheck") == "true"
	}
	for i := range existing {
		if ignored[existing[i].Object] {
			existing[i].Status = ""
		}
	}
	return existing, nil
}

func isUnwell(node observed.ObjectHealth) bool {
	return node.Status != "" && node.Status != rule.Healthy
}

func (c *controller) treeOf(ctx context.Context, query evidence.Query) ([]argocd.Node, error) {
	nodes, err := c.api.client().ResourceTree(ctx, query.Application.Namespace, query.Application.Name)
	c.metrics.requested(query.Topic, err)
	return nodes, err
}

func (c *controller) render(ctx context.Context, query evidence.Query, revisions []string) (manifest.Render, error) {
	// Argo CD 2.14 writes the revisions into its cached Application, so two calls at once could render each other's.
	name := query.Application
	c.rendering.LockKey(name.String())
	defer func() { _ = c.rendering.UnlockKey(name.String()) }()
	objects, err := c.api.client().Manifests(ctx, name.Namespace, name.Name, revisions)
	c.metrics.requested(query.Topic, err)
	return renderOf(objects), err
}

func renderOf(objects []argocd.Object) manifest.Render {
	render := make(manifest.Render, len(objects))
	for i, object := range objects {
		render[i] = object
	}
	return render
}
