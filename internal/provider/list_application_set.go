package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

var _ list.ListResourceWithConfigure = (*applicationSet)(nil)

type setQuery struct {
	Namespace types.String `tfsdk:"namespace"`
	Selector  types.String `tfsdk:"selector"`
}

func newApplicationSetList() list.ListResource { return &applicationSet{server: &server{}} }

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

func (s *server) find(ctx context.Context, query setQuery) ([]document.Document, problem.List) {
	if s.client == nil {
		return nil, unknownSettings()
	}
	selector, err := labels.Parse(query.Selector.ValueString())
	if err != nil {
		return nil, failure(problem.At("selector"), "Invalid value", "%s", sentence(err))
	}
	objects, err := s.client.ListSets(ctx, query.Namespace.ValueString())
	if err != nil {
		return nil, serverProblem(nil, err)
	}
	sets := slices.DeleteFunc(documents(objects), func(set document.Document) bool {
		return set.Annotation(compile.AttachmentAnnotation) != "" || isTrialSet(set) || !selector.Matches(labels.Set(set.TextMap("metadata", "labels")))
	})
	slices.SortFunc(sets, func(a, b document.Document) int { return strings.Compare(referenceTo(a).id(), referenceTo(b).id()) })
	return sets, nil
}
