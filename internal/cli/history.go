package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

type historyOptions struct {
	cluster clusterFlags
	output  choice
	limit   int
}

func newHistoryCommand() *cobra.Command {
	o := historyOptions{output: choiceOf("text", "json")}
	command := &cobra.Command{
		Use:   "history [SET | APP]",
		Short: "Show what has rolled out, and who approved, paused or rolled it back",
		Long: `Lists rollouts, newest first: what changed, when each wave started and ended, and each command and failure.
For an Application of a set, it lists the set's rollouts that the Application has taken part in.`,
		Example: `  argosync history
  argosync history web --limit 3
  argosync history web-prod --limit 0 -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	command.Flags().VarP(&o.output, "output", "o", "text or json")
	command.Flags().IntVar(&o.limit, "limit", 10, "how many rollouts to show, or 0 for all")
	return command
}

func (o *historyOptions) run(command *cobra.Command, args []string) error {
	if o.limit < 0 {
		return exitError{fmt.Errorf("--limit %d is negative: write how many rollouts to show, or 0 for all", o.limit), exitUsage}
	}
	s, err := o.cluster.open(command.Context())
	if err != nil {
		return err
	}
	var scope *operate.Scope
	if len(args) > 0 {
		found, err := s.Find(args[0], operate.Kind(o.cluster.kind.value))
		if err != nil {
			return err
		}
		scope = &found
	}
	report, err := s.History(command.Context(), scope, o.limit)
	if err != nil {
		return err
	}
	for _, why := range report.Unreadable {
		command.PrintErrln("Warning: " + printable(why))
	}
	if o.output.value == "json" {
		return printJSON(command.OutOrStdout(), report)
	}
	return printLines(command.OutOrStdout(), historyLines(report, o.cluster.ArgoCDNamespace))
}
