package cli

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

type diffOptions struct {
	cluster    clusterFlags
	argo       argoFlags
	output     choice
	drift      bool
	showValues bool
	git        gitFlags
	revision   preview.Revision
}

func newDiffCommand() *cobra.Command {
	o := diffOptions{output: choiceOf("text", "json", "markdown")}
	command := &cobra.Command{
		Use:   "diff APP | SET --revision REV",
		Short: "Show what is pending for an Application, how it has drifted, or what a revision would change",
		Long: `Lists the changes that are pending, and the fields that a person's sync would change.
With --drift it shows how the cluster differs from the last deployment.
With --revision it shows what a branch, a commit or a chart version would change in a set or an Application,
which class takes that, and what will wait for a person. That needs no kubeconfig, and writes nothing.
Where a source has inline values, what may come from them is hidden, unless you pass --show-values.
A Secret's values are never shown. Fields come from the Argo CD API, which ARGOCD_SERVER and ARGOCD_AUTH_TOKEN describe.`,
		Example: `  argosync diff web-prod
  argosync diff web-prod --drift -o json
  argosync diff web --revision 1.1.0
  argosync diff web --revision my-branch --follows main -o markdown`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.argo.addTo(command)
	o.cluster.addKindTo(command)
	o.git.addTo(command)
	command.Flags().StringVar(&o.revision.Name, "revision", "", "a branch, tag, commit or chart version to compare with what is deployed")
	command.Flags().StringVar(&o.revision.Source, "source", "", "the chart's name, or the end of the repository's URL, that --revision is of")
	command.Flags().StringSliceVar(&o.revision.Follows, "follows", nil, "only the sources whose targetRevision is one of these, such as a pull request's base")
	command.Flags().BoolVar(&o.drift, "drift", false, "show drift in place of pending changes")
	addShowValuesFlag(command, &o.showValues)
	command.Flags().VarP(&o.output, "output", "o", "text or json, or markdown with --revision")
	command.MarkFlagsMutuallyExclusive("drift", "revision")
	return command
}

func addShowValuesFlag(command *cobra.Command, into *bool) {
	command.Flags().BoolVar(into, "show-values", false, "in differences, also show what may come from inline values, which can be passwords")
}

func (o *diffOptions) run(command *cobra.Command, args []string) error {
	switch {
	case o.revision.Name != "":
		return o.review(command, args[0])
	case o.output.value == "markdown" || slices.ContainsFunc([]string{"revision", "source", "follows", "kind"}, command.Flags().Changed):
		return exitError{errors.New("there is no revision to compare: give one with --revision"), exitUsage}
	}
	o.cluster.kind.value = string(operate.Application)
	s, scope, err := o.cluster.openAt(command.Context(), args[0])
	if err != nil {
		return err
	}
	diff := s.DiffPending
	if o.drift {
		diff = s.DiffDrift
	}
	report, err := diff(command.Context(), scope, operate.DiffOptions{Read: o.managedResources, ShowValues: o.showValues})
	if cause := scope.ComparisonError(); cause != "" {
		report.Note = "Argo CD cannot compare it: " + cause
	}
	switch {
	case err != nil:
		return err
	case o.output.value == "json":
		return printJSON(command.OutOrStdout(), report)
	}
	return printLines(command.OutOrStdout(), diffLines(report, o.drift))
}

func (o *diffOptions) managedResources(ctx context.Context, name observed.Name) (iter.Seq[manifest.Resource], error) {
	client, err := o.argo.client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.ManagedResources(ctx, name.Namespace, name.Name)
}
