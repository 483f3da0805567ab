package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// claimWindow is the least time that a rival's write gets to land, where writes have no precondition.
const claimWindow = 500 * time.Millisecond

// apply patches the target in one write, and fills in plan's computed attributes.
// It returns the record that the target now has, or nil if nothing of this write is on it.
func (r *attachment) apply(ctx context.Context, target reference, plan *attachmentModel, own claim) ([]byte, problem.List) {
	if r.client == nil {
		return nil, unknownSettings()
	}
	live, err := r.fetch(ctx, target)
	if err != nil {
		return nil, fetchProblem(inTarget, target, err)
	}
	wanted, _ := plan.record()
	if problems := r.prepare(ctx, live, wanted, own, plan.ReleaseHeld); problems.HasError() {
		return nil, problems
	}

	var result *compile.Result
	var problems problem.List
	var unplaced bool // under core, only the controller can render the labels that waves select
	began := time.Now()
	stored, err := r.patch(ctx, referenceTo(live), func(latest document.Document) (document.Document, error) {
		if result, _, problems = own.compileOn(latest, wanted); result == nil {
			return nil, problems.Err()
		}
		_, previewed := result.Extrapolate(latest, nil)
		unplaced = latest.IsSet() && r.client.Core() && !previewed
		if unplaced || latest.IsSet() && result.OrdersResources() {
			return annotated(result.Document, document.SetRefreshAnnotation, "true"), nil
		}
		return result.Document, nil
	})
	if err != nil && !problems.HasError() {
		problems = attachProblem(live, err)
	}
	if err != nil {
		return nil, errorsOf(problems)
	}
	if own.copied == "" && !r.client.Core() && r.isOverwritten(ctx, stored, own, max(claimWindow, 2*time.Since(began))) {
		return nil, attachProblem(live, errTaken)
	}

	plan.ID, plan.HandEdits = types.StringValue(referenceTo(stored).id()), textList(nil)
	plan.setOutputs(result)
	problems = checkStored(result.Document, stored, inTarget)
	if unplaced || result.OrdersResources() {
		problems = append(problems, r.checkAfterApply(ctx, result, stored, unplaced)...)
	}
	if result.NeedsAgent {
		problems = append(problems, r.awaitAgent(ctx, stored, false)...)
	}
	return []byte(result.Document.Annotation(compile.AttachmentAnnotation)), problems
}

// prepare makes every check that can refuse the write, so that a refusal leaves the target untouched.
func (r *attachment) prepare(ctx context.Context, live document.Document, wanted compile.Attachment, own claim, releaseHeld types.Bool) problem.List {
	result, previous, problems := own.compileOn(live, wanted)
	if result == nil {
		return errorsOf(problems)
	}
	problems, err := r.checkNotDeployed(ctx, live)
	if err == nil && !problems.HasError() {
		problems = r.preflightAtApply(ctx, attachProposal(result, previous, live, releaseHeld))
	}
	if err == nil && !problems.HasError() && result.NeedsProgressiveSyncs() && !sameSpec(result.Document, live) {
		err = r.requireProgressive(live.Namespace(), func() error { return r.proveByTrialSet(ctx, live) })
	}
	switch {
	case errors.Is(err, errProgressiveOff):
		return progressiveOff(live.Name())
	case err != nil:
		return serverProblem(inTarget, err)
	}
	return problems
}

// patch reads the target, and writes the spec, labels and annotations that edit returns for it.
// Once begun it outlasts an interrupt, which would leave the outcome unknown.
func (s *server) patch(ctx context.Context, target reference, edit func(live document.Document) (document.Document, error)) (document.Document, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	update := s.client.UpdateApplication
	if target.kind == document.KindApplicationSet {
		update = s.client.UpdateSet
	}
	return update(context.WithoutCancel(ctx), target.namespace, target.name, func(object argocd.Object) (argocd.Object, error) {
		live := document.Document(object)
		want, err := edit(live)
		if err != nil {
			return nil, err
		}
		next := live.Clone()
		next["spec"] = want["spec"]
		if live.IsSet() && !s.client.Core() {
			// The server merges these two, so what is not sent cannot be stale.
			next.Delete("metadata", "labels")
			next.Set(map[string]any{compile.AttachmentAnnotation: want.Annotation(compile.AttachmentAnnotation)}, "metadata", "annotations")
			if refresh := want.Annotation(document.SetRefreshAnnotation); refresh != "" {
				next.Set(refresh, "metadata", "annotations", document.SetRefreshAnnotation)
			}
			return next, nil
		}
		for _, field := range keyedMetadata {
			next.Set(want.Get("metadata", field), "metadata", field)
		}
		if applied := live.Annotation(corev1.LastAppliedConfigAnnotation); applied != "" {
			next.Set(applied, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		}
		return next, nil
	})
}

// isOverwritten settles a race between first writes over the Argo CD API. Two attachments can both read
// an object with no owner. The later write replaces all of the earlier, whose author sees that by waiting.
func (s *server) isOverwritten(ctx context.Context, stored document.Document, own claim, window time.Duration) bool {
	select {
	case <-time.After(window):
	case <-ctx.Done():
	}
	latest, err := s.fetch(context.WithoutCancel(ctx), referenceTo(stored))
	if err != nil {
		return false // the next refresh will tell
	}
	_, err = own.recordOn(latest)
	return errors.Is(err, errTaken)
}

// detach restores the target, unless it has gone or is another's now.
func (r *attachment) detach(ctx context.Context, state attachmentModel, own claim) problem.List {
	problems, err := r.checkDetach(ctx, state, own)
	if err == nil && !problems.HasError() {
		_, err = r.patch(ctx, state.attached(), func(live document.Document) (document.Document, error) {
			attached, err := own.recordOn(live)
			restored := compile.Detach(live, attached)
			restored.Delete("metadata", "annotations", policy.StatusAnnotation)
			return restored, err
		})
	}
	if err != nil && !errors.Is(err, argocd.ErrNotFound) && !errors.Is(err, errTaken) {
		return serverProblem(nil, err)
	}
	return errorsOf(problems)
}
