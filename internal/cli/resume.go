package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func newResumeCommand() *cobra.Command {
	var cluster clusterFlags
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
			s, err := cluster.open(command.Context())
			if err != nil {
				return err
			}
			if all {
				return resumeAll(command, s)
			}
			named, err := s.find(args[0])
			if err != nil {
				return err
			}
			return resume(command, s, named)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	command.Flags().BoolVar(&all, "all", false, "end the pause on everything")
	return command
}

func resumeAll(command *cobra.Command, s *session) error {
	stamp, line := s.stamp(command.Context()), ""
	err := s.command(command.Context(), store.Everything, func(commands *record.Commands) {
		if line = "There was no pause on everything."; commands.Pause.InForce(time.Now()) {
			line = "Ended the pause on everything. Pauses on single sets and Applications stay."
		}
		commands.Pause, commands.Resumed = nil, stamp
	})
	if err != nil {
		return err
	}
	return s.confirm(command, line)
}

func resume(command *cobra.Command, s *session, named scope) error {
	ctx, name := command.Context(), named.named.Name.Name
	var stopped []decide.Member
	var lines []string
	for _, member := range named.members() {
		if isStopped(member) {
			stopped = append(stopped, member)
		}
	}

	own, hasOwn := named.Commands.Pauses[name]
	if named.isWholeTarget() && named.Commands.Pause.InForce(time.Now()) || !named.isWholeTarget() && hasOwn && own.InForce(time.Now()) {
		stamp := s.stamp(ctx)
		err := s.command(ctx, named.Ref, func(commands *record.Commands) {
			if commands.Resumed = stamp; named.isWholeTarget() {
				commands.Pause = nil
			} else {
				delete(commands.Pauses, name)
			}
		})
		if err != nil {
			return err
		}
		if lines = append(lines, fmt.Sprintf("Ended the pause on %s.", named.named)); len(stopped) > 0 {
			lines = append(lines, fmt.Sprintf("%s failed or rolled back. Resume once more to try again.", countOf(len(stopped), "Application")))
		}
	} else {
		if err := s.request(ctx, named.Ref, record.Resume, stopped); err != nil {
			return err
		}
		for _, member := range stopped {
			lines = append(lines, fmt.Sprintf("Resumed %s.", member.Name.Name))
		}
		if len(stopped) == 0 {
			lines = append(lines, fmt.Sprintf("%s has no pause of its own, no failure and no rollback.", named.named))
		}
	}
	return s.confirm(command, append(lines, otherPauses(named)...)...)
}

// isStopped takes an unhealthy deployment and contested drift from the mirror, which at worst makes a request that does nothing.
func isStopped(member decide.Member) bool {
	report, _ := policy.ParseStatus(member.StatusText)
	r := member.Record
	return r.Attempt.HasFailed() || len(r.Rejected.IDs) > 0 || r.Rollback != nil || report.State == policy.Failed || len(report.Drift) > 0 && len(r.Drift.Repairs) > 0
}

// otherPauses names the pauses above and below what was resumed.
func otherPauses(named scope) []string {
	var lines []string
	if named.PauseAll.InForce(time.Now()) {
		lines = append(lines, "Everything is still paused: run 'argosync resume --all'.")
	}
	if !named.isWholeTarget() && named.Commands.Pause.InForce(time.Now()) {
		lines = append(lines, fmt.Sprintf("Its set is still paused: run 'argosync resume %s'.", named.Ref.Name))
	}
	for _, member := range named.Members {
		if pause, found := named.Commands.Pauses[member.Name.Name]; found && named.isWholeTarget() && pause.InForce(time.Now()) {
			lines = append(lines, fmt.Sprintf("%s has a pause of its own: run 'argosync resume %s'.", member.Name.Name, member.Name))
		}
	}
	return lines
}

func (s *session) request(ctx context.Context, target observed.Ref, verb record.Verb, members []decide.Member) error {
	if len(members) == 0 {
		return nil
	}
	stamp := s.stamp(ctx)
	return s.command(ctx, target, func(commands *record.Commands) {
		for _, member := range members {
			commands.Requests[member.Name.Name] = record.Request{Stamp: stamp, ID: rand.Text(), Verb: verb, Attempt: member.Record.Attempt.Key}
		}
	})
}
