package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type compileOptions struct {
	files       []string
	labels      []string
	enforcement string
	check       bool
	graph       drawing
}

func newCompileCommand() *cobra.Command {
	var o compileOptions
	command := &cobra.Command{
		Use:   "compile -f FILE...",
		Short: "Compile rules into ApplicationSets and Applications",
		Long: `Reads rules, ApplicationSets and Applications from YAML or JSON, applies every rule to every one
of them, and prints the result for committing to Git. Other objects pass through.
A folder stands for the .yaml, .yml and .json files in it and below it, and - for standard input.`,
		Example: `  argosync compile -f rules.yaml -f web.yaml > compiled/web.yaml
  argosync compile -f fleet/ --check
  argosync compile -f fleet/ --graph mermaid`,
		RunE: func(command *cobra.Command, more []string) error {
			o.files = append(o.files, more...) // The shell expands -f *.yaml into arguments.
			return o.run(command)
		},
	}
	flags := command.Flags()
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "file or folder of rules and targets, or - for standard input")
	flags.StringArrayVar(&o.labels, "label", nil, "label to add to each template, as key=value; the value may be a template expression")
	flags.StringVar(&o.enforcement, "enforcement", string(compile.Auto), "who may enforce the rules: auto, native, agent or observe")
	flags.BoolVar(&o.check, "check", false, "print a summary in place of the documents, and exit with 3 if the input has an error")
	flags.Var(&o.graph, "graph", "print what waits for what in place of the documents: mermaid or dot")
	command.MarkFlagsOneRequired("filename")
	command.MarkFlagsMutuallyExclusive("check", "graph")
	return command
}

func (o compileOptions) run(command *cobra.Command) error {
	options, err := o.compilerOptions()
	if err != nil {
		return exitError{err, exitUsage}
	}
	inputs, err := readInputs(command, o.files)
	if err != nil {
		return err
	}
	result, problems := bundle.Compile(inputs, options)
	if err := printProblems(command, problems); err != nil {
		if o.check {
			return exitError{err, exitFinding}
		}
		return err
	}
	for _, name := range result.Empty {
		command.PrintErrf("%s: Warning: This input has no objects.\n", name)
	}
	var text string
	switch {
	case result.Rules+len(result.Documents) == 0:
		return errors.New("the input has no objects: pass files with rules and ApplicationSets or Applications")
	case result.Rules == 0 && len(result.Empty) > 0:
		// Without its rules a target would go back to the automation of its manifest, and ship what is held.
		return fmt.Errorf("the input has no rules, and %s is empty: restore it, or leave it out to compile with none", result.Empty[0])
	case o.check:
		text = summaries(result.Targets) + fmt.Sprintf("Valid: %s, %s.\n", countOf(result.Rules, "rule"), countOf(len(result.Targets), "target"))
	case result.Rules > 0 && len(result.Targets) == 0:
		return errors.New("the input has rules and no ApplicationSet or Application: add one with -f, or use --check to validate the rules alone")
	case o.graph != "":
		text = o.graph.of(result.Graph())
	default:
		text = result.YAML()
		printPrerequisites(command, result.Targets)
	}
	_, err = io.WriteString(command.OutOrStdout(), text)
	return err
}

func (o compileOptions) compilerOptions() (compile.Options, error) {
	options := compile.Options{Labels: map[string]string{}, Enforcement: compile.Enforcement(o.enforcement)}
	for _, label := range o.labels {
		key, value, found := strings.Cut(label, "=")
		if !found {
			return options, fmt.Errorf("--label: %q has no value: write key=value", label)
		}
		options.Labels[key] = value
	}
	var errs []error
	for _, p := range compile.CheckRules(nil, options) {
		flag := map[string]string{"labels": "label", "enforcement": "enforcement"}[p.Path[0].Key]
		errs = append(errs, fmt.Errorf("--%s: %s", flag, rule.InYAMLWords(p).Detail))
	}
	return options, errors.Join(errs...)
}

// printPrerequisites says what the cluster must have. The provider checks that at apply, and nothing does for a file.
func printPrerequisites(command *cobra.Command, targets []*compile.Result) {
	var forAgent, forSteps []string
	for _, target := range targets {
		if target.NeedsAgent {
			forAgent = append(forAgent, target.Document.Name())
		}
		if target.NeedsProgressiveSyncs() {
			forSteps = append(forSteps, target.Document.Name())
		}
	}
	if len(forAgent) > 0 {
		command.PrintErrf("Note: the argosync agent must run for %s.\n", problem.Enumerate(forAgent))
	}
	if len(forSteps) > 0 {
		command.PrintErrf("Note: Argo CD's progressive syncs must be on for %s, or it ignores the steps.\n", problem.Enumerate(forSteps))
	}
}

func summaries(targets []*compile.Result) string {
	var text strings.Builder
	for _, target := range targets {
		fmt.Fprintf(&text, "%s %s\n", target.Document.Kind(), target.Document.Name())
		for line := range strings.Lines(target.Summary) {
			text.WriteString("  " + line)
		}
	}
	return text.String()
}
