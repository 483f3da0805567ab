package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

type attachmentModel struct {
	targetModel
	Target      types.Object   `tfsdk:"target"`
	ReleaseHeld types.Bool     `tfsdk:"release_held"`
	Timeouts    timeouts.Value `tfsdk:"timeouts"`

	ID        types.String `tfsdk:"id"`
	Owner     types.String `tfsdk:"owner"`
	HandEdits types.List   `tfsdk:"hand_edits"`
}

func (*attachment) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	const fromLive = " It depends on the live target, so a plan that changes the attachment shows it in a warning."
	resp.Schema = schema.Schema{
		Version: schemaVersion,
		MarkdownDescription: "Applies rules to an ApplicationSet or a standalone Application that someone else owns. " +
			"It changes only the fields that the rules need, and destroy restores them.",
		Attributes: map[string]schema.Attribute{
			"target": schema.SingleNestedAttribute{
				Required:            true,
				MarkdownDescription: "The object to patch. If you change it, the new target gets the rules, and then the old one is restored.",
				Attributes: map[string]schema.Attribute{
					"kind":      schema.StringAttribute{Required: true, Validators: kindValidators, MarkdownDescription: kindDescription},
					"name":      schema.StringAttribute{Required: true, Validators: nameValidators, MarkdownDescription: nameDescription},
					"namespace": schema.StringAttribute{Optional: true, Validators: nameValidators, MarkdownDescription: namespaceDescription},
				},
			},
			"rules":       schema.ListAttribute{ElementType: types.StringType, Required: true, Validators: rulesValidators, MarkdownDescription: rulesDescription},
			"labels":      schema.MapAttribute{ElementType: types.StringType, Optional: true, Validators: labelsValidators, MarkdownDescription: labelsDescription},
			"enforcement": schema.StringAttribute{Optional: true, Validators: enforcementValidators, MarkdownDescription: enforcementDescription},
			"release_held": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Allow an edit or a destroy that would deploy a held change. Without it, both are refused. " +
					"A destroy goes by the value last applied.",
			},

			"id":          schema.StringAttribute{Computed: true, MarkdownDescription: "`kind/namespace/name` of the target."},
			"owner":       schema.StringAttribute{Computed: true, MarkdownDescription: "Random token by which the target's record tells this attachment from any other."},
			"patch":       schema.StringAttribute{Computed: true, MarkdownDescription: patchDescription + fromLive},
			"summary":     schema.StringAttribute{Computed: true, MarkdownDescription: summaryDescription + fromLive},
			"needs_agent": schema.BoolAttribute{Computed: true, MarkdownDescription: needsAgentDescription},
			"hand_edits": schema.ListAttribute{
				ElementType: types.StringType,
				Computed:    true,
				MarkdownDescription: "The places where the live target no longer has the patch, without their values. " +
					"Refresh fills the list and plan empties it, so an undone patch shows as a diff that apply repairs.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.Block(ctx, timeouts.Opts{
				Create: true, CreateDescription: "Time limit of a create. Default: `20m`.",
				Update: true, UpdateDescription: "Time limit of an update. Default: `20m`.",
			}),
		},
	}
}

// target returns the argument of that name. known is false while any part of it is unknown.
func (m attachmentModel) target() (_ observed.Ref, known bool) {
	parts := m.Target.Attributes()
	text := func(key string) types.String { value, _ := parts[key].(types.String); return value }
	named := referenceModel{Kind: text("kind"), Namespace: text("namespace"), Name: text("name")}
	return named.ref(), !m.Target.IsUnknown() && !named.Kind.IsUnknown() && !named.Namespace.IsUnknown() && !named.Name.IsUnknown()
}

// attached returns the object that a state stands for, with the namespace that the server gave it.
func (m attachmentModel) attached() observed.Ref {
	parsed, _ := parseID(m.ID.ValueString())
	return parsed
}

// wanted returns the attachment that the model asks for. known is false while any input is unknown.
func (m attachmentModel) wanted(target observed.Ref, copied string) (_ apply.Attachment, known bool) {
	rules, options, known := m.options()
	inputs := attach.Attachment{Owner: m.Owner.ValueString(), Rules: rules, Labels: options.Labels, Enforcement: options.Enforcement}
	return apply.Attachment{Target: target, Wanted: inputs, Copy: copied, ReleaseHeld: consentOf(m.ReleaseHeld)}, known
}

// applied returns the attachment that a state stands for.
func (m attachmentModel) applied(copied string) apply.Attachment {
	applied, _ := m.wanted(m.attached(), copied)
	return applied
}
