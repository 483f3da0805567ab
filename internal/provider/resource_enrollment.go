package provider

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

type enrollment struct {
	connection
}

var (
	_ resource.ResourceWithConfigure   = (*enrollment)(nil)
	_ resource.ResourceWithModifyPlan  = (*enrollment)(nil)
	_ resource.ResourceWithImportState = (*enrollment)(nil)
)

type enrollmentModel struct {
	Cluster  types.String   `tfsdk:"cluster"`
	Labels   types.Map      `tfsdk:"labels"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	ID        types.String `tfsdk:"id"`
	HandEdits types.List   `tfsdk:"hand_edits"`
}

// wanted returns what a plan or a state stands for. last is nil for a create. known is false while any argument is unknown.
func (m enrollmentModel) wanted(last *enrollmentModel) (e apply.Enrollment, known bool) {
	e = apply.Enrollment{Cluster: m.Cluster.ValueString(), Labels: map[string]string{}}
	known = !m.Cluster.IsUnknown() && !m.Labels.IsUnknown()
	for key, value := range m.Labels.Elements() {
		text, _ := value.(types.String)
		e.Labels[key], known = text.ValueString(), known && !text.IsUnknown()
	}
	if last != nil {
		owned, _ := last.wanted(nil)
		e.Owned = owned.Labels
	}
	return e, known
}

func newEnrollment() resource.Resource { return &enrollment{} }

func (*enrollment) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_enrollment"
}

func (*enrollment) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version: schemaVersion,
		MarkdownDescription: "Gives a cluster the labels that generators select. Create returns when the cluster's Applications are Healthy or wait for a person. " +
			"Destroy takes the labels off, and returns when those Applications are gone, dependents first.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{
				Required: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1), oneLine},
				MarkdownDescription: "The name or the URL of a cluster that something else registers with Argo CD. It cannot change.",
			},
			"labels": schema.MapAttribute{
				ElementType: types.StringType, Required: true, Validators: []validator.Map{mapvalidator.SizeAtLeast(1), mapvalidator.NoNullValues()},
				MarkdownDescription: "The labels to set. The resource owns only these.",
			},

			"id": schema.StringAttribute{Computed: true, MarkdownDescription: "The same as `cluster`."},
			"hand_edits": schema.ListAttribute{
				ElementType: types.StringType, Computed: true,
				MarkdownDescription: "The keys of the labels that the cluster lacks, or has with another value. " +
					"Refresh fills the list and plan empties it, so a hand edit shows as a diff that apply undoes.",
			},
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.Block(ctx, timeouts.Opts{
				Create: true, CreateDescription: "How long create waits for the Applications. Default: `20m`.",
				Update: true, UpdateDescription: "How long an update waits for them. Default: `20m`.",
				Delete: true, DeleteDescription: "How long destroy waits for them to go. Default: `20m`.",
			}),
		},
	}
}

func (r *enrollment) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.configure(req.ProviderData)
}

func (r *enrollment) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *enrollmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || plan == nil && state == nil {
		return
	}
	defer checkReplaced(ctx, req, resp)
	if plan == nil {
		resp.Diagnostics.Append(diagnose(r.checkDestroy(ctx, state))...)
		return
	}
	plan.ID, plan.HandEdits = plan.Cluster, textList(nil)
	if resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...); !resp.Plan.Raw.Equal(req.State.Raw) {
		resp.Diagnostics.Append(diagnose(r.checkChange(ctx, plan, state))...)
	}
}

func (r *enrollment) checkDestroy(ctx context.Context, state *enrollmentModel) problem.List {
	e, _ := state.wanted(nil)
	if r.server == nil {
		return apply.Deferred(e.Cluster, nil, errUnknownSettings)
	}
	return slices.Concat(r.enrollments.addLabels(r.enrollments.stored, e.Cluster, e.Labels), r.server.PlanDrain(ctx, e))
}

func (r *enrollment) checkChange(ctx context.Context, plan, state *enrollmentModel) problem.List {
	e, known := plan.wanted(state)
	problems := e.Check()
	if state == nil && !plan.Cluster.IsUnknown() {
		problems = append(problems, r.claimCreate(ctx, e)...)
	}
	switch {
	case state != nil && !plan.Cluster.IsUnknown() && !plan.Cluster.Equal(state.Cluster):
		return problem.Failure(apply.InCluster, "An enrollment cannot move",
			"This resource has enrolled %s, and to replace it would drain that. Restore the name, or add a second resource and remove this one once the cluster may be drained.", state.Cluster)
	case problems.HasError() || !known || r.server == nil:
		return problems
	}
	return r.server.PlanEnrollment(ctx, e)
}

// claimCreate notes the labels under each name of the cluster, since a resource in the state may have them under another.
func (r *enrollment) claimCreate(ctx context.Context, e apply.Enrollment) problem.List {
	names := []string{e.Cluster}
	if r.server != nil {
		names = r.server.NamesOfCluster(ctx, e.Cluster)
	}
	for _, name := range names {
		if problems := r.enrollments.addLabels(r.enrollments.created, name, e.Labels); problems != nil {
			return problems
		}
	}
	return nil
}

// Create leaves the state empty after an error, so that nothing is tainted. The next create takes the labels over.
func (r *enrollment) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan enrollmentModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.enroll(ctx, plan, nil, plan.Timeouts.Create, &resp.State)...)
	}
}

// Update leaves the prior state after an error, so that the next apply tries again.
func (r *enrollment) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, state enrollmentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(r.enroll(ctx, plan, &state, plan.Timeouts.Update, &resp.State)...)
	}
}

// timeoutOf is a method of timeouts.Value.
type timeoutOf func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)

// within runs some work under a time limit, once the provider's settings are known.
func (r *enrollment) within(ctx context.Context, limit timeoutOf, work func(context.Context) problem.List) diag.Diagnostics {
	timeout, diags := limit(ctx, defaultTimeout)
	switch {
	case diags.HasError():
		return diags
	case r.server == nil:
		return diagnose(unknownSettings())
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return diagnose(work(ctx))
}

func (r *enrollment) enroll(ctx context.Context, plan enrollmentModel, last *enrollmentModel, limit timeoutOf, state *tfsdk.State) diag.Diagnostics {
	e, _ := plan.wanted(last)
	diags := r.within(ctx, limit, func(ctx context.Context) problem.List { return r.server.Enroll(ctx, e) })
	if diags.HasError() {
		return diags
	}
	plan.ID, plan.HandEdits = plan.Cluster, textList(nil)
	return append(diags, state.Set(ctx, plan)...)
}

func (r *enrollment) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state enrollmentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || r.server == nil {
		return
	}
	e, _ := state.wanted(nil)
	edits, exists, problems := r.server.RefreshEnrollment(ctx, e)
	switch resp.Diagnostics.Append(diagnose(problems)...); {
	case problems.HasError():
	case !exists:
		forget(ctx, resp)
	default:
		resp.Diagnostics.Append(diagnose(r.enrollments.addLabels(r.enrollments.stored, e.Cluster, e.Labels))...)
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("hand_edits"), textList(edits))...)
	}
}

func (r *enrollment) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state enrollmentModel
	resp.Diagnostics.Append(diagnose(checkDestroyed(ctx, req))...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	e, _ := state.wanted(nil)
	resp.Diagnostics.Append(r.within(ctx, state.Timeouts.Delete, func(ctx context.Context) problem.List { return r.server.Drain(ctx, e) })...)
}

func (r *enrollment) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if r.server == nil {
		resp.Diagnostics.Append(diagnose(unknownSettings())...)
		return
	}
	e, problems := r.server.ImportEnrollment(ctx, req.ID)
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("cluster"), e.Cluster)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), e.Cluster)...)
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("labels"), e.Labels)...)
}
