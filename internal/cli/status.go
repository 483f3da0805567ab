package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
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
		case <-s.changes:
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

func (o *statusOptions) render(ctx context.Context, s *session, args []string, terminal bool) (statusReport, string, error) {
	scopes, err := s.scopes(args)
	if err != nil {
		return statusReport{}, "", err
	}
	report := statusReport{Version: reportVersion, Targets: []targetReport{}}
	if report.AgentRunning, err = s.agentRuns(ctx); err != nil {
		return report, "", err
	}
	for _, scope := range scopes {
		report.Targets = append(report.Targets, reportOn(scope))
	}
	var text strings.Builder
	switch o.output.value {
	case "json":
		err = printJSON(&text, report)
	case "mermaid":
		text.WriteString(s.requirements(scopes).Mermaid())
	case "dot":
		text.WriteString(s.requirements(scopes).DOT())
	default:
		text.WriteString(report.table(s.Options, paletteFor(terminal)))
	}
	return report, text.String(), err
}

// scopes returns what the argument names, or every governed target.
func (s *session) scopes(args []string) ([]scope, error) {
	if len(args) > 0 {
		named, err := s.find(args[0])
		return []scope{named}, err
	}
	var scopes []scope
	for _, ref := range s.fleet.Governed() {
		if target, found := s.fleet.Target(ref); found {
			scopes = append(scopes, scope{target, ref})
		}
	}
	return scopes, nil
}

func (s *session) requirements(scopes []scope) graph.Graph {
	all := graph.Graph{}
	for _, scope := range scopes {
		maps.Copy(all, decide.Requirements(scope.Target.Target, s.fleet, s.ArgoCDNamespace))
	}
	return all
}

func (o *statusOptions) judge(report statusReport) error {
	if !o.failOnDrift {
		return nil
	}
	drifted, known := 0, report.AgentRunning
	for _, target := range report.Targets {
		for _, application := range target.Applications {
			drifted, known = drifted+len(application.Drift), known && application.Reported && !application.DriftUnchecked
		}
	}
	switch {
	case drifted > 0:
		return exitError{fmt.Errorf("drift in %s", countOf(drifted, "object")), exitFinding}
	case !known:
		return errors.New("drift cannot be ruled out, because the agent has not checked every Application: see why in the status")
	}
	return nil
}

// statusReport is what -o json prints.
type statusReport struct {
	Version      int            `json:"version"`
	AgentRunning bool           `json:"agentRunning"`
	Targets      []targetReport `json:"targets"`
}

type targetReport struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Pause is the one that covers the whole target.
	Pause *record.Pause `json:"pause,omitempty"`
	// Approvals has who last approved each wave, and when.
	Approvals    map[string]record.Stamp `json:"approvals,omitempty"`
	Applications []applicationReport     `json:"applications"`
}

type applicationReport struct {
	Name string `json:"name"`
	// Reported is false until the agent has judged the Application by the present policy.
	Reported       bool                   `json:"reported"`
	Wave           string                 `json:"wave,omitempty"`
	State          policy.State           `json:"state,omitempty"`
	Reason         policy.Reason          `json:"reason,omitempty"`
	Message        string                 `json:"message,omitempty"`
	Pending        []policy.PendingChange `json:"pending,omitempty"`
	Drift          []policy.DriftedObject `json:"drift,omitempty"`
	DriftUnchecked bool                   `json:"driftUnchecked,omitempty"`
}

func reportOn(s scope) targetReport {
	report := targetReport{
		Kind: s.Ref.Kind(), Namespace: s.Ref.Name.Namespace, Name: s.Ref.Name.Name,
		Approvals: map[string]record.Stamp{}, Applications: []applicationReport{},
	}
	for _, pause := range []*record.Pause{s.PauseAll, s.Commands.Pause} {
		if pause.InForce(time.Now()) {
			report.Pause = pause
		}
	}
	for wave, approval := range s.Commands.Approvals {
		report.Approvals[wave] = approval.Stamp
	}
	for _, member := range s.members() {
		row := applicationReport{Name: member.Name.Name}
		if report, ok := policy.ParseStatus(member.StatusText); ok && report.Policy == s.PolicyDigest {
			row = applicationReport{row.Name, true, report.Wave, report.State, report.Reason, report.Message, report.Pending, report.Drift, report.DriftUnchecked}
		}
		report.Applications = append(report.Applications, row)
	}
	var waves []rule.Wave
	if s.Policy != nil {
		waves = s.Policy.Waves()
	}
	position := func(row applicationReport) int {
		return slices.IndexFunc(waves, func(wave rule.Wave) bool { return wave.Name == row.Wave })
	}
	slices.SortStableFunc(report.Applications, func(a, b applicationReport) int { return cmp.Compare(position(a), position(b)) })
	return report
}
