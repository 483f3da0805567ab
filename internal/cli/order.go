package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/order"
)

type orderOptions struct {
	files     []string
	namespace string
	graph     drawing
}

func newOrderCommand() *cobra.Command {
	var o orderOptions
	command := &cobra.Command{
		Use:   "order",
		Short: "Turn the dependencies between manifests into sync waves",
		Long: `Reads one Application's manifests on standard input, and prints them with sync waves and otherwise
unchanged. Dependencies come from the annotation ` + order.DependenciesAnnotation + `,
and from ResourceDependency rules. It also works as a Helm post-renderer and as a KRM function.`,
		Example: `  helm template api ./chart | argosync order
  kustomize build . | argosync order -f rules.yaml`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "file or folder of ResourceDependency rules")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "namespace of the objects that name none")
	flags.Var(&o.graph, "graph", "print what waits for what in place of the manifests: mermaid or dot")
	command.AddCommand(newOrderPluginCommand())
	return command
}

func (o orderOptions) run(command *cobra.Command) error {
	if slices.Contains(o.files, stdinPath) {
		return exitError{errors.New("standard input is for the manifests: give -f a file of rules"), exitUsage}
	}
	rules, err := readInputs(command, o.files)
	if err != nil {
		return err
	}
	manifests, err := readInputs(command, []string{stdinPath})
	if err != nil {
		return err
	}
	result, problems := order.Manifests(manifests, rules, o.namespace)
	if err := printProblems(command, problems); err != nil {
		return err
	}
	text := result.Texts[0]
	if o.graph != "" {
		text = o.graph.of(result.Graph)
	}
	_, err = io.WriteString(command.OutOrStdout(), text)
	return err
}
