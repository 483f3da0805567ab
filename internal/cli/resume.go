package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

func newResumeCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	var all, takesOver bool
	command := &cobra.Command{
		Use:   "resume (SET | APP | --all)",
		Short: "End a pause, or let a failed or rolled-back change be tried again",
		Long: `Ends the hold after the agent has lost what it had stored, or else the pause on what is named. With neither, it does
what retry and unskip do. It does only one of the three at once, so ending a pause redeploys nothing that was rejected.
With --all it only ends the pause that 'pause --all' began.`,
		Example: `  argosync resume web-prod
  argosync resume --all`,
		Args: oneOrAll(&all),
		RunE: func(command *cobra.Command, args []string) error {
			if takesOver && all {
				return exitError{errors.New("--take-over is for one target: name it in place of --all"), exitUsage}
			} else if takesOver {
				return takeOver(command, &cluster, args[0], reason.String())
			}
			if all {
				return resumeAll(command, &cluster, reason.String())
			}
			return resume(command, &cluster, args[0], reason.String())
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	reason.addTo(command)
	command.Flags().BoolVar(&all, "all", false, "end the pause on everything")
	command.Flags().BoolVar(&takesOver, "take-over", false, "let the agent in this namespace take the target from the agent in another")
	return command
}

func takeOver(command *cobra.Command, cluster *clusterFlags, name, reason string) error {
	s, scope, err := cluster.openAt(command.Context(), name)
	if err != nil {
		return err
	}
	from, err := s.TakeOver(command.Context(), scope, reason)
	if err != nil {
		return err
	}
	return cluster.confirm(command, s, &scope, fmt.Sprintf("The agent in namespace %s takes %s over from the one in %s.", cluster.Namespace, scope.Ref, from),
		"Unless you have copied that one's ConfigMaps, it holds the target until you resume it.")
}

func resumeAll(command *cobra.Command, cluster *clusterFlags, reason string) error {
	s, err := cluster.open(command.Context())
	if err != nil {
		return err
	}
	wasPaused, err := s.ResumeAll(command.Context(), reason)
	switch {
	case err != nil:
		return err
	case wasPaused:
		return cluster.confirm(command, s, nil, "Ended the pause on everything. Pauses on single sets and Applications stay.")
	}
	return cluster.confirm(command, s, nil, "There was no pause on everything.")
}

func resume(command *cobra.Command, cluster *clusterFlags, name, reason string) error {
	s, scope, err := cluster.openAt(command.Context(), name)
	if err != nil {
		return err
	}
	resumed, err := s.Resume(command.Context(), scope, reason)
	if err != nil {
		return err
	}
	return cluster.confirm(command, s, &scope, append(resumedLines(scope, resumed), stillPausedLines(scope, resumed)...)...)
}

func resumedLines(scope operate.Scope, resumed operate.Resumed) []string {
	retried := retriedLines(scope, resumed.Retried, "Resumed")
	switch {
	case resumed.EndedLoss != "":
		return []string{fmt.Sprintf("Ended the hold on %s. The agent goes on with what it knows, although %s.", scope.Named, resumed.EndedLoss)}
	case resumed.EndedPause:
		lines := []string{fmt.Sprintf("Ended the pause on %s.", scope.Named)}
		if retriable := len(resumed.Stopped) - len(resumed.StillFailed); retriable > 0 {
			lines = append(lines, fmt.Sprintf("%s failed, rolled back or skipped. To try a change again, run 'argosync retry %s'.", countOf(retriable, "Application"), scope.Named.Name))
		}
		return lines
	case len(retried) == 0:
		return []string{fmt.Sprintf("%s has no pause of its own, no failure and no rollback.", scope.Named)}
	}
	return retried
}

func stillPausedLines(scope operate.Scope, resumed operate.Resumed) []string {
	var lines []string
	if resumed.AllPaused {
		lines = append(lines, "Everything is still paused: run 'argosync resume --all'.")
	}
	if resumed.SetPaused && resumed.EndedLoss != "" {
		lines = append(lines, fmt.Sprintf("It is still paused: run 'argosync resume %s' once more.", scope.Ref.Name))
	} else if resumed.SetPaused {
		lines = append(lines, fmt.Sprintf("Its set is still paused: run 'argosync resume %s'.", scope.Ref.Name))
	}
	for _, name := range resumed.Paused {
		lines = append(lines, fmt.Sprintf("%s has a pause of its own: run 'argosync resume %s'.", name.Name, name))
	}
	return lines
}
