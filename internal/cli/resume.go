package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

func newResumeCommand() *cobra.Command {
	var cluster clusterFlags
	var reason reasonFlag
	var all bool
	command := &cobra.Command{
		Use:   "resume (SET | APP | --all)",
		Short: "End a pause, or let a failed or rolled-back change be tried again",
		Long: `Ends the pause on what is named. If there is none, it lets a failed sync be tried again and lifts
a rollback's hold. It never does both at once, so ending a pause redeploys nothing that was rejected.
With --all it only ends the pause that 'pause --all' began.`,
		Example: `  argosync resume web-prod
  argosync resume --all`,
		Args: oneOrAll(&all),
		RunE: func(command *cobra.Command, args []string) error {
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
	return command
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
	var lines []string
	switch {
	case resumed.EndedPause:
		lines = append(lines, fmt.Sprintf("Ended the pause on %s.", scope.Named))
		if retriable := len(resumed.Stopped) - len(resumed.StillFailed); retriable > 0 {
			lines = append(lines, fmt.Sprintf("%s failed or rolled back. Resume once more to try again.", countOf(retriable, "Application")))
		}
	case len(resumed.Stopped) == 0:
		lines = append(lines, fmt.Sprintf("%s has no pause of its own, no failure and no rollback.", scope.Named))
	default:
		for _, name := range resumed.Stopped {
			if why, stays := resumed.StillFailed[name]; stays {
				lines = append(lines, fmt.Sprintf("%s stays Failed, since there is no sync that the agent may try again: %s", name.Name, why))
			} else {
				lines = append(lines, fmt.Sprintf("Resumed %s.", name.Name))
			}
		}
	}
	return lines
}

func stillPausedLines(scope operate.Scope, resumed operate.Resumed) []string {
	var lines []string
	if resumed.AllPaused {
		lines = append(lines, "Everything is still paused: run 'argosync resume --all'.")
	}
	if resumed.SetPaused {
		lines = append(lines, fmt.Sprintf("Its set is still paused: run 'argosync resume %s'.", scope.Ref.Name))
	}
	for _, name := range resumed.Paused {
		lines = append(lines, fmt.Sprintf("%s has a pause of its own: run 'argosync resume %s'.", name.Name, name))
	}
	return lines
}
