package provider

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/problem"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type attachment struct {
	connection
}

var (
	_ resource.ResourceWithConfigure   = (*attachment)(nil)
	_ resource.ResourceWithIdentity    = (*attachment)(nil)
	_ resource.ResourceWithModifyPlan  = (*attachment)(nil)
	_ resource.ResourceWithImportState = (*attachment)(nil)
)

// copyKey is where private state keeps a copy of the attachment's annotation, in case the target loses its own.
const copyKey = "record"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

func copyIn(ctx context.Context, private privateState) string {
	copied, _ := private.GetKey(ctx, copyKey) // Only a reserved key fails.
	return string(copied)
}

func newAttachment() resource.Resource { return &attachment{} }

func (*attachment) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_attachment"
	resp.ResourceBehavior.MutableIdentity = true // An update can move it to another target.
}

func (r *attachment) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.configure(req.ProviderData)
}

func (r *attachment) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	timeout, diags := plan.Timeouts.Create(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	plan.Owner = types.StringValue(strings.ToLower(rand.Text()))
	attached, problems := r.apply(limited, &plan, nil, "")
	// A write that landed goes into the state even after an error, so that destroy can restore the target.
	if resp.Diagnostics.Append(diagnose(problems)...); attached != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, copyKey, []byte(attached.Annotation))...)
	}
}

func (r *attachment) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	timeout, diags := plan.Timeouts.Update(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	attached, problems := r.apply(limited, &plan, &state, copyIn(ctx, req.Private))
	if resp.Diagnostics.Append(diagnose(problems)...); attached != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, copyKey, []byte(attached.Annotation))...)
	}
}

// apply patches the target, and fills in plan's computed attributes if the write has landed. state is nil for a create.
func (r *attachment) apply(ctx context.Context, plan, state *attachmentModel, copied string) (attached *apply.Attached, problems problem.List) {
	target, _ := plan.target()
	switch wanted, _ := plan.wanted(target, ""); {
	case r.server == nil:
		return nil, unknownSettings()
	case state == nil:
		attached, problems = r.server.Attach(ctx, wanted)
	case plan.namesAnother(*state):
		attached, problems = r.server.Move(ctx, plan.leaving(*state, copied), wanted)
	default:
		wanted.Target, wanted.Copy = state.attached(), copied
		attached, problems = r.server.Attach(ctx, wanted)
	}
	if attached != nil {
		plan.ID, plan.HandEdits = types.StringValue(attached.Target.ID()), textList(nil)
		plan.setOutputs(attached.Result)
	}
	return attached, problems
}

func (r *attachment) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state attachmentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	if r.server == nil {
		resp.Diagnostics.AddWarning("Attachment was not refreshed",
			fmt.Sprintf("The provider's settings are not known yet, so this plan cannot show whether %s still has its patch.", state.attached()))
		resp.Diagnostics.Append(diagnose(r.attachments.store(state.attached()))...)
		return
	}
	attached, problems := r.server.RefreshAttachment(ctx, state.applied(copyIn(ctx, req.Private)))
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	if attached == nil {
		forget(ctx, resp)
		return
	}
	resp.Diagnostics.Append(diagnose(r.attachments.store(state.attached()))...)
	if attached.Result != nil {
		state.setOutputs(attached.Result)
	}
	state.HandEdits = textList(attached.HandEdits)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	if attached.Annotation != "" {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, copyKey, []byte(attached.Annotation))...)
	}
}

func (r *attachment) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state attachmentModel
	resp.Diagnostics.Append(diagnose(checkDestroyed(ctx, req))...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	if r.server == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	resp.Diagnostics.Append(diagnose(r.server.Detach(ctx, state.applied(copyIn(ctx, req.Private))))...)
}

// ImportState takes the owner and the inputs from the target's annotation, so that a like configuration plans no change.
func (r *attachment) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, diags := attachmentImportID(ctx, req)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	target, ok := parseID(id)
	if !ok {
		resp.Diagnostics.AddError("Invalid import ID", fmt.Sprintf("%q cannot name a target. Write ApplicationSet/name or Application/name, or kind/namespace/name.", id))
		return
	}
	if r.server == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	found, problems := r.server.ImportAttachment(ctx, target)
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	inputs := found.Wanted
	attributes := map[string]any{"id": found.Target.ID(), "owner": inputs.Owner, "target": modelOf(target), "rules": textList(inputs.Rules), "labels": inputs.Labels}
	if inputs.Enforcement != "" {
		attributes["enforcement"] = string(inputs.Enforcement)
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, modelOf(found.Target))...)
	for name, value := range attributes {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
}
