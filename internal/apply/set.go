package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// apply makes the live set match plan, and fills in plan's computed attributes. state is nil for a create.
func (r *applicationSet) apply(ctx context.Context, plan, state *applicationSetModel) problem.List {
	if r.client == nil {
		return unknownSettings()
	}
	result, problems := plan.compileSet()
	if result == nil {
		return problems
	}
	want := result.Document
	live, problems, err := r.inspect(ctx, want, state)
	if err != nil {
		return serverProblem(inManifest, err)
	}
	if !problems.HasError() {
		problems = r.preflightAtApply(ctx, plan.propose(result, live, state))
	}
	if problems.HasError() {
		return problems
	}
	w := &setWriter{server: r.server, live: live}
	if state != nil {
		w.previous = state.applied()
	} else if _, taken := r.created.LoadOrStore(want.Namespace()+"/"+want.Name(), true); taken {
		return failure(problem.At("manifest", "metadata", "name"), "Duplicate set name",
			"Another resource of this configuration creates the ApplicationSet %s. Give each its own name.", want.Name())
	}

	wait := plan.Wait.ValueBool()
	staged := result.NeedsProgressiveSyncs() && (!sameSpec(want, live) || !sameSpec(want, w.previous))
	if state == nil && (staged || wait) || live.Annotation(createAnnotation) == createUnfinished {
		w.mark = createUnfinished
	} else if state == nil {
		w.mark = createFinished
	}
	problems = w.rollOut(ctx, result, staged, wait)
	if problems.HasError() {
		if state == nil && w.live != nil {
			problems = append(problems, w.leaveUnfinished(ctx)...)
		}
		return problems
	}
	plan.identify(w.live.Namespace(), w.live.Name())
	plan.HandEdits = textList(nil)
	return problems
}

// rollOut writes the set and sees it through.
func (w *setWriter) rollOut(ctx context.Context, result *compile.Result, staged, wait bool) problem.List {
	want := result.Document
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
		return serverProblem(inManifest, err)
	}
	problems := append(checkStored(want, w.live, inManifest), leftovers(want, w.previous, w.live)...)
	if result.OrdersResources() && !problems.HasError() {
		problems = append(problems, w.checkAfterApply(ctx, result, w.live, false)...)
	}
	if result.NeedsAgent && !problems.HasError() {
		problems = append(problems, w.awaitAgent(ctx, w.live, wait && result.Starter == compile.StarterAgent)...)
	}
	if wait && !problems.HasError() {
		problems = append(problems, w.awaitHealth(ctx, result, since, outdated)...)
	}
	if w.mark == createUnfinished && !problems.HasError() {
		w.mark = createFinished
		if err := w.write(ctx, want); err != nil {
			problems = append(problems, serverProblem(inManifest, err)...)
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
		problems = serverProblem(inManifest, err)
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
	return result.CheckPlacement(applications), err
}

// leaveUnfinished makes sure that the next create can take over a set that this one failed to finish.
func (w *setWriter) leaveUnfinished(ctx context.Context) problem.List {
	var problems problem.List
	id := w.live.Namespace() + "/" + w.live.Name()
	if w.live.Annotation(createAnnotation) != createUnfinished {
		_, err := w.client.UpdateSet(context.WithoutCancel(ctx), w.live.Namespace(), w.live.Name(), func(live argocd.Object) (argocd.Object, error) {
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
	return other != nil && len(document.Differences(spec(want), spec(other))) == 0
}
