package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

func newRetryCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	command := &cobra.Command{
		Use:   "retry (SET | APP)",
		Short: "Let a failed or rolled-back change be tried again",
		Long: `Ends the failures and the rejections of the changes that are desired now, which then take their waves again.
Those of earlier changes stay. For an Application, it ends only that Application's own. It ends no pause and no skip.`,
		Example: `  argosync retry web --reason "the registry is back"
  argosync retry web-dev`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, scope, err := cluster.openAt(command.Context(), args[0])
			if err != nil {
				return err
			}
			retried, err := s.Retry(command.Context(), scope, reason.String())
			if err != nil {
				return err
			}
			lines := retriedLines(scope, retried, "Retrying")
			if len(lines) == 0 {
				lines = []string{fmt.Sprintf("%s has no failure and no rollback.", scope.Named)}
			}
			return cluster.confirm(command, s, &scope, lines...)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	reason.addTo(command)
	return command
}

// retriedLines is empty if there was nothing to retry.
func retriedLines(scope operate.Scope, retried operate.Retried, verb string) (lines []string) {
	for _, name := range retried.Stopped {
		if why, stays := retried.StillFailed[name]; stays {
			lines = append(lines, fmt.Sprintf("%s stays Failed, since there is no sync that the agent may try again: %s", name.Name, why))
		} else {
			lines = append(lines, fmt.Sprintf("%s %s.", verb, name.Name))
		}
	}
	if len(retried.StillFailed) == 0 {
		for _, verdict := range retried.Ended {
			lines = append(lines, "No longer counts: "+verdict)
		}
	}
	for _, verdict := range retried.Standing {
		lines = append(lines, fmt.Sprintf("Still counts, until you run 'argosync retry %s': %s", scope.Ref.Name, verdict))
	}
	return lines
}
