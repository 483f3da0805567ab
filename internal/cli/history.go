package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

type historyOptions struct {
	cluster clusterFlags
	output  choice
	query   operate.HistoryQuery
	since   string
}

func newHistoryCommand() *cobra.Command {
	o := historyOptions{output: choiceOf("text", "json", "csv")}
	command := &cobra.Command{
		Use:   "history [SET | APP]",
		Short: "Show what has rolled out, and who approved, paused or rolled it back",
		Long: `Lists rollouts, newest first: what changed, when each wave started and ended, and each command and failure.
For an Application of a set, it lists the set's rollouts that the Application has taken part in.
For an Application or a cluster, and in JSON and CSV, it also says when each got the change, and who allowed that.`,
		Example: `  argosync history
  argosync history web --limit 3
  argosync history web-prod --limit 0 -o json
  argosync history --cluster prod-eu --since 2027-01-01 -o csv`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	command.Flags().VarP(&o.output, "output", "o", "text, json, or csv with a row for each Application of each rollout")
	command.Flags().IntVar(&o.query.Limit, "limit", 10, "how many rollouts to show, or 0 for all, which is the default with --since or -o csv")
	command.Flags().StringVar(&o.query.Cluster, "cluster", "", "only what concerns this cluster, by the name or the URL that its Applications' destinations give")
	command.Flags().StringVar(&o.since, "since", "", "only rollouts that had not ended by then, or have had a sync or a command since: a duration such as 24h, a date in UTC, or an RFC 3339 time")
	return command
}

func (o *historyOptions) run(command *cobra.Command, args []string) error {
	if o.query.Limit < 0 {
		return exitError{fmt.Errorf("--limit %d is negative: write how many rollouts to show, or 0 for all", o.query.Limit), exitUsage}
	}
	sinceAt, err := parseSince(o.since)
	if err != nil {
		return exitError{err, exitUsage}
	}
	s, err := o.cluster.open(command.Context())
	if err != nil {
		return err
	}
	if o.query.Since, o.query.WithParts = sinceAt(s.Now()), o.output.value != "text"; !command.Flags().Changed("limit") && (o.since != "" || o.output.value == "csv") {
		o.query.Limit = 0
	}
	var scope *operate.Scope
	if len(args) > 0 {
		found, err := s.Find(args[0], operate.Kind(o.cluster.kind.value))
		if err != nil {
			return err
		}
		scope = &found
	}
	report, err := s.History(command.Context(), scope, o.query)
	if err != nil {
		return err
	}
	for _, why := range report.Unreadable {
		command.PrintErrln("Warning: " + printable(why))
	}
	if o.query.Cluster != "" && len(report.Rollouts) == 0 {
		command.PrintErrln("Warning: no rollout matches. --cluster takes the name or the URL, whichever the Applications' destinations give.")
	}
	switch o.output.value {
	case "json":
		return printJSON(command.OutOrStdout(), report)
	case "csv":
		return printHistoryCSV(command.OutOrStdout(), report)
	}
	return printLines(command.OutOrStdout(), historyLines(report, o.cluster.ArgoCDNamespace))
}

// parseSince returns the moment that --since means, given the present. It is zero if the text is empty.
func parseSince(text string) (func(now time.Time) time.Time, error) {
	if text == "" {
		return func(time.Time) time.Time { return time.Time{} }, nil
	}
	if duration, err := time.ParseDuration(text); err == nil && duration > 0 {
		return func(now time.Time) time.Time { return now.Add(-duration) }, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return func(time.Time) time.Time { return moment }, nil
		}
	}
	return nil, fmt.Errorf("--since %q is no time: write a duration such as 24h, a date such as 2027-01-31, or a time such as 2027-01-31T09:00:00Z", text)
}
