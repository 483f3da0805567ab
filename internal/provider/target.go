package provider

import (
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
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

var enforcementValidators = []validator.String{
	stringvalidator.OneOf(string(compile.Auto), string(compile.Native), string(compile.Agent), string(compile.Observe)),
}

// targetModel has the inputs of the compiler, and its outputs.
type targetModel struct {
	Rules       types.List   `tfsdk:"rules"`
	Labels      types.Map    `tfsdk:"labels"`
	Enforcement types.String `tfsdk:"enforcement"`

	Patch      types.String `tfsdk:"patch"`
	Summary    types.String `tfsdk:"summary"`
	NeedsAgent types.Bool   `tfsdk:"needs_agent"`
}

// options returns the inputs beside the manifest. known is false while any of them is unknown.
func (m targetModel) options() (rules []string, options compile.Options, known bool) {
	inputs := slices.Concat([]attr.Value{m.Rules, m.Labels, m.Enforcement}, m.Rules.Elements(), slices.Collect(maps.Values(m.Labels.Elements())))
	options = compile.Options{Labels: map[string]string{}, Enforcement: compile.Enforcement(m.Enforcement.ValueString())}
	for _, value := range m.Rules.Elements() {
		text, _ := value.(types.String)
		rules = append(rules, text.ValueString())
	}
	for key, value := range m.Labels.Elements() {
		if text, _ := value.(types.String); !text.IsNull() {
			options.Labels[key] = text.ValueString()
		}
	}
	return rules, options, !slices.ContainsFunc(inputs, attr.Value.IsUnknown)
}

// setOutputs makes the outputs those of a result, or unknown if it is nil.
func (m *targetModel) setOutputs(result *compile.Result) {
	m.Patch, m.Summary, m.NeedsAgent = types.StringUnknown(), types.StringUnknown(), types.BoolUnknown()
	if result != nil {
		m.Patch, m.Summary, m.NeedsAgent = types.StringValue(result.Patch), types.StringValue(result.Summary), types.BoolValue(result.NeedsAgent)
	}
}

// compile fills in the outputs. While any input is unknown so are they, and the result is nil:
// the known rules alone could make a policy that nobody wrote.
func (m *targetModel) compile(manifest types.String, protected types.Bool, kinds ...string) (result *compile.Result, problems problem.List) {
	if rules, options, known := m.options(); known && !manifest.IsUnknown() && !protected.IsUnknown() {
		options.Kinds, options.Protected = kinds, protected.ValueBool()
		result, problems = compileOnce(compile.Input{Manifest: manifest.ValueString(), Rules: rules, Options: options})
	}
	m.setOutputs(result)
	return result, problems
}

// compilations maps the digest of an input to a function that returns its result. A plan asks for each set at refresh, and again to plan it.
var compilations sync.Map

func compileOnce(input compile.Input) (*compile.Result, problem.List) {
	entry, _ := compilations.LoadOrStore(document.Digest(input), sync.OnceValues(func() (*compile.Result, problem.List) { return compile.Compile(input) }))
	result, problems := entry.(func() (*compile.Result, problem.List))()
	return result, slices.Clone(problems)
}

func textList(texts []string) types.List {
	values := make([]attr.Value, len(texts))
	for i, text := range texts {
		values[i] = types.StringValue(text)
	}
	return types.ListValueMust(types.StringType, values)
}

func consentOf(releaseHeld types.Bool) preview.Consent {
	switch {
	case releaseHeld.IsUnknown():
		return preview.NotKnownYet
	case releaseHeld.ValueBool():
		return preview.Given
	}
	return preview.Refused
}
