package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

const (
	// redrawInterval keeps a busy rollout readable.
	redrawInterval = 500 * time.Millisecond
	// leaseInterval is how soon --watch notices that the agent has stopped.
	leaseInterval = 10 * time.Second
)

type statusOptions struct {
	cluster            clusterFlags
	output             choice
	watch, failOnDrift bool
}

func newStatusCommand() *cobra.Command {
	o := statusOptions{output: choiceOf("table", "json", "mermaid", "dot")}
	command := &cobra.Command{
		Use:   "status [SET | APP]",
		Short: "Show each Application's state, what is pending, and why it waits",
		Example: `  argosync status
  argosync status web --watch
  argosync status team-a/web -o json
  argosync status --fail-on-drift
  argosync status -o mermaid`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	flags := command.Flags()
	flags.VarP(&o.output, "output", "o", "table or json, or the graph of requirements as mermaid or dot")
	flags.BoolVarP(&o.watch, "watch", "w", false, "print again whenever something changes, until interrupted")
	flags.BoolVar(&o.failOnDrift, "fail-on-drift", false, "exit with 3 if any object has drifted, and with 1 if that cannot be known")
	command.MarkFlagsMutuallyExclusive("watch", "fail-on-drift")
	return command
}

func (o *statusOptions) run(command *cobra.Command, args []string) error {
	ctx, out := command.Context(), command.OutOrStdout()
	s, err := o.cluster.open(ctx)
	if err != nil {
		return err
	}
	for shown := ""; ; {
		report, text, err := o.render(ctx, s, args, isTerminal(out))
		if o.watch && errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
		if text != shown {
			if _, err := io.WriteString(out, o.separator(out, shown == "")+text); err != nil {
				return err
			}
		}
		if shown = text; !o.watch {
			return o.judge(report)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(leaseInterval):
		case <-s.Changes():
			time.Sleep(redrawInterval)
		}
	}
}

func (o *statusOptions) separator(out io.Writer, first bool) string {
	switch {
	case !o.watch || o.output.value != "table":
		return ""
	case isTerminal(out):
		return clearScreen
	case first:
		return ""
	}
	return "\n"
}

func (o *statusOptions) render(ctx context.Context, s *operate.Session, args []string, terminal bool) (operate.StatusReport, string, error) {
	scopes, err := o.cluster.scopes(s, args)
	if err != nil {
		return operate.StatusReport{}, "", err
	}
	report, err := s.Status(ctx, scopes)
	if err != nil {
		return report, "", err
	}
	var text strings.Builder
	switch o.output.value {
	case "json":
		err = printJSON(&text, report)
	case "mermaid":
		text.WriteString(s.Requirements(scopes).Mermaid())
	case "dot":
		text.WriteString(s.Requirements(scopes).DOT())
	default:
		text.WriteString(statusTable(report, o.cluster.Options, paletteFor(terminal)))
	}
	return report, text.String(), err
}

func (o *statusOptions) judge(report operate.StatusReport) error {
	if !o.failOnDrift {
		return nil
	}
	drifted, complete := report.Drift()
	switch {
	case drifted > 0:
		return exitError{fmt.Errorf("drift in %s", countOf(drifted, "object")), exitFinding}
	case !complete:
		return errors.New("drift cannot be ruled out, because the agent has not checked every Application: see why in the status")
	}
	return nil
}
