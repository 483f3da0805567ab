package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/order"
)

type orderFunction struct{}

func newOrderFunction() function.Function { return orderFunction{} }

func (orderFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "order"
}

func (orderFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = functionDefinition(
		"Turns the dependencies between manifests into sync waves",
		"Returns the manifests with sync waves and otherwise unchanged, as `argosync order` does. Dependencies come from the annotation `"+
			order.DependenciesAnnotation+"`, and from the resource dependencies among the rules.",
		"The manifests of one Application, as YAML or JSON.",
		"It may have `namespace`, the namespace of the objects that name none.",
	)
}

func (orderFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var arguments functionArguments
	if arguments, resp.Error = readFunctionArguments(ctx, req, "namespace"); resp.Error != nil {
		return
	}
	var namespace string
	if namespace, resp.Error = textOption("namespace", arguments.options["namespace"]); resp.Error != nil {
		return
	}
	result, problems := order.Manifests([]yamlfile.Input{arguments.manifests}, arguments.rules, namespace)
	if result == nil {
		resp.Error = function.NewFuncError(functionMessage(problems.Err().Error()))
		return
	}
	resp.Error = resp.Result.Set(ctx, result.Texts[0])
}
