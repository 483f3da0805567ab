package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (c *controller) respond(ctx context.Context, query decide.Query) decide.Response {
	ctx, cancel := context.WithTimeout(ctx, c.Cluster.Timeout)
	defer cancel()
	response, name := decide.Response{Query: query}, query.Application
	switch query.Topic {
	case decide.Renders:
		response.Likeness, response.BeforeDigest, response.Err = c.compareRenders(ctx, query)
	case decide.Files:
		response.Likeness, response.Err = c.compareFiles(ctx, query)
	case decide.Pins:
		var render manifest.Render
		render, response.Err = c.render(ctx, query, query.After)
		response.Empty = !render.HasObjects()
	case decide.Commits:
		response.Verdicts, response.Err = c.judgeCommits(ctx, query)
	case decide.Effects:
		response.Guards, response.Err = c.askGuards(ctx, query)
	case decide.Health:
		response.Health, response.Err = c.healthOf(ctx, query)
	case decide.Causes:
		tree, err := c.healthOf(ctx, query)
		isWell := func(node observed.ObjectHealth) bool { return !isUnwell(node) }
		response.Health, response.Err = slices.Clone(slices.DeleteFunc(tree, isWell)), err // The response is kept for long.
	case decide.Existing:
		response.Health, response.Err = c.existingOf(ctx, query)
	case decide.Cluster:
		reach, err := c.api.client().ReachCluster(ctx, name.Namespace, name.Name)
		// An object that never stops changing is always ahead of Argo CD. It is enough that Argo CD's view of it moves.
		if query.StaleVersion == "" || reach.Stale == query.StaleVersion {
			response.Stale = reach.Stale
		}
		response.Silence, response.Err = observed.Brief(reach.Silence), err
		c.metrics.requested(string(query.Topic), err)
	case decide.Windows:
		response.OpenToAutomatic, response.OpenToManual, response.Err = c.api.client().SyncWindows(ctx, name.Namespace, name.Name)
		c.metrics.requested(string(query.Topic), response.Err)
	case decide.Check:
		response.Reading = c.endpoints.Read(ctx, *query.Check)
	case decide.Live:
		if response.Report, response.Err = c.inspect(ctx, query); response.Err == nil {
			response.SeparatesPinnedRefs, response.Err = c.separatesPinnedRefs(ctx, response.Report)
		}
	}
	if response.Err != nil {
		response.FromArgoCD = errors.Is(response.Err, argocd.ErrRejected) || errors.Is(response.Err, argocd.ErrFailed)
		response.Err = c.shownError(name, response.Err)
	}
	return response
}

func (c *controller) healthOf(ctx context.Context, query decide.Query) ([]observed.ObjectHealth, error) {
	nodes, err := c.treeOf(ctx, query)
	return argocd.HealthOf(nodes), err
}

// existingOf gives no health to an object that Argo CD is told to leave out of the Application's. The tree does not say which those are.
func (c *controller) existingOf(ctx context.Context, query decide.Query) ([]observed.ObjectHealth, error) {
	nodes, err := c.treeOf(ctx, query)
	existing := argocd.HealthOf(slices.DeleteFunc(nodes, func(node argocd.Node) bool { return node.ResourceVersion == "" }))
	if err != nil || !slices.ContainsFunc(existing, isUnwell) {
		return existing, err
	}
	resources, err := c.api.client().ManagedResources(ctx, query.Application.Namespace, query.Application.Name)
	if c.metrics.requested(string(query.Topic), err); err != nil {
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

func (c *controller) treeOf(ctx context.Context, query decide.Query) ([]argocd.Node, error) {
	nodes, err := c.api.client().ResourceTree(ctx, query.Application.Namespace, query.Application.Name)
	c.metrics.requested(string(query.Topic), err)
	return nodes, err
}

func (c *controller) render(ctx context.Context, query decide.Query, revisions []string) (manifest.Render, error) {
	// Argo CD 2.14 writes the revisions into its cached Application, so two calls at once could render each other's.
	name := query.Application
	c.rendering.LockKey(name.String())
	defer func() { _ = c.rendering.UnlockKey(name.String()) }()
	objects, err := c.api.client().Manifests(ctx, name.Namespace, name.Name, revisions)
	c.metrics.requested(string(query.Topic), err)
	return renderOf(objects), err
}

func renderOf(objects []argocd.Object) manifest.Render {
	render := make(manifest.Render, len(objects))
	for i, object := range objects {
		render[i] = object
	}
	return render
}
