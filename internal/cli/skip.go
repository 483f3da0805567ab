package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

func newSkipCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	var wave string
	command := &cobra.Command{
		Use:   "skip (APP | SET --wave WAVE)",
		Short: "Let a rollout go on without an Application",
		Long: `The waves stop waiting for the Application, and its failure halts nothing. It stays listed as left behind,
and still takes each change when it can. The skip ends once it has caught up, or with 'argosync unskip APP'.
With --wave, the set's rollouts stop waiting for the Applications that have left that wave.`,
		Example: `  argosync skip dns-prod-eu --reason "the cluster is being rebuilt"
  argosync skip dns --wave dev --reason "dev is retired"`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("wave") {
				return skipWave(command, &cluster, args[0], wave, reason.String())
			}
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
	command.Flags().StringVar(&wave, "wave", "", "go on without the Applications that have left this wave of a set")
	return command
}

func skipWave(command *cobra.Command, cluster *clusterFlags, set, wave, reason string) error {
	cluster.kind.value = string(operate.Set)
	s, scope, err := cluster.openAt(command.Context(), set)
	if err != nil {
		return err
	}
	left, err := s.SkipWave(command.Context(), scope, wave, reason)
	if err != nil {
		return err
	}
	return cluster.confirm(command, s, &scope, fmt.Sprintf("Rollouts go on without what has left wave %s: %s.", wave, problem.Enumerate(left)))
}

func newUnskipCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	command := &cobra.Command{
		Use:     "unskip APP",
		Short:   "Have rollouts wait for a skipped Application again",
		Long:    `Ends the skip, so that the Application's failure or rollback halts the rollout again. It retries nothing.`,
		Example: `  argosync unskip dns-prod-eu`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			if err := s.Unskip(command.Context(), scope, reason.String()); err != nil {
				return err
			}
			return cluster.confirm(command, s, &scope, fmt.Sprintf("Ended the skip of %s. Rollouts wait for it again.", scope.Named.Name.Name))
		},
	}
	cluster.addTo(command)
	cluster.kind.value = string(operate.Application)
	reason.addTo(command)
	return command
}
