package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

type rollbackOptions struct {
	cluster clusterFlags
	reason  reasonFlag
	to      string
	dryRun  bool
}

func newRollbackCommand() *cobra.Command {
	var o rollbackOptions
	command := &cobra.Command{
		Use:   "rollback (APP | SET)",
		Short: "Go back to the last good deployment, and hold the change",
		Long: `Records the last change as rejected, and then syncs the last deployment that turned Healthy, passed its checks
and has not failed or been rolled back, whatever the waves are doing. The change stays held in every wave until someone retries it.
For a set, it rolls back each Application that has taken the set's most recent change.`,
		Example: `  argosync rollback web --dry-run
  argosync rollback web-prod
  argosync rollback web --to 1.0.0`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	o.reason.addTo(command)
	command.Flags().StringVar(&o.to, "to", "", "go back to the last good deployment of this chart version or commit")
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "print what would be rolled back, and change nothing")
	return command
}

func (o *rollbackOptions) run(command *cobra.Command, args []string) error {
	if command.Flags().Changed("to") && o.to == "" {
		return exitError{errors.New("--to is empty: give a chart version or a commit, or leave it out"), exitUsage}
	}
	s, scope, err := o.cluster.openAt(command.Context(), args[0])
	if err != nil {
		return err
	}
	plan, err := operate.PlanRollback(scope, o.to)
	if err != nil {
		return err
	}
	if o.dryRun {
		return printLines(command.OutOrStdout(), rollbackLines(plan, "Would roll back"))
	}
	if err := s.RollBack(command.Context(), plan, o.reason.String()); err != nil {
		return err
	}
	return o.cluster.confirm(command, s, &scope, rollbackLines(plan, "Rolling back")...)
}

func rollbackLines(plan operate.RollbackPlan, verb string) (lines []string) {
	for _, c := range plan.Changes {
		lines = append(lines, fmt.Sprintf("%s %s: %s", verb, c.Application, c.Summary))
	}
	for _, c := range plan.Following {
		lines = append(lines, fmt.Sprintf("%s also has %s pending, which may follow at once. To keep that back, pause it first.", c.Application, c.Summary))
	}
	for _, c := range plan.Staying {
		lines = append(lines, fmt.Sprintf("%s stays, because %s.", c.Application, c.Summary))
	}
	return lines
}
