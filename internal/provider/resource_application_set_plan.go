package provider

import (
	"context"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ModifyPlan derives every planned value from the configuration and the prior state. The server only adds diagnostics.
func (r *applicationSet) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *applicationSetModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || plan == nil && state == nil {
		return
	}
	defer checkReplaced(ctx, req, resp)
	if plan == nil {
		resp.Diagnostics.Append(diagnose(slices.Concat(r.sets.store(state.ref()), r.checkDestroy(ctx, state.applied())))...)
		return
	}
	proposed := *plan
	result, problems := plan.compileSet()
	plan.HandEdits = textList(nil)
	if state != nil {
		plan.ID, plan.Name, plan.Namespace = state.ID, state.Name, state.Namespace
	} else {
		plan.identifyByManifest(result)
	}
	if !reflect.DeepEqual(proposed, *plan) { // The framework is slow to convert a model.
		resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	}
	if result != nil && !resp.Plan.Raw.Equal(req.State.Raw) {
		problems = append(problems, r.checkChange(ctx, plan.wanted(result, state))...)
	} else if result == nil && !problems.HasError() {
		problems = apply.Deferred("this set", apply.InManifest, errUnknownInputs)
	}
	if state == nil && apply.IsDeferred(problems) {
		problems = append(problems, r.sets.create(plan.ref())...)
	}
	resp.Diagnostics.Append(diagnose(problems)...)
}

func (r *applicationSet) checkChange(ctx context.Context, set apply.Set) problem.List {
	problems := set.Check()
	switch {
	case problems.HasError():
		return problems
	case r.server == nil:
		return append(problems, apply.Deferred(set.Result.Document.Name(), apply.InManifest, errUnknownSettings)...)
	}
	return append(problems, r.server.PlanSet(ctx, set)...)
}

func (r *applicationSet) checkDestroy(ctx context.Context, applied apply.AppliedSet) problem.List {
	if r.server == nil {
		return apply.Deferred(applied.Name.Name, nil, errUnknownSettings)
	}
	return r.server.PlanSetDeletion(ctx, applied)
}
