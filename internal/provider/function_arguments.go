package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The positions of the arguments after the manifests, which are the same for every function.
const rulesArgument, optionsArgument = 1, 2

// functionDefinition completes the signature (manifests, rules, options...) of a function that returns YAML.
func functionDefinition(summary, description, manifests, options string) function.Definition {
	return function.Definition{
		Summary:             summary,
		MarkdownDescription: description + " Terraform shows no warnings from a function; the CLI prints them.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "manifests", MarkdownDescription: manifests},
			function.ListParameter{
				Name: "rules", ElementType: types.StringType,
				MarkdownDescription: "Each is the `rule` attribute of a rule resource, or YAML that holds any number of rules.",
			},
		},
		// It is dynamic because Terraform has no optional attributes here, and drops a misspelt one of a typed object.
		VariadicParameter: function.DynamicParameter{Name: "options", MarkdownDescription: "At most one object. " + options},
		Return:            function.StringReturn{},
	}
}

// functionArguments names each input as the call does, for problems to point at.
type functionArguments struct {
	manifests yamlfile.Input
	rules     []yamlfile.Input
	options   map[string]any
}

func readFunctionArguments(ctx context.Context, req function.RunRequest, optionNames ...string) (functionArguments, *function.FuncError) {
	var (
		manifests string
		rules     []*string
		options   []types.Dynamic
	)
	if err := req.Arguments.Get(ctx, &manifests, &rules, &options); err != nil {
		return functionArguments{}, err
	}
	arguments := functionArguments{manifests: yamlfile.Input{Name: "manifests", Data: []byte(manifests)}}
	for i, text := range rules {
		if text == nil {
			return arguments, function.NewArgumentFuncError(rulesArgument, fmt.Sprintf("rules[%d] is null. Leave it out, as compact() does", i))
		}
		input := yamlfile.Input{Name: fmt.Sprintf("rules[%d]", i), Data: []byte(*text)}
		if !holdsRule(input) {
			return arguments, function.NewArgumentFuncError(rulesArgument,
				input.Name+" holds no rule. Pass the rule attribute of a rule resource, or the content of a file of rules")
		}
		arguments.rules = append(arguments.rules, input)
	}
	var err *function.FuncError
	arguments.options, err = readFunctionOptions(ctx, options, optionNames)
	return arguments, err
}

// holdsRule is true for text that cannot be read too, since reading it again gives the better error.
func holdsRule(input yamlfile.Input) bool {
	file, _ := yamlfile.Read(input)
	if file == nil {
		return true
	}
	objects, _ := file.Objects()
	return slices.ContainsFunc(objects, func(o yamlfile.Object) bool { return rule.IsMeant(o.Text("apiVersion"), o.Text("kind")) })
}

func readFunctionOptions(ctx context.Context, given []types.Dynamic, names []string) (map[string]any, *function.FuncError) {
	if len(given) == 0 {
		return nil, nil
	}
	value, err := given[0].ToTerraformValue(ctx)
	if err != nil {
		return nil, optionError("%v", err)
	}
	options, isObject := goValue(value).(map[string]any)
	if !isObject || len(given) > 1 {
		return nil, optionError("pass the options as one object, such as { %s = ... }", names[0])
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(names, name) {
			return nil, optionError("there is no option %q. %s", name, problem.Suggest(name, names))
		}
	}
	return options, nil
}

// textOption converts a scalar as Terraform does. Null gives "".
func textOption(name string, value any) (string, *function.FuncError) {
	switch value.(type) {
	case nil:
		return "", nil
	case []any, map[string]any:
		return "", optionError("%s is %s. Write a string", name, problem.TypeOf(value))
	}
	return fmt.Sprint(value), nil
}

func optionError(format string, args ...any) *function.FuncError {
	return function.NewArgumentFuncError(optionsArgument, functionMessage(fmt.Sprintf(format, args...)))
}

// functionMessage leaves the last full stop to Terraform.
func functionMessage(text string) string { return strings.TrimSuffix(text, ".") }
