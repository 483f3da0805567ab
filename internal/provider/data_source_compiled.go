package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type compiled struct{}

type compiledModel struct {
	targetModel
	Manifest types.String `tfsdk:"manifest"`
	Document types.String `tfsdk:"document"`
}

func newCompiled() datasource.DataSource { return compiled{} }

func (compiled) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_compiled"
}

func (compiled) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Compiles rules into an ApplicationSet or an Application, with no server. " +
			"As with any data source, Terraform puts the read off until apply while a rule resource that it refers to has a change pending.",
		Attributes: map[string]schema.Attribute{
			"manifest":    schema.StringAttribute{Required: true, Validators: manifestValidators, MarkdownDescription: "One ApplicationSet or Application, as YAML or JSON."},
			"rules":       schema.ListAttribute{ElementType: types.StringType, Optional: true, Validators: rulesValidators, MarkdownDescription: rulesDescription},
			"labels":      schema.MapAttribute{ElementType: types.StringType, Optional: true, Validators: labelsValidators, MarkdownDescription: labelsDescription},
			"enforcement": schema.StringAttribute{Optional: true, Validators: enforcementValidators, MarkdownDescription: enforcementDescription},

			"patch":       schema.StringAttribute{Computed: true, MarkdownDescription: patchDescription},
			"summary":     schema.StringAttribute{Computed: true, MarkdownDescription: summaryDescription},
			"needs_agent": schema.BoolAttribute{Computed: true, MarkdownDescription: needsAgentDescription},
			"document": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The whole compiled object as YAML. It is sensitive because it holds the manifest's Helm values.",
			},
		},
	}
}

func (compiled) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model compiledModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	result, problems := model.compile(model.Manifest, types.BoolNull())
	if resp.Diagnostics.Append(diagnose(problems)...); result == nil {
		return
	}
	model.Document = types.StringValue(result.Document.YAML())
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
