package cli

import (
	"context"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

type diffOptions struct {
	cluster clusterFlags
	argo    argoFlags
	output  choice
	drift   bool
}

func newDiffCommand() *cobra.Command {
	o := diffOptions{output: choiceOf("text", "json")}
	command := &cobra.Command{
		Use:   "diff APP",
		Short: "Show what is pending for an Application, or how it has drifted",
		Long: `Lists the changes that are pending, and the fields that a person's sync would change.
With --drift it shows how the cluster differs from the last deployment. A Secret's values are never shown.
Fields come from the Argo CD API, which ARGOCD_SERVER and ARGOCD_AUTH_TOKEN describe.`,
		Example: `  argosync diff web-prod
  argosync diff web-prod --drift -o json`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.argo.addTo(command)
	o.cluster.kind.value = string(operate.Application)
	command.Flags().BoolVar(&o.drift, "drift", false, "show drift in place of pending changes")
	command.Flags().VarP(&o.output, "output", "o", "text or json")
	return command
}

func (o *diffOptions) run(command *cobra.Command, args []string) error {
	s, scope, err := o.cluster.openAt(command.Context(), args[0])
	if err != nil {
		return err
	}
	diff := s.DiffPending
	if o.drift {
		diff = s.DiffDrift
	}
	report, err := diff(command.Context(), scope, o.managedResources)
	switch {
	case err != nil:
		return err
	case o.output.value == "json":
		return printJSON(command.OutOrStdout(), report)
	}
	return printLines(command.OutOrStdout(), diffLines(report, o.drift))
}

func (o *diffOptions) managedResources(ctx context.Context, name observed.Name) (iter.Seq[manifest.Resource], error) {
	config, err := o.argo.config()
	if err != nil {
		return nil, err
	}
	if !config.Configured() {
		return nil, errors.New("set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN")
	}
	client := argocd.New(config)
	defer client.Close()
	return client.ManagedResources(ctx, name.Namespace, name.Name)
}
