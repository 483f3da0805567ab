package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type applicationSet struct {
	*server
}

var (
	_ resource.ResourceWithConfigure   = (*applicationSet)(nil)
	_ resource.ResourceWithIdentity    = (*applicationSet)(nil)
	_ resource.ResourceWithModifyPlan  = (*applicationSet)(nil)
	_ resource.ResourceWithImportState = (*applicationSet)(nil)
)

func newApplicationSet() resource.Resource { return &applicationSet{server: &server{}} }

func (*applicationSet) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_application_set"
}

func (r *applicationSet) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	if shared, ok := req.ProviderData.(*server); ok {
		r.server = shared
	}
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
	// After an error the state stays empty, so that nothing is tainted. See createAnnotation.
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

func (r *applicationSet) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state applicationSetModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	if r.client == nil {
		resp.Diagnostics.AddWarning("Set was not refreshed",
			fmt.Sprintf("The provider's settings are not known yet, so this plan cannot show hand edits of %s.", state.ID))
		return
	}
	live, err := r.refresh(ctx, state.owned())
	if errors.Is(err, argocd.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		resp.Diagnostics.Append(diagnose(serverProblem(inManifest, err))...)
		return
	}
	state.HandEdits = textList(handEdits(state.applied(), live))
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

func (r *applicationSet) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state applicationSetModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	timeout, diags := state.Timeouts.Delete(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	if r.client == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if state.DeletionProtection.ValueBool() {
		problems, err := r.checkDestroy(ctx, state)
		if err != nil {
			problems = serverProblem(nil, err)
		}
		if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
			return
		}
	}
	if err := r.deleteSet(ctx, state.Namespace.ValueString(), state.Name.ValueString()); err != nil {
		resp.Diagnostics.AddError("Set is not deleted", sentence(err))
	}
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
	if r.client == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	namespace, name, qualified := strings.Cut(id, "/")
	if !qualified {
		namespace, name = "", id
	}
	object, err := r.client.GetSet(ctx, namespace, name)
	if errors.Is(err, argocd.ErrNotFound) {
		resp.Diagnostics.AddError("Set does not exist",
			fmt.Sprintf("Argo CD has no ApplicationSet %q. For one outside Argo CD's own namespace, write namespace/name.", id))
		return
	}
	if err != nil {
		resp.Diagnostics.Append(diagnose(serverProblem(inManifest, err))...)
		return
	}
	live := document.Document(object)
	if live.Annotation(compile.AttachmentAnnotation) != "" {
		resp.Diagnostics.Append(diagnose(serverProblem(nil, errAttached))...)
		return
	}
	resp.Diagnostics.Append(setImported(ctx, &resp.State, live)...)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, identityOf(live))...)
}

// setImported takes the live set as the manifest, so that the first plan shows all that the configuration would change.
func setImported(ctx context.Context, state *tfsdk.State, live document.Document) diag.Diagnostics {
	var model applicationSetModel
	diags := state.SetAttribute(ctx, path.Root("manifest"), importedManifest(live))
	diags.Append(state.Get(ctx, &model)...) // for its typed nulls
	model.identify(live.Namespace(), live.Name())
	if result, _ := model.compileSet(); result == nil {
		model.Patch, model.Summary, model.NeedsAgent = types.StringNull(), types.StringNull(), types.BoolNull()
	}
	return append(diags, state.Set(ctx, model)...)
}
