package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Set is what an argosync_application_set asks for.
type Set struct {
	Result *compile.Result
	// Last is nil for a create.
	Last *AppliedSet

	ReleaseHeld              preview.Consent
	DeletionProtection, Wait bool
}

// AppliedSet is a set as the last successful apply left it.
type AppliedSet struct {
	Name observed.Name
	// Document is what was written. Result is nil if that does not compile, as may be so after an import.
	Document           document.Document
	Result             *compile.Result
	DeletionProtection bool
}

func (set Set) proposal(live document.Document) preview.Proposal {
	p := preview.Proposal{Result: set.Result, Live: live, At: InManifest, ReleaseHeld: set.ReleaseHeld, DeletionProtection: set.DeletionProtection}
	if set.Last != nil {
		p.Previous = set.Last.Result
	}
	return p
}

// ApplySet makes the live set match. Unless a problem is an error, it returns the name that the server gave the set.
func (s *Server) ApplySet(ctx context.Context, set Set) (observed.Name, problem.List) {
	want, creates := set.Result.Document, set.Last == nil
	live, problems, err := s.fetchOwnSet(ctx, set)
	if err != nil {
		return observed.Name{}, serverProblem(InManifest, err)
	}
	if !problems.HasError() {
		problems = s.preflightAtApply(ctx, set.proposal(live))
	}
	if problems.HasError() {
		return observed.Name{}, problems
	}
	w := &setWriter{Server: s, live: live}
	if !creates {
		w.previous = set.Last.Document
	} else if _, taken := s.created.LoadOrStore(observed.RefTo(want), true); taken {
		return observed.Name{}, problem.Failure(problem.At("manifest", "metadata", "name"), "Duplicate set name",
			"Another resource of this configuration creates the ApplicationSet %s. Give each its own name.", want.Name())
	}

	staged := set.Result.NeedsProgressiveSyncs() && (!sameSpec(want, live) || !sameSpec(want, w.previous))
	if creates && (staged || set.Wait) || live.Annotation(createAnnotation) == createUnfinished {
		w.mark = createUnfinished
	} else if creates {
		w.mark = createFinished
	}
	problems = append(problems, w.rollOut(ctx, set.Result, staged, set.Wait)...)
	if problems.HasError() && creates && w.live != nil {
		problems = append(problems, w.leaveUnfinished(ctx)...)
	}
	return observed.RefTo(w.live).Name, problems
}

// rollOut writes the set and sees it through.
func (w *setWriter) rollOut(ctx context.Context, result *compile.Result, staged, wait bool) problem.List {
	want, isFirst := result.Document, w.mark != ""
	if staged {
		if problems := w.stage(ctx, result); problems.HasError() {
			return problems
		}
	}
	if w.mark != "" && !wait {
		w.mark = createFinished
	}
	// Staging has already given the Applications their new spec.
	outdated := w.replacesSpec(want) && (!staged || !canBeGuarded(want))
	since, written := time.Now(), want
	if wait || result.OrdersResources() {
		written = annotated(want, document.SetRefreshAnnotation, "true")
	}
	if err := w.write(ctx, written); errors.Is(err, argocd.ErrExists) {
		return alreadyExists(want.Namespace(), want.Name())
	} else if err != nil {
		return serverProblem(InManifest, err)
	}
	problems := append(checkStored(want, w.live, InManifest), leftovers(want, w.previous, w.live)...)
	if result.OrdersResources() && !problems.HasError() {
		problems = append(problems, w.checkAfterApply(ctx, result, w.live, false)...)
	}
	if result.NeedsAgent && !problems.HasError() {
		problems = append(problems, w.awaitAgent(ctx, result, w.live, wait && result.Starter == policy.StarterAgent)...)
	}
	if isFirst && !wait && !problems.HasError() {
		problems = append(problems, w.checkFirstPass(ctx)...)
	}
	if wait && !problems.HasError() {
		problems = append(problems, w.awaitHealth(ctx, result, since, outdated)...)
	}
	if w.mark == createUnfinished && !problems.HasError() {
		w.mark = createFinished
		if err := w.write(ctx, want); err != nil {
			problems = append(problems, serverProblem(InManifest, err)...)
		}
	}
	return problems
}

// stage does what must precede the write of a set that relies on RollingSync.
func (w *setWriter) stage(ctx context.Context, result *compile.Result) problem.List {
	guarded := result.Guarded()
	err := w.prepareRollout(ctx, guarded)
	var problems problem.List
	if err == nil && w.client.Core() && canBeGuarded(guarded) {
		problems, err = w.checkLivePlacement(ctx, result)
	}
	switch {
	case errors.Is(err, errProgressiveOff):
		problems = progressiveOff(guarded.Name())
	case errors.Is(err, argocd.ErrExists):
		return alreadyExists(guarded.Namespace(), guarded.Name())
	case err != nil:
		problems = serverProblem(InManifest, err)
	}
	if problems.HasError() && w.wrote {
		problems.Warnf(nil, "Automatic syncs are stopped",
			"%s was written in a form that syncs nothing, drift included. It stays so until an apply succeeds.", guarded.Name())
	}
	return problems
}

// checkLivePlacement stands in for plan's check under core, where only the controller can generate Applications.
func (w *setWriter) checkLivePlacement(ctx context.Context, result *compile.Result) (problem.List, error) {
	if !w.wrote {
		if err := w.reconcile(ctx, result.Guarded()); err != nil {
			return nil, err
		}
	}
	applications, err := w.applications(ctx, w.live)
	applications = slices.DeleteFunc(applications, func(a document.Document) bool { return a.Get("metadata", "deletionTimestamp") != nil })
	return preview.CheckPlacement(result, applications), err
}

// leaveUnfinished makes sure that the next create can take over a set that this one failed to finish.
func (w *setWriter) leaveUnfinished(ctx context.Context) problem.List {
	var problems problem.List
	id := w.live.Namespace() + "/" + w.live.Name()
	if w.live.Annotation(createAnnotation) != createUnfinished {
		_, _, err := w.update(context.WithoutCancel(ctx), observed.RefTo(w.live), func(live document.Document) (document.Document, error) {
			return annotated(live, createAnnotation, createUnfinished), nil
		})
		if err != nil {
			problems.Warnf(nil, "Set is not in the state", "%s exists in Argo CD. Import it with that ID before the next apply.", id)
			return problems
		}
	}
	problems.Warnf(nil, "Set is not in the state yet",
		"%s exists in Argo CD, and the next apply carries on with it. It is kept out of the state because Terraform would taint it, "+
			"and replacing it would delete its Applications. To destroy it instead, first import it with that ID.", id)
	return problems
}

func sameSpec(want, other document.Document) bool {
	spec := func(d document.Document) document.Document {
		return document.Document{"kind": want.Kind(), "spec": d["spec"]}
	}
	return other != nil && len(manifest.Differences(spec(want), spec(other))) == 0
}
