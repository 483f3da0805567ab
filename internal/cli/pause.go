package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// oneOrAll accepts a name or --all, and not both.
func oneOrAll(all *bool) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if *all && len(args) == 0 || !*all && len(args) == 1 {
			return nil
		}
		return errors.New("name one set or Application, or pass --all")
	}
}

type pauseOptions struct {
	cluster  clusterFlags
	all      bool
	reason   string
	duration time.Duration
}

func newPauseCommand() *cobra.Command {
	var o pauseOptions
	command := &cobra.Command{
		Use:   "pause (SET | APP | --all)",
		Short: "Keep the agent from starting, ending or repairing anything",
		Long: `Takes the agent's hands off until the pause ends or someone resumes. A sync that is running goes on,
a hotfix is not repaired away, and people can still sync in Argo CD. Terraform neither sees nor undoes a pause.`,
		Example: `  argosync pause web-prod --for 2h --reason "hotfix for the checkout outage"
  argosync pause --all`,
		Args: oneOrAll(&o.all),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	command.Flags().BoolVar(&o.all, "all", false, "pause every set and Application")
	command.Flags().StringVar(&o.reason, "reason", "", "why, for status to show")
	command.Flags().DurationVar(&o.duration, "for", 0, "end the pause after this long (default never)")
	return command
}

func (o *pauseOptions) run(command *cobra.Command, args []string) error {
	if command.Flags().Changed("for") && o.duration <= 0 {
		return exitError{fmt.Errorf("--for %s would pause nothing: write a length such as 2h, or leave it out", o.duration), exitUsage}
	}
	if len(o.reason) > operate.MaxReasonBytes {
		return exitError{fmt.Errorf("--reason has %d bytes, and every paused Application repeats it: use %d or fewer", len(o.reason), operate.MaxReasonBytes), exitUsage}
	}
	ctx := command.Context()
	s, err := o.cluster.open(ctx)
	if err != nil {
		return err
	}
	scopes, err := o.cluster.scopes(s, args)
	if err != nil {
		return err
	}
	subject := "Everything"
	var pause record.Pause
	var paused *operate.Scope
	if o.all {
		pause, err = s.PauseAll(ctx, o.reason, o.duration)
	} else {
		subject, paused = scopes[0].Named.String(), &scopes[0]
		pause, err = s.Pause(ctx, scopes[0], o.reason, o.duration)
	}
	if err != nil {
		return err
	}
	for _, scope := range scopes {
		if scope.SyncsDespitePause() {
			command.PrintErrf("Warning: Argo CD starts the syncs of %s, and a pause does not stop it. Set enforcement = \"agent\" for that.\n", scope.Ref)
		}
	}
	return o.cluster.confirm(command, s, paused, subject+" is "+pause.String())
}
