package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

func newSkipCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	command := &cobra.Command{
		Use:   "skip APP",
		Short: "Let a rollout go on without an Application",
		Long: `The waves stop waiting for the Application, and its failure halts nothing. It stays listed as left behind,
and still takes each change when it can. The skip ends once it has caught up, or with 'argosync resume APP'.`,
		Example: `  argosync skip dns-prod-eu --reason "the cluster is being rebuilt"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			if err := s.Skip(command.Context(), scope, reason.String()); err != nil {
				return err
			}
			return cluster.confirm(command, s, &scope, fmt.Sprintf("Skipped %s. Rollouts go on without it until it has caught up.", scope.Named.Name.Name))
		},
	}
	cluster.addTo(command)
	cluster.kind.value = string(operate.Application)
	reason.addTo(command)
	return command
}
