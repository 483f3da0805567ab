package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/keymutex"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// renderLocks is enough for two Applications to share one only rarely.
const renderLocks = 256

// responder answers the queries of a pass. It knows nothing of targets, and writes nothing.
type responder struct {
	*agent
	fleet *cache.Fleet
	// rendering lets one call at a time render an Application.
	rendering keymutex.KeyMutex
}

func newResponder(a *agent, fleet *cache.Fleet) *responder {
	return &responder{agent: a, fleet: fleet, rendering: keymutex.NewHashed(renderLocks)}
}

// respond has a case for each topic of package evidence.
func (r *responder) respond(ctx context.Context, query evidence.Query) (response evidence.Response) {
	ctx, cancel := context.WithTimeout(ctx, r.Cluster.Timeout)
	defer cancel()
	switch query.Topic {
	case evidence.Renders.Name:
		response = answerWith(ctx, query, evidence.Renders, r.compareRenders)
	case evidence.Files.Name:
		response = answerWith(ctx, query, evidence.Files, r.compareFiles)
	case evidence.Pins.Name:
		response = answerWith(ctx, query, evidence.Pins, r.rendersAny)
	case evidence.Commits.Name:
		response = answerWith(ctx, query, evidence.Commits, r.judgeCommits)
	case evidence.Effects.Name:
		response = answerWith(ctx, query, evidence.Effects, r.askGuards)
	case evidence.Health.Name:
		response = answerWith(ctx, query, evidence.Health, r.healthOf)
	case evidence.Causes.Name:
		response = answerWith(ctx, query, evidence.Causes, r.causesOf)
	case evidence.Existing.Name:
		response = answerWith(ctx, query, evidence.Existing, r.existingOf)
	case evidence.Cluster.Name:
		response = answerWith(ctx, query, evidence.Cluster, r.reachCluster)
	case evidence.Windows.Name:
		response = answerWith(ctx, query, evidence.Windows, r.syncWindows)
	case evidence.Check.Name:
		response = evidence.Check.Respond(query, r.endpoints.Read(ctx, evidence.Check.Question(query)), nil)
	case evidence.Generated.Name:
		response = answerWith(ctx, query, evidence.Generated, r.listGenerated)
	case evidence.Takeover.Name:
		response = answerWith(ctx, query, evidence.Takeover, r.changedByTakeover)
	case evidence.Live.Name:
		response = answerWith(ctx, query, evidence.Live, r.inspect)
	default:
		response = evidence.Response{Query: query, Err: fmt.Errorf("the agent has no answer about %s", query.Topic)}
	}
	if response.Err != nil {
		response.FromArgoCD = errors.Is(response.Err, argocd.ErrRejected) || errors.Is(response.Err, argocd.ErrFailed)
		response.OutOfReach = argocd.IsOutOfReach(response.Err)
		response.Err = r.shownError(query.Application, response.Err)
	}
	return response
}

func answerWith[Q, A any](ctx context.Context, query evidence.Query, topic evidence.Topic[Q, A], find func(context.Context, evidence.Query, Q) (A, error)) evidence.Response {
	answer, err := find(ctx, query, topic.Question(query))
	return topic.Respond(query, answer, err)
}

func (r *responder) rendersAny(ctx context.Context, query evidence.Query, revisions []string) (bool, error) {
	render, err := r.render(ctx, query, revisions)
	return render.HasObjects(), err
}

func (r *responder) reachCluster(ctx context.Context, query evidence.Query, question evidence.ClusterQuestion) (evidence.ClusterAnswer, error) {
	reach, err := r.api.client().ReachCluster(ctx, query.Application.Namespace, query.Application.Name)
	r.metrics.requested(query.Topic, err)
	answer := evidence.ClusterAnswer{Silence: observed.Brief(reach.Silence)}
	// An object that never stops changing is always ahead of Argo CD. It is enough that Argo CD's view of it moves.
	if question.StaleVersion == "" || reach.Stale == question.StaleVersion {
		answer.Stale = reach.Stale
	}
	return answer, err
}

func (r *responder) syncWindows(ctx context.Context, query evidence.Query, _ struct{}) (answer evidence.WindowsAnswer, err error) {
	answer.OpenToAutomatic, answer.OpenToManual, err = r.api.client().SyncWindows(ctx, query.Application.Namespace, query.Application.Name)
	r.metrics.requested(query.Topic, err)
	return answer, err
}

// causesOf keeps only the objects that are unwell, since the answer is kept for long.
func (r *responder) causesOf(ctx context.Context, query evidence.Query, question struct{}) (evidence.Tree, error) {
	tree, err := r.healthOf(ctx, query, question)
	return list.Where(tree, isUnwell), err
}

func (r *responder) healthOf(ctx context.Context, query evidence.Query, _ struct{}) (evidence.Tree, error) {
	nodes, err := r.treeOf(ctx, query)
	return argocd.HealthOf(nodes), err
}

// existingOf gives no health to an object that Argo CD is told to leave out of the Application's. The tree does not say which those are.
func (r *responder) existingOf(ctx context.Context, query evidence.Query, _ struct{}) (evidence.Tree, error) {
	nodes, err := r.treeOf(ctx, query)
	existing := argocd.HealthOf(slices.DeleteFunc(nodes, func(node argocd.Node) bool { return node.ResourceVersion == "" }))
	if err != nil || !slices.ContainsFunc(existing, isUnwell) {
		return existing, err
	}
	resources, err := r.api.client().ManagedResources(ctx, query.Application.Namespace, query.Application.Name)
	if r.metrics.requested(query.Topic, err); err != nil {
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

func (r *responder) treeOf(ctx context.Context, query evidence.Query) ([]argocd.Node, error) {
	nodes, err := r.api.client().ResourceTree(ctx, query.Application.Namespace, query.Application.Name)
	r.metrics.requested(query.Topic, err)
	return nodes, err
}

func (r *responder) render(ctx context.Context, query evidence.Query, revisions []string) (manifest.Render, error) {
	// Argo CD 2.14 writes the revisions into its cached Application, so two calls at once could render each other's.
	name := query.Application
	r.rendering.LockKey(name.String())
	defer func() { _ = r.rendering.UnlockKey(name.String()) }()
	objects, err := r.api.client().Manifests(ctx, name.Namespace, name.Name, revisions)
	r.metrics.requested(query.Topic, err)
	return renderOf(objects), err
}

func renderOf(objects []argocd.Object) manifest.Render {
	render := make(manifest.Render, len(objects))
	for i, object := range objects {
		render[i] = object
	}
	return render
}
