package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

type compileFunction struct{}

func newCompileFunction() function.Function { return compileFunction{} }

func (compileFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "compile"
}

func (compileFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = functionDefinition(
		"Compiles rules into ApplicationSets and Applications",
		"Applies every rule to every ApplicationSet and Application, and returns the YAML that `argosync compile` prints. "+
			"Other objects pass through. Unlike `argosync_compiled`, its result is known at plan even while a rule resource has a change pending.",
		"YAML or JSON with any number of objects. It may hold rules too.",
		"It may have `labels` and `enforcement`, which mean what they do on `argosync_application_set`.",
	)
}

func (compileFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var arguments functionArguments
	if arguments, resp.Error = readFunctionArguments(ctx, req, "labels", "enforcement"); resp.Error != nil {
		return
	}
	var options compile.Options
	if options, resp.Error = compileFunctionOptions(arguments.options); resp.Error != nil {
		return
	}
	result, problems := bundle.Compile(append([]yamlfile.Input{arguments.manifests}, arguments.rules...), options)
	switch {
	case result == nil:
		resp.Error = function.NewFuncError(functionMessage(problems.Err().Error()))
	case len(result.Targets) == 0:
		resp.Error = function.NewArgumentFuncError(0, "it has no ApplicationSet or Application. Pass the content of one, as in file(\"web.yaml\")")
	default:
		resp.Error = resp.Result.Set(ctx, result.YAML())
	}
}

func compileFunctionOptions(given map[string]any) (compile.Options, *function.FuncError) {
	enforcement, err := textOption("enforcement", given["enforcement"])
	options := compile.Options{Labels: map[string]string{}, Enforcement: compile.Enforcement(enforcement)}
	if err != nil {
		return options, err
	}
	labels, isObject := given["labels"].(map[string]any)
	if !isObject && given["labels"] != nil {
		return options, optionError("labels is %s. Write a map of strings", problem.TypeOf(given["labels"]))
	}
	for key, value := range labels {
		if value == nil {
			continue
		}
		if options.Labels[key], err = textOption("the label "+key, value); err != nil {
			return options, err
		}
	}
	return options, nil
}
