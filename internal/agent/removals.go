package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// remove deletes an Application that is still as it was judged. Argo CD puts the finalizers of hooks back when it
// next compares, so the deletion has the version without them as its precondition.
func (c *controller) remove(ctx context.Context, target observed.Ref, d decide.Decision) error {
	ref, version := observed.Ref{Name: d.Application.Name}, d.Application.ResourceVersion
	if steps := removalSteps(d); len(steps) > 0 {
		written, err := json.Marshal(append([]patchStep{unchanged(d.Application)}, steps...))
		if err == nil {
			written, err = c.Cluster.Patch(ctx, ref, types.JSONPatchType, written)
		}
		var stored struct {
			Metadata struct{ ResourceVersion string }
		}
		if err == nil {
			err = json.Unmarshal(written, &stored)
		}
		if version = stored.Metadata.ResourceVersion; err != nil {
			return fmt.Errorf("prepare the deletion of %s: %w", ref.Name, err)
		}
	}
	if !d.Application.Deleting {
		if err := c.Cluster.Delete(ctx, ref, d.Application.UID, version); err != nil {
			return fmt.Errorf("delete %s: %w", ref.Name, err)
		}
	}
	c.announce(target, d.Application, d.Transitions.OnAction)
	return nil
}

// removalSteps give an Application the finalizers and the sources that it is to be deleted with.
func removalSteps(d decide.Decision) (steps []patchStep) {
	if !slices.Equal(d.Finalizers, d.Application.Deletion.Finalizers) {
		steps = append(steps, patchStep{"add", "/metadata/finalizers", append([]string{}, d.Finalizers...)})
	}
	var sources []document.Document
	for _, source := range d.Sources {
		sources = append(sources, source.Document())
	}
	switch {
	case slices.Equal(d.Sources, d.Application.Desired.Sources), len(sources) == 0: // A write would only wake Argo CD.
		return steps
	case d.Application.MultiSource:
		return append(steps, patchStep{"add", "/spec/sources", sources})
	}
	return append(steps, patchStep{"add", "/spec/source", sources[0]})
}

// probeAll writes the probes of a pass, and reports whether all have succeeded.
func (c *controller) probeAll(ctx context.Context, target observed.Ref, t *targetState, probes []evidence.Probe) bool {
	return writeEach(ctx, c, target, probes, t.memory.AddProbe, func(ctx context.Context, probe evidence.Probe) error {
		metadata := map[string]any{"resourceVersion": probe.ResourceVersion, "annotations": map[string]any{policy.ProbeAnnotation: probe.Value}}
		if err := c.patch(ctx, observed.Ref{Name: probe.Application}, types.MergePatchType, map[string]any{"metadata": metadata}); err != nil {
			return fmt.Errorf("probe %s: %w", probe.Application, err)
		}
		return nil
	})
}

func (r *responder) listGenerated(ctx context.Context, query evidence.Query, naming string) (evidence.Listing, error) {
	set, err := document.FromJSON([]byte(naming))
	if err != nil {
		return evidence.Listing{}, err
	}
	applications, err := r.api.client().Generate(ctx, set)
	if r.metrics.requested(query.Topic, err); errors.Is(err, argocd.ErrDenied) {
		return evidence.Listing{IsDenied: true}, nil
	}
	listing := evidence.Listing{Names: make(map[string]bool, len(applications))}
	for _, application := range applications {
		listing.Names[document.Document(application).Name()] = true
	}
	return listing, err
}

func (r *responder) changedByTakeover(ctx context.Context, query evidence.Query, question evidence.TakeoverQuestion) (changed []manifest.Object, _ error) {
	resources, err := r.api.client().ManagedResources(ctx, query.Application.Namespace, query.Application.Name)
	if r.metrics.requested(query.Topic, err); err != nil {
		return nil, err
	}
	isEmpty := true
	for resource := range resources {
		if isEmpty = false; resource.ChangesMoreThanOwner(question.TrackedAs) {
			changed = append(changed, resource.Object)
		}
	}
	if isEmpty {
		return nil, errors.New("Argo CD has no comparison of it") //nolint:staticcheck // It starts with a name.
	}
	if len(changed) > 0 {
		return changed, nil
	}
	return r.changedHooks(ctx, query, question)
}

// changedHooks renders, since a comparison leaves hooks out. An owner whose render is refused vouches for none.
func (r *responder) changedHooks(ctx context.Context, query evidence.Query, question evidence.TakeoverQuestion) ([]manifest.Object, error) {
	next, err := r.render(ctx, query, question.Revisions)
	if err != nil || len(next.HooksUnlike(nil, nil)) == 0 {
		return nil, err
	}
	var deployed manifest.Render
	for owner, revisions := range question.Deployed {
		query.Application = owner
		render, err := r.render(ctx, query, revisions)
		if err != nil && !errors.Is(err, argocd.ErrRejected) {
			return nil, err
		}
		deployed = append(deployed, render...)
	}
	return next.HooksUnlike(deployed, question.TrackedAs), nil
}
