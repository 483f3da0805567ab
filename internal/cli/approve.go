package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newApproveCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	var wave, expected string
	command := &cobra.Command{
		Use:   "approve SET --wave WAVE",
		Short: "Let a wave deploy the changes that now wait for it",
		Long: `Approves the exact changes that the wave's Applications have pending. A newer change needs a new approval.
A wave can be approved ahead of its turn, and still waits for the earlier ones.`,
		Example: `  argosync approve web --wave prod
  argosync approve web --wave prod --change "chart 1.1.0 -> 1.2.0"`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			approved, err := s.Approve(command.Context(), scope, wave, expected, reason.String())
			if err != nil {
				return err
			}
			lines := []string{fmt.Sprintf("Approved wave %s of %s:", wave, scope.Ref.Name.Name)}
			for _, c := range approved {
				lines = append(lines, "  "+c.Application+": "+c.Summary)
			}
			return cluster.confirm(command, s, &scope, lines...)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	reason.addTo(command)
	command.Flags().StringVar(&wave, "wave", "", "the wave to approve")
	command.Flags().StringVar(&expected, "change", "", "approve only this change, as status prints it, in case a newer one has landed since")
	command.MarkFlagsOneRequired("wave")
	return command
}
