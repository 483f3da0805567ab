package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

func newApproveCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	var wave, expected string
	var dryRun bool
	command := &cobra.Command{
		Use:   "approve SET --wave WAVE",
		Short: "Let a wave deploy the changes that now wait for it",
		Long: `Approves the exact changes that the wave's Applications have pending. A newer change needs a new approval.
A wave can be approved ahead of its turn, and still waits for the earlier ones.`,
		Example: `  argosync approve web --wave prod
  argosync approve web --wave prod --change "chart 1.1.0 -> 1.2.0"
  argosync approve web --wave prod --dry-run
  argosync approve web --wave prod --change 4c1d09b7e2a85f36d0c4`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			if dryRun {
				awaiting, err := operate.AwaitingApproval(scope, wave)
				if err != nil {
					return err
				}
				return printLines(command.OutOrStdout(), awaitingLines(wave, scope.Ref.Name.Name, awaiting))
			}
			approved, err := s.Approve(command.Context(), scope, wave, expected, reason.String())
			if err != nil {
				return err
			}
			heading := fmt.Sprintf("Approved wave %s of %s:", wave, scope.Ref.Name.Name)
			return cluster.confirm(command, s, &scope, approvalLines(heading, approved)...)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	reason.addTo(command)
	command.Flags().StringVar(&wave, "wave", "", "the wave to approve")
	command.Flags().StringVar(&expected, "change", "", "approve only this change and no newer one: the ID that --dry-run prints, or a chart version or commit as status prints it")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what waits, with its ID, and approve nothing")
	command.MarkFlagsMutuallyExclusive("change", "dry-run")
	command.MarkFlagsOneRequired("wave")
	return command
}

func approvalLines(heading string, changes []operate.Impact) []string {
	lines := []string{heading}
	for _, c := range changes {
		lines = append(lines, "  "+c.Application+": "+c.Summary)
	}
	return lines
}

func awaitingLines(wave, target string, all []operate.Awaiting) []string {
	var lines []string
	for _, awaiting := range all {
		where := target
		if awaiting.Group != "" {
			where += " (" + awaiting.Group + ")"
		}
		heading := fmt.Sprintf("Would approve wave %s of %s, for class %s:", wave, where, awaiting.Class)
		lines = append(lines, approvalLines(heading, awaiting.Changes)...)
		lines = append(lines, "To approve exactly this, pass --change "+awaiting.ID)
	}
	return lines
}
