package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

type attachment struct {
	*server
}

var (
	_ resource.ResourceWithConfigure   = (*attachment)(nil)
	_ resource.ResourceWithIdentity    = (*attachment)(nil)
	_ resource.ResourceWithModifyPlan  = (*attachment)(nil)
	_ resource.ResourceWithImportState = (*attachment)(nil)
)

// recordKey is where private state keeps a copy of the record, in case the target loses its own.
const recordKey = "record"

func newAttachment() resource.Resource { return &attachment{server: &server{}} }

func (*attachment) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_attachment"
}

func (r *attachment) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	if shared, ok := req.ProviderData.(*server); ok {
		r.server = shared
	}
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
	target, _ := plan.target()
	record, problems := r.apply(limited, target, &plan, claim{owner: plan.Owner.ValueString()})
	// A write that landed goes into the state even after an error, so that destroy can restore the target.
	if resp.Diagnostics.Append(diagnose(problems)...); record != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, recordKey, record)...)
	}
}

func (r *attachment) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan attachmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	timeout, diags := plan.Timeouts.Update(ctx, defaultTimeout)
	if resp.Diagnostics.Append(diags...); resp.Diagnostics.HasError() {
		return
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	record, problems := r.apply(limited, plan.attached(), &plan, claimOf(ctx, plan, req.Private))
	if resp.Diagnostics.Append(diagnose(problems)...); record != nil {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, plan.identity())...)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, recordKey, record)...)
	}
}

func (r *attachment) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state attachmentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, state.identity())...)
	if r.client == nil {
		resp.Diagnostics.AddWarning("Attachment was not refreshed",
			fmt.Sprintf("The provider's settings are not known yet, so this plan cannot show whether %s still has its patch.", state.attached()))
		return
	}
	live, err := r.refresh(ctx, state.attached())
	if errors.Is(err, argocd.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		resp.Diagnostics.Append(diagnose(serverProblem(nil, err))...)
		return
	}
	earlier, err := claimOf(ctx, state, req.Private).recordOn(live)
	if errors.Is(err, errTaken) {
		resp.Diagnostics.AddWarning("Attachment was taken over", fmt.Sprintf("Another attachment now patches %s, so this one leaves the state.", state.attached()))
		resp.State.RemoveResource(ctx)
		return
	}
	if err != nil {
		resp.Diagnostics.Append(diagnose(attachProblem(live, err))...)
		return
	}
	wanted, _ := state.record()
	edits := []string{"the rules no longer fit the target"} // plan says why
	if result, _ := wanted.Attach(live, earlier); result != nil {
		state.setOutputs(result)
		edits = undonePlaces(result.Document, live)
	}
	state.HandEdits = textList(edits)
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
	if record := live.Annotation(compile.AttachmentAnnotation); record != "" {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, recordKey, []byte(record))...)
	}
}

// undonePlaces is handEdits for an attachment, whose record changes with what it displaces.
func undonePlaces(want, live document.Document) []string {
	edits := handEdits(compile.Patchable(want), live)
	if live.Annotation(compile.AttachmentAnnotation) == "" {
		edits = append(edits, "the annotation "+compile.AttachmentAnnotation+" was removed")
	}
	return edits
}

func (r *attachment) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state attachmentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(diagnose(r.detach(ctx, state, claimOf(ctx, state, req.Private)))...)
	}
}

// ImportState takes the owner and the inputs from the target's record, so that a like configuration plans no change.
func (r *attachment) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id, diags := attachmentImportID(ctx, req)
	if resp.Diagnostics.Append(diags...); diags.HasError() {
		return
	}
	target, ok := parseReference(id)
	if !ok {
		resp.Diagnostics.AddError("Invalid import ID", fmt.Sprintf("%q cannot name a target. Write ApplicationSet/name or Application/name, or kind/namespace/name.", id))
		return
	}
	if r.client == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	live, err := r.fetch(ctx, target)
	if err != nil {
		resp.Diagnostics.Append(diagnose(fetchProblem(nil, target, err))...)
		return
	}
	attached, err := compile.DecodeAttachment(live.Annotation(compile.AttachmentAnnotation))
	if err != nil {
		resp.Diagnostics.Append(diagnose(attachProblem(live, fmt.Errorf("%w: %w", errUnreadableRecord, err)))...)
		return
	}
	if attached == nil {
		resp.Diagnostics.AddError("Nothing to import", fmt.Sprintf("%s has no attachment. Remove the import, and apply attaches to it.", target))
		return
	}
	attributes := map[string]any{"id": referenceTo(live).id(), "owner": attached.Owner, "target": target.model(), "rules": textList(attached.Rules), "labels": attached.Labels}
	if attached.Enforcement != "" {
		attributes["enforcement"] = string(attached.Enforcement)
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, referenceTo(live).model())...)
	for name, value := range attributes {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
}
