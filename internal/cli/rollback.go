package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newRollbackCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	command := &cobra.Command{
		Use:   "rollback (APP | SET)",
		Short: "Deploy what ran before the last change, and hold that change",
		Long: `Records the last change as rejected, and then syncs what was deployed before it, whatever the waves are doing.
The change stays held, and halts its rollout, until a newer one replaces it or someone resumes.
For a set, it rolls back each Application that has taken the set's most recent change.`,
		Example: `  argosync rollback web-prod
  argosync rollback web`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			undone, err := s.RollBack(command.Context(), scope, reason.String())
			if err != nil {
				return err
			}
			var lines []string
			for _, c := range undone {
				lines = append(lines, fmt.Sprintf("Rolling back %s: %s", c.Application, c.Summary))
			}
			return cluster.confirm(command, s, &scope, lines...)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	reason.addTo(command)
	return command
}
