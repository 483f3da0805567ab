package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type applicationSet struct {
	connection
}

var (
	_ resource.ResourceWithConfigure   = (*applicationSet)(nil)
	_ resource.ResourceWithIdentity    = (*applicationSet)(nil)
	_ resource.ResourceWithModifyPlan  = (*applicationSet)(nil)
	_ resource.ResourceWithImportState = (*applicationSet)(nil)
)

func newApplicationSet() resource.Resource { return &applicationSet{} }

func (*applicationSet) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_application_set"
}

func (r *applicationSet) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.configure(req.ProviderData)
}

func (r *applicationSet) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan applicationSetModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); resp.Diagnostics.HasError() {
		return
	}
	timeout, diags := plan.Timeouts.Create(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// After an error the state stays empty, so that nothing is tainted. The next create takes the set over.
	if resp.Diagnostics.Append(diagnose(r.apply(limited, &plan, nil))...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
	}
}

func (r *applicationSet) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state applicationSetModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	timeout, diags := plan.Timeouts.Update(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// After an error the prior state stays, so that the next apply tries again.
	if resp.Diagnostics.Append(diagnose(r.apply(limited, &plan, &state))...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
	}
}

// apply writes the set, and fills in plan's computed attributes. state is nil for a create.
func (r *applicationSet) apply(ctx context.Context, plan, state *applicationSetModel) problem.List {
	if r.server == nil {
		return unknownSettings()
	}
	result, problems := plan.compileSet()
	if result == nil {
		return problems
	}
	name, problems := r.server.ApplySet(ctx, plan.wanted(result, state))
	plan.identify(name.Namespace, name.Name)
	plan.HandEdits = textList(nil)
	return problems
}

func (r *applicationSet) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state applicationSetModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	if r.server == nil {
		resp.Diagnostics.AddWarning("Set was not refreshed",
			fmt.Sprintf("The provider's settings are not known yet, so this plan cannot show hand edits of %s.", state.ID))
		resp.Diagnostics.Append(diagnose(r.sets.store(state.ref()))...)
		return
	}
	edits, exists, problems := r.server.RefreshSet(ctx, state.applied())
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	if !exists {
		forget(ctx, resp)
		return
	}
	resp.Diagnostics.Append(diagnose(r.sets.store(state.ref()))...)
	if found := textList(edits); !found.Equal(state.HandEdits) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("hand_edits"), found)...)
	}
}

func (r *applicationSet) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state applicationSetModel
	resp.Diagnostics.Append(diagnose(checkDestroyed(ctx, req))...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	timeout, diags := state.Timeouts.Delete(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if r.server == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	resp.Diagnostics.Append(diagnose(r.server.DeleteSet(ctx, state.applied()))...)
}

func (r *applicationSet) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, diags := setImportID(ctx, req)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if !rule.IsObjectName(id) {
		resp.Diagnostics.AddError("Invalid import ID", fmt.Sprintf("%q cannot name a set. Write its name, or namespace/name.", id))
		return
	}
	if r.server == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	live, problems := r.server.ImportSet(ctx, observed.ParseName(id, ""))
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	resp.Diagnostics.Append(setImported(ctx, &resp.State, live)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, identityOf(live))...)
}

// setImported takes the live set as the manifest, so that the first plan shows all that the configuration would change.
func setImported(ctx context.Context, state *tfsdk.State, live document.Document) diag.Diagnostics {
	var model applicationSetModel
	diags := state.SetAttribute(ctx, path.Root("manifest"), apply.ImportedManifest(live))
	diags.Append(state.Get(ctx, &model)...) // for its typed nulls
	model.identify(live.Namespace(), live.Name())
	if result, _ := model.compileSet(); result == nil {
		model.Patch, model.Summary, model.NeedsAgent = types.StringNull(), types.StringNull(), types.BoolNull()
	}
	return append(diags, state.Set(ctx, model)...)
}
