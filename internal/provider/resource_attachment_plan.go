package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ModifyPlan leaves the outputs unknown whenever something changes, since they depend on the live target.
func (r *attachment) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	var copied string
	if state != nil {
		copied = copyIn(ctx, req.Private)
		if plan == nil || plan.namesAnother(*state) {
			// For a replacement, Terraform goes on to plan the create.
			resp.RequiresReplace.Append(path.Root("target"))
			resp.Diagnostics.Append(diagnose(r.checkDetach(ctx, state.applied(copied)))...)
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
	resp.Diagnostics.Append(diagnose(r.checkChange(ctx, *plan, copied))...)
}

// namesAnother reports whether the target may be another object than the state's.
func (m attachmentModel) namesAnother(state attachmentModel) bool {
	target, known := m.target()
	attached := state.attached()
	target.Name.Namespace = cmp.Or(target.Name.Namespace, attached.Name.Namespace)
	return !known || target != attached
}

func (r *attachment) checkChange(ctx context.Context, plan attachmentModel, copied string) problem.List {
	target, targetKnown := plan.target()
	wanted, inputsKnown := plan.wanted(target, copied)
	switch {
	case !targetKnown || !inputsKnown:
		return apply.Deferred("this attachment", apply.InTarget, errUnknownInputs)
	case r.server == nil:
		return apply.Deferred(target.String(), apply.InTarget, errUnknownSettings)
	case plan.ID.IsUnknown():
		return r.server.PlanAttachment(ctx, wanted, nil)
	}
	attached := plan.attached()
	return r.server.PlanAttachment(ctx, wanted, &attached)
}

func (r *attachment) checkDetach(ctx context.Context, applied apply.Attachment) problem.List {
	if r.server == nil {
		return apply.Deferred(applied.Target.String(), nil, errUnknownSettings)
	}
	return r.server.PlanDetach(ctx, applied)
}
