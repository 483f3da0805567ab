package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

type waitOptions struct {
	cluster clusterFlags
	git     gitFlags
	output  choice
	operate.Wait
}

func newWaitCommand() *cobra.Command {
	o := waitOptions{output: choiceOf("text", "json")}
	command := &cobra.Command{
		Use:   "wait SET | APP",
		Short: "Wait until a rollout has ended, or needs a person",
		Long: `Follows a rollout, and prints its progress to standard error. It only reads.
After a push or an apply, give --revision: without it, the wait may end before Argo CD has found the change.

Exit codes:
  0  it has rolled out, and is Healthy and checked
  3  it has failed, was rolled back, or a newer revision has taken its place
  4  it needs a person, and nothing else is on its way
  5  the time ran out`,
		Example: `  argosync wait web --revision "$(git rev-parse HEAD)"
  argosync wait web --revision 1.1.0 --wave staging --timeout 15m`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	o.git.addTo(command)
	flags := command.Flags()
	flags.StringVar(&o.Revision, "revision", "", "the commit ID or chart version to wait for")
	flags.StringVar(&o.Chart, "source", "", "the chart that --revision is a version of, if there are several")
	flags.StringSliceVar(&o.Follows, "follows", nil, "only the sources whose targetRevision is one of these, such as the branch that was pushed")
	flags.StringVar(&o.Wave, "wave", "", "wait only for this wave and those before it")
	flags.DurationVar(&o.Timeout, "timeout", 30*time.Minute, "how long to wait")
	flags.VarP(&o.output, "output", "o", "text or json")
	return command
}

var exitCodes = map[operate.Outcome]int{
	operate.Failed: exitFinding, operate.Superseded: exitFinding, operate.NeedsPerson: exitNeedsPerson, operate.TimedOut: exitTimeout,
}

func (o *waitOptions) run(command *cobra.Command, args []string) error {
	switch {
	case o.Timeout <= 0:
		return exitError{fmt.Errorf("--timeout %s is no time to wait: write one such as 30m", o.Timeout), exitUsage}
	case o.Revision == "" && (command.Flags().Changed("revision") || o.Chart != "" || len(o.Follows) > 0):
		return exitError{errors.New("--revision is empty: give a commit ID or a chart version"), exitUsage}
	}
	ctx := command.Context()
	repositories, err := o.git.open(ctx)
	if err != nil {
		return err
	}
	o.Precedes = remembering(repositories.Precedes, gitRetryInterval)
	s, scope, err := o.cluster.openAt(ctx, args[0])
	if err != nil {
		return err
	}
	began, shown := time.Now(), ""
	report, err := s.Await(ctx, scope, o.Wait, func(r operate.WaitReport) {
		if r.Outcome == operate.UnderWay && r.Message != shown {
			shown = r.Message
			command.PrintErrf("%6s  %s\n", time.Since(began).Round(time.Second), printable(r.Message))
		}
	})
	if err != nil {
		return err
	}
	if o.output.value == "json" {
		err = printJSON(command.OutOrStdout(), report)
	} else {
		err = printLines(command.OutOrStdout(), waitLines(report, args[0]))
	}
	if code := exitCodes[report.Outcome]; err == nil && code != exitOK {
		return exitError{code: code}
	}
	return err
}

// gitRetryInterval spares a Git server that fails a request at each look.
const gitRetryInterval = 15 * time.Second

type precedes = func(url, earlier, later string) (bool, error)

// remembering keeps each answer for good, and an error until it is time to ask again.
func remembering(ask precedes, retryAfter time.Duration) precedes {
	type reply struct {
		answer bool
		err    error
		at     time.Time
	}
	replies := map[[3]string]reply{}
	return func(url, earlier, later string) (bool, error) {
		question := [3]string{url, earlier, later}
		r, known := replies[question]
		if !known || r.err != nil && time.Since(r.at) >= retryAfter {
			r.answer, r.err = ask(url, earlier, later)
			r.at = time.Now()
			replies[question] = r
		}
		return r.answer, r.err
	}
}

func waitLines(r operate.WaitReport, name string) []string {
	heading := map[operate.Outcome]string{
		operate.RolledOut: "Done", operate.Failed: "Failed", operate.Superseded: "Superseded", operate.NeedsPerson: "Needs a person", operate.TimedOut: "Timed out",
	}
	lines := []string{heading[r.Outcome] + ": " + r.Message}
	for _, a := range r.Applications {
		if a.LeftBehind && !a.Done {
			lines = append(lines, fmt.Sprintf("Left behind: %s: %s", a.Name, a.Message))
		}
	}
	if r.Outcome == operate.Superseded {
		lines = append(lines, fmt.Sprintf("To follow that one, run: argosync wait %s --revision %s", name, r.SupersededBy))
	}
	return lines
}
