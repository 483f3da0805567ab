package provider

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ModifyPlan never asks for a replacement, which would detach before the new target is known: an update moves the attachment.
// It leaves the outputs unknown whenever something changes, since they depend on the live target.
func (r *attachment) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || plan == nil && state == nil {
		return
	}
	defer checkReplaced(ctx, req, resp)
	copied := copyIn(ctx, req.Private)
	if plan == nil {
		resp.Diagnostics.Append(diagnose(slices.Concat(r.attachments.store(state.attached()), r.checkDetach(ctx, state.applied(copied))))...)
		return
	}
	plan.HandEdits = textList(nil)
	if state != nil {
		plan.ID, plan.Owner = state.ID, state.Owner
		if _, known := plan.target(); !known || plan.namesAnother(*state) {
			plan.ID = types.StringUnknown()
		}
	}
	if resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...); resp.Plan.Raw.Equal(req.State.Raw) {
		if r.server == nil {
			return
		}
		needsWrite, problems := r.server.NeedsWrite(ctx, state.applied(copied))
		if resp.Diagnostics.Append(diagnose(problems)...); !needsWrite {
			return
		}
	}
	plan.setOutputs(nil)
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	resp.Diagnostics.Append(diagnose(r.checkChange(ctx, *plan, state, copied))...)
}

// namesAnother reports whether a known target is another object than the state's.
func (m attachmentModel) namesAnother(state attachmentModel) bool {
	target, _ := m.target()
	attached := state.attached()
	target.Name.Namespace = cmp.Or(target.Name.Namespace, attached.Name.Namespace)
	return target != attached
}

// leaving returns the attachment that a plan moves away from. Either's release_held lets it go.
func (m attachmentModel) leaving(state attachmentModel, copied string) apply.Attachment {
	applied := state.applied(copied)
	if applied.ReleaseHeld == preview.Refused {
		applied.ReleaseHeld = consentOf(m.ReleaseHeld)
	}
	return applied
}

// checkChange takes a nil state for a create.
func (r *attachment) checkChange(ctx context.Context, plan attachmentModel, state *attachmentModel, copied string) problem.List {
	switch target, known := plan.target(); {
	case !known:
		return apply.Deferred("this attachment", apply.InTarget, errUnknownInputs)
	case state == nil:
		problems := r.checkAttach(ctx, plan, "")
		if apply.IsDeferred(problems) {
			problems = append(problems, r.attachments.create(target)...)
		}
		return problems
	case plan.namesAnother(*state):
		return slices.Concat(r.checkDetach(ctx, plan.leaving(*state, copied)), r.checkAttach(ctx, plan, ""))
	}
	return r.checkAttach(ctx, plan, copied)
}

// checkAttach is for a plan whose target is known.
func (r *attachment) checkAttach(ctx context.Context, plan attachmentModel, copied string) problem.List {
	target, _ := plan.target()
	switch wanted, known := plan.wanted(target, copied); {
	case !known:
		return apply.Deferred("this attachment", apply.InTarget, errUnknownInputs)
	case r.server == nil:
		return apply.Deferred(target.String(), apply.InTarget, errUnknownSettings)
	case plan.ID.IsUnknown():
		return r.server.PlanAttachment(ctx, wanted, nil)
	default:
		return r.server.PlanAttachment(ctx, wanted, new(plan.attached()))
	}
}

func (r *attachment) checkDetach(ctx context.Context, applied apply.Attachment) problem.List {
	if r.server == nil {
		return apply.Deferred(applied.Target.String(), nil, errUnknownSettings)
	}
	return r.server.PlanDetach(ctx, applied)
}
