package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

var _ list.ListResourceWithConfigure = (*applicationSet)(nil)

type setQuery struct {
	Namespace types.String `tfsdk:"namespace"`
	Selector  types.String `tfsdk:"selector"`
}

func newApplicationSetList() list.ListResource { return &applicationSet{} }

func (*applicationSet) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds ApplicationSets to import, for `terraform query` in Terraform 1.14 or later. " +
			"It leaves out a set that an `argosync_attachment` patches, since that one cannot be imported.",
		Attributes: map[string]schema.Attribute{
			"namespace": schema.StringAttribute{
				Optional: true, Validators: nameValidators,
				MarkdownDescription: "Look only in this namespace. Default: all that the account may see.",
			},
			"selector": schema.StringAttribute{
				Optional: true, Validators: []validator.String{labelSelector},
				MarkdownDescription: "Kubernetes label selector for the sets' own labels, such as `team=a,tier!=db`. Default: every set.",
			},
		},
	}
}

func (r *applicationSet) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var query setQuery
	diags := req.Config.Get(ctx, &query)
	sets, problems := r.find(ctx, query)
	if diags.Append(diagnose(problems)...); diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(push func(list.ListResult) bool) {
		for _, set := range sets {
			result := req.NewListResult(ctx)
			result.DisplayName = set.Namespace() + "/" + set.Name()
			result.Diagnostics = result.Identity.Set(ctx, identityOf(set))
			if req.IncludeResource {
				result.Diagnostics.Append(setImported(ctx, (*tfsdk.State)(result.Resource), set)...)
			}
			if !push(result) {
				return
			}
		}
	}
}

func (r *applicationSet) find(ctx context.Context, query setQuery) ([]document.Document, problem.List) {
	if r.server == nil {
		return nil, unknownSettings()
	}
	selector, err := labels.Parse(query.Selector.ValueString())
	if err != nil {
		return nil, problem.Failure(problem.At("selector"), "Invalid value", "%s", problem.Sentence(err))
	}
	return r.server.ImportableSets(ctx, query.Namespace.ValueString(), selector)
}
