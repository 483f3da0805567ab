package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const defaultTimeout = 20 * time.Minute

func (*applicationSet) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: schemaVersion,
		MarkdownDescription: "Owns an ApplicationSet: compiles the rules into its manifest and writes the result to Argo CD. " +
			"It is never replaced, since that would delete its Applications. Destroy deletes it, and returns when they are gone.",
		Attributes: map[string]schema.Attribute{
			"manifest": schema.StringAttribute{
				Required: true, Validators: manifestValidators,
				MarkdownDescription: "The ApplicationSet, as YAML or JSON. Its name and namespace cannot change. The resource owns all of `spec`. " +
					"It owns only those labels, annotations and finalizers of the set that the manifest names.",
			},
			"rules":       schema.ListAttribute{ElementType: types.StringType, Optional: true, Validators: rulesValidators, MarkdownDescription: rulesDescription},
			"labels":      schema.MapAttribute{ElementType: types.StringType, Optional: true, Validators: labelsValidators, MarkdownDescription: labelsDescription},
			"enforcement": schema.StringAttribute{Optional: true, Validators: enforcementValidators, MarkdownDescription: enforcementDescription},
			"release_held": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Allow an edit that would deploy a held change or make a held removal, such as handing the set back to auto-sync. Without it, the edit is refused.",
			},
			"deletion_protection": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Refuse an apply or a destroy that would delete Applications. A destroy goes by the value last applied. " +
					"An Application that the set [stops generating](../guides/removals.md) for any other reason stays until a person removes it. " +
					"With `core`, which cannot preview a set, every edit that could delete one is refused. Default: `false`.",
			},
			"wait": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Make apply wait until every Application is Healthy or waits for a person, and fail when a sync fails after its retries. " +
					"A warning names those that wait.",
			},

			"id":          schema.StringAttribute{Computed: true, MarkdownDescription: "`namespace/name` of the set."},
			"name":        schema.StringAttribute{Computed: true, MarkdownDescription: "Name of the set."},
			"namespace":   schema.StringAttribute{Computed: true, MarkdownDescription: "Namespace of the set. If the manifest has none, it is Argo CD's own."},
			"patch":       schema.StringAttribute{Computed: true, MarkdownDescription: patchDescription},
			"summary":     schema.StringAttribute{Computed: true, MarkdownDescription: summaryDescription},
			"needs_agent": schema.BoolAttribute{Computed: true, MarkdownDescription: needsAgentDescription},
			"hand_edits": schema.ListAttribute{
				ElementType: types.StringType,
				Computed:    true,
				MarkdownDescription: "The places where the live set differs from the last successful apply, without their values. " +
					"Refresh fills the list and plan empties it, so a hand edit shows as a diff that apply undoes.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.Block(ctx, timeouts.Opts{
				Create: true, CreateDescription: "Time limit of a create, `wait` included. Default: `20m`.",
				Update: true, UpdateDescription: "Time limit of an update, `wait` included. Default: `20m`.",
				Delete: true, DeleteDescription: "How long destroy waits for the Applications to go. Default: `20m`.",
			}),
		},
	}
}
