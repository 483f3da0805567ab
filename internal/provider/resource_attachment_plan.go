package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ModifyPlan leaves the outputs unknown whenever something changes, since they depend on the live target.
func (r *attachment) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	var own claim
	if state != nil {
		own = claimOf(ctx, *state, req.Private)
		if plan == nil || plan.namesAnother(*state) {
			// For a replacement, Terraform goes on to plan the create.
			resp.RequiresReplace.Append(path.Root("target"))
			problems, err := r.checkDetach(ctx, *state, own)
			resp.Diagnostics.Append(diagnose(append(problems, deferred(state.attached().String(), nil, err)...))...)
			return
		}
		plan.ID, plan.Owner = state.ID, state.Owner
	}
	if plan == nil {
		return
	}
	plan.HandEdits = textList(nil)
	if resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...); resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	plan.setOutputs(nil)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	resp.Diagnostics.Append(diagnose(r.checkChange(ctx, *plan, own))...)
}

// namesAnother reports whether the target may be another object than the state's.
func (m attachmentModel) namesAnother(state attachmentModel) bool {
	target, known := m.target()
	attached := state.attached()
	target.namespace = cmp.Or(target.namespace, attached.namespace)
	return !known || target != attached
}

func (r *attachment) checkChange(ctx context.Context, plan attachmentModel, own claim) problem.List {
	target, targetKnown := plan.target()
	wanted, inputsKnown := plan.record()
	switch {
	case !targetKnown || !inputsKnown:
		return deferred("this attachment", inTarget, errUnknownInputs)
	case r.client == nil:
		return deferred(target.String(), inTarget, errUnknownSettings)
	}
	live, err := r.fetch(ctx, target)
	missing := errors.Is(err, argocd.ErrNotFound)
	if isAttached := !plan.ID.IsUnknown(); isAttached && target.namespace == "" && (missing || err == nil && referenceTo(live) != plan.attached()) {
		return failure(inTarget, "Target has lost its namespace",
			"This attachment patches %s, and the target alone no longer finds it. Write the namespace of the object that you mean.", plan.attached())
	}
	if missing {
		var problems problem.List
		problems.Warnf(inTarget, "Target does not exist yet", "Argo CD has no %s that this account may see. Apply fails unless it exists by then.\n\n%s", target, deferredChecks)
		return problems
	}
	if err != nil {
		return deferred(target.String(), inTarget, err)
	}
	result, previous, problems := own.compileOn(live, wanted)
	if result == nil {
		return problems
	}
	deployed, err := r.checkNotDeployed(ctx, live)
	if problems = slices.Concat(problems, deployed, deferred(target.String(), inTarget, err)); problems.HasError() {
		return problems
	}
	if result.Patch != "" && len(undonePlaces(result.Document, live)) > 0 {
		problems.Warnf(nil, "Patch for "+target.name, "%s\n\n%s", indented(result.Summary), indented(result.Patch))
	}
	return slices.Concat(problems, starterChange(live, result.Document), r.preflightAtPlan(ctx, attachProposal(result, previous, live, plan.ReleaseHeld)))
}

func attachProposal(result, previous *compile.Result, live document.Document, releaseHeld types.Bool) proposal {
	return proposal{result: result, previous: previous, live: live, at: inTarget, releaseHeld: releaseHeld}
}

// checkDetach refuses a destroy that would ship a held change.
func (r *attachment) checkDetach(ctx context.Context, state attachmentModel, own claim) (problem.List, error) {
	if r.client == nil {
		return nil, errUnknownSettings
	}
	live, err := r.fetch(ctx, state.attached())
	if errors.Is(err, argocd.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	attached, err := own.recordOn(live)
	if errors.Is(err, errUnreadableRecord) {
		return attachProblem(live, err), nil
	} else if attached == nil {
		return nil, nil
	}
	applications, err := r.applications(ctx, live)
	if err != nil {
		return nil, err
	}
	restored := compile.Detach(live, attached)
	previous, _ := attached.Attach(live, attached)
	return append(starterChange(live, restored), checkReleases(live, restored, previous, applications, nil, state.ReleaseHeld, "the attachment's removal")...), nil
}

// indented keeps Terraform from wrapping the lines.
func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ")
}
