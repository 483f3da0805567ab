package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// selectorKeys documents the keys of a rule.Selector.
const selectorKeys = "  - `match_labels` (Map of String) Labels that an Application must all have.\n" +
	"  - `match_expressions` (List of Object) Conditions that must all hold, each with `key`, " +
	"`operator` (`In`, `NotIn`, `Exists` or `DoesNotExist`) and, for the first two, `values`.\n"

// ruleResource is the lifecycle of every kind of rule. It makes no API call: it validates its
// arguments and exposes them as `rule`.
//
// Nested arguments are dynamic, because Terraform drops a misspelt key of a typed
// one in silence, and `approvl = true` would lose a gate. The rule package checks them.
type ruleResource struct {
	typeName    string
	kind        rule.Kind
	description string
	arguments   map[string]schema.Attribute
}

var (
	_ resource.ResourceWithValidateConfig = ruleResource{}
	_ resource.ResourceWithModifyPlan     = ruleResource{}
)

func (r ruleResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.typeName
}

func (r ruleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := map[string]schema.Attribute{
		"name": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "Name of the rule in summaries, statuses and Events: up to 63 letters, digits, `-`, `_` and `.`.",
		},
		"rule": schema.StringAttribute{
			Computed:            true,
			MarkdownDescription: "The rule as versioned JSON, for the `rules` of a target. It is known at plan if the arguments are.",
		},
	}
	for name, argument := range r.arguments {
		attributes[name] = argument
	}
	resp.Schema = schema.Schema{
		Version:             schemaVersion,
		MarkdownDescription: r.description + " It takes effect when its `rule` is passed to a target, and makes no API call itself.",
		Attributes:          attributes,
	}
}

func (r ruleResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	_, diags := r.build(req.Config)
	resp.Diagnostics.Append(diags.Errors()...) // plan gives the warnings, once
}

func (r ruleResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	text, diags := r.build(req.Config)
	resp.Diagnostics.Append(diags...)
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("rule"), text)...)
}

// Create and Update store the plan, which Terraform makes again at apply with every argument known.
func (ruleResource) Create(_ context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (ruleResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (ruleResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (ruleResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// build returns the rule's JSON, which is unknown until every argument is known.
func (r ruleResource) build(config tfsdk.Config) (types.String, diag.Diagnostics) {
	if !config.Raw.IsFullyKnown() {
		return types.StringUnknown(), nil
	}
	arguments, _ := goValue(config.Raw).(map[string]any)
	delete(arguments, "rule")
	built, problems := rule.FromAttributes(r.kind, arguments)
	if problems.HasError() {
		return types.StringUnknown(), diagnose(problems)
	}
	return types.StringValue(rule.Marshal(built)), diagnose(problems)
}
