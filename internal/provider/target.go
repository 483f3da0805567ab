package provider

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Descriptions of the attributes that everything which compiles rules has.
const (
	rulesDescription  = "The `rule` attributes of rule resources, in any order."
	labelsDescription = "Labels to add to the Application template, for waves and dependencies to select. A value may be a template expression, such as `{{ .env }}`."

	enforcementDescription = "Who enforces the rules.\n" +
		"  - `auto` (default): Argo CD where it can, and the agent for the rest.\n" +
		"  - `native`: only Argo CD. A rule that needs the agent fails the plan.\n" +
		"  - `agent`: the agent starts every automatic sync.\n" +
		"  - `observe`: behaviour does not change, and the agent reports what it would do."

	patchDescription      = "YAML of only what the rules and labels change. It holds no Helm values."
	summaryDescription    = "The policy in a few plain lines."
	needsAgentDescription = "Whether some rule is enforced by the argosync agent."
)

// targetModel has the inputs of the compiler, and its outputs.
type targetModel struct {
	Rules       types.List   `tfsdk:"rules"`
	Labels      types.Map    `tfsdk:"labels"`
	Enforcement types.String `tfsdk:"enforcement"`

	Patch      types.String `tfsdk:"patch"`
	Summary    types.String `tfsdk:"summary"`
	NeedsAgent types.Bool   `tfsdk:"needs_agent"`
}

// compile fills in the outputs. While any input is unknown so are they, and the result is nil:
// the known rules alone could make a policy that nobody wrote.
func (m *targetModel) compile(manifest types.String, kinds ...string) (*compile.Result, problem.List) {
	m.Patch, m.Summary, m.NeedsAgent = types.StringUnknown(), types.StringUnknown(), types.BoolUnknown()
	inputs := append([]attr.Value{manifest, m.Rules, m.Labels, m.Enforcement}, m.Rules.Elements()...)
	for _, value := range m.Labels.Elements() {
		inputs = append(inputs, value)
	}
	if slices.ContainsFunc(inputs, attr.Value.IsUnknown) {
		return nil, nil
	}

	input := compile.Input{Manifest: manifest.ValueString()}
	input.Options = compile.Options{Labels: map[string]string{}, Enforcement: compile.Enforcement(m.Enforcement.ValueString()), Kinds: kinds}
	for _, value := range m.Rules.Elements() {
		text, _ := value.(types.String)
		input.Rules = append(input.Rules, text.ValueString())
	}
	for key, value := range m.Labels.Elements() {
		if text, _ := value.(types.String); !text.IsNull() {
			input.Labels[key] = text.ValueString()
		}
	}
	result, problems := compile.Compile(input)
	if result != nil {
		m.Patch, m.Summary, m.NeedsAgent = types.StringValue(result.Patch), types.StringValue(result.Summary), types.BoolValue(result.NeedsAgent)
	}
	return result, problems
}
