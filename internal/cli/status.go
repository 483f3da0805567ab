package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"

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
	cluster                 clusterFlags
	output                  choice
	watch, failOnDrift, all bool
	states, waves           []string
	selector                string
	filter                  operate.Filter
}

func newStatusCommand() *cobra.Command {
	o := statusOptions{output: choiceOf("table", "json", "mermaid", "dot")}
	command := &cobra.Command{
		Use:   "status [SET | APP]",
		Short: "Show each Application's state, what is pending, and why it waits",
		Long: `With no argument and no filter, it lists what needs attention, and sums up the rest.
With the name of an Application, it shows all that is known of that one.
Otherwise it has a row for each Application. Counts always cover the whole set.`,
		Example: `  argosync status
  argosync status --state failed,held --wave prod -l team=payments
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
	flags.BoolVar(&o.all, "all", false, "list every Application, and not only those that need attention")
	flags.StringSliceVar(&o.states, "state", nil, "only Applications in these states: settled, rolling, waiting, held, failed; or stalled, unhealthy, drifted")
	flags.StringSliceVar(&o.waves, "wave", nil, "only Applications in these waves")
	flags.StringVarP(&o.selector, "selector", "l", "", "only Applications with these labels, their own or their set's")
	command.MarkFlagsMutuallyExclusive("watch", "fail-on-drift")
	command.MarkFlagsMutuallyExclusive("state", "fail-on-drift") // An Application with no report is in no state.
	return command
}

func (o *statusOptions) run(command *cobra.Command, args []string) error {
	ctx, out := command.Context(), command.OutOrStdout()
	if err := o.readFilter(); err != nil {
		return exitError{err, exitUsage}
	}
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
		if err := s.Interruption(); err != nil {
			command.PrintErrln("Warning: this may be out of date, because the cluster cannot be watched: " + printable(err.Error()))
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

func (o *statusOptions) readFilter() error {
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return fmt.Errorf("--selector %q: %w. Write one such as team=payments", o.selector, err)
	}
	o.filter = operate.Filter{Waves: o.waves, Selector: selector}
	for _, text := range o.states {
		i := slices.IndexFunc(status.Marks, func(mark status.Mark) bool { return strings.EqualFold(string(mark), text) })
		if i < 0 {
			return fmt.Errorf("--state %q is not a state. %s", text, problem.Suggest(status.Mark(text), status.Marks))
		}
		o.filter.Marks = append(o.filter.Marks, status.Marks[i])
	}
	if isGraph := o.output.value == "mermaid" || o.output.value == "dot"; isGraph && !o.filter.IsEmpty() {
		return fmt.Errorf("-o %s draws whole sets: name one, and leave out --state, --wave and --selector", o.output.value)
	}
	return nil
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
	report, err := s.Status(ctx, scopes, o.filter)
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
		view := statusView{cluster: o.cluster.Options, colours: paletteFor(terminal), filtered: !o.filter.IsEmpty()}
		switch {
		case len(args) == 0 && !o.all && !view.filtered:
			text.WriteString(view.overview(report))
		case len(args) > 0 && !scopes[0].Named.IsSet:
			text.WriteString(view.details(report))
		default:
			text.WriteString(view.tables(report))
		}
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
	case len(report.Targets) == 0 && !o.filter.IsEmpty():
		return errors.New("drift cannot be ruled out, because no Application matches: correct --wave or --selector")
	case !complete:
		return errors.New("drift cannot be ruled out, because the agent has not checked every Application: see why in the status")
	}
	return nil
}
