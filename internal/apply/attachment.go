package apply

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// raceWindow is the least time that a rival's write gets to land, where writes have no precondition.
const raceWindow = 500 * time.Millisecond

// Attachment is what an argosync_attachment asks for, and knows of itself.
type Attachment struct {
	Target observed.Ref
	Wanted attach.Attachment
	// Copy is the annotation as it was last seen, in case the target loses it. It is empty before the first write.
	Copy        string
	ReleaseHeld preview.Consent
}

// Attached is an attachment as its target has it.
type Attached struct {
	// Target has the namespace that the server gave it.
	Target observed.Ref
	// Result is nil if the rules no longer fit the target.
	Result *compile.Result
	// Annotation is the next Copy, unless it is empty.
	Annotation string
	HandEdits  []string
}

// Attach patches the target in one write. It returns nil if nothing of this write is on the target.
func (s *Server) Attach(ctx context.Context, a Attachment) (*Attached, problem.List) {
	live, err := s.fetch(ctx, a.Target)
	if err != nil {
		return nil, fetchProblem(InTarget, a.Target, err)
	}
	if problems := s.prepare(ctx, live, a); problems.HasError() {
		return nil, problems
	}

	var result *compile.Result
	var problems problem.List
	var unplaced bool // under core, only the controller can render the labels that waves select
	began := time.Now()
	stored, err := s.patch(ctx, observed.RefTo(live), func(latest document.Document) (document.Document, error) {
		if result, _, problems = a.compileOn(latest); result == nil {
			return nil, problems.Err()
		}
		_, previewed := preview.Extrapolate(result, latest, nil)
		unplaced = latest.IsSet() && s.client.Core() && !previewed
		if unplaced || latest.IsSet() && result.OrdersResources() {
			return annotated(result.Document, document.SetRefreshAnnotation, "true"), nil
		}
		return result.Document, nil
	})
	if err != nil && !problems.HasError() {
		problems = attachProblem(live, err)
	}
	if err != nil {
		return nil, problems.Errors()
	}
	if a.Copy == "" && !s.client.Core() && s.isOverwritten(ctx, stored, a, max(raceWindow, 2*time.Since(began))) {
		return nil, attachProblem(live, errTaken)
	}

	problems = checkStored(result.Document, stored, InTarget)
	if unplaced || result.OrdersResources() {
		problems = append(problems, s.checkAfterApply(ctx, result, stored, unplaced)...)
	}
	if result.NeedsAgent {
		problems = append(problems, s.awaitAgent(ctx, result, stored, false)...)
	}
	return &Attached{Target: observed.RefTo(stored), Result: result, Annotation: result.Document.Annotation(attach.Annotation)}, problems
}

// prepare makes every check that can refuse the write, so that a refusal leaves the target untouched.
func (s *Server) prepare(ctx context.Context, live document.Document, a Attachment) problem.List {
	result, previous, problems := a.compileOn(live)
	if result == nil {
		return problems.Errors()
	}
	problems, err := s.checkNotDeployed(ctx, live)
	if err == nil && !problems.HasError() {
		problems = s.preflightAtApply(ctx, a.proposal(result, previous, live))
	}
	if err == nil && !problems.HasError() && result.NeedsProgressiveSyncs() && !sameSpec(result.Document, live) {
		err = s.requireProgressive(live.Namespace(), func() error { return s.proveByTrialSet(ctx, live) })
	}
	switch {
	case errors.Is(err, errProgressiveOff):
		return progressiveOff(live.Name())
	case err != nil:
		return serverProblem(InTarget, err)
	}
	return problems
}

// patch reads the target, and writes the spec, labels and annotations that edit returns for it.
// Once begun it outlasts an interrupt, which would leave the outcome unknown.
func (s *Server) patch(ctx context.Context, target observed.Ref, edit func(live document.Document) (document.Document, error)) (document.Document, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	update := s.client.UpdateApplication
	if target.IsSet {
		update = s.client.UpdateSet
	}
	return update(context.WithoutCancel(ctx), target.Name.Namespace, target.Name.Name, func(object argocd.Object) (argocd.Object, error) {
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
			next.Set(map[string]any{attach.Annotation: want.Annotation(attach.Annotation)}, "metadata", "annotations")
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
func (s *Server) isOverwritten(ctx context.Context, stored document.Document, a Attachment, window time.Duration) bool {
	select {
	case <-time.After(window):
	case <-ctx.Done():
	}
	latest, err := s.fetch(context.WithoutCancel(ctx), observed.RefTo(stored))
	if err != nil {
		return false // the next refresh will tell
	}
	_, err = a.ownOn(latest)
	return errors.Is(err, errTaken)
}

// Detach restores the target, unless it has gone or is another's now.
func (s *Server) Detach(ctx context.Context, a Attachment) problem.List {
	problems, err := s.checkDetach(ctx, a)
	if err == nil && !problems.HasError() {
		_, err = s.patch(ctx, a.Target, func(live document.Document) (document.Document, error) {
			attached, err := a.ownOn(live)
			restored := attach.Detach(live, attached)
			restored.Delete("metadata", "annotations", policy.StatusAnnotation)
			return restored, err
		})
	}
	if err != nil && !errors.Is(err, argocd.ErrNotFound) && !errors.Is(err, errTaken) {
		return serverProblem(nil, err)
	}
	return problems.Errors()
}
