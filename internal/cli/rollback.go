package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func newRollbackCommand() *cobra.Command {
	var cluster clusterFlags
	command := &cobra.Command{
		Use:   "rollback (APP | SET)",
		Short: "Deploy what ran before the last change, and hold that change",
		Long: `Records the last change as rejected, and then syncs what was deployed before it, whatever the waves are doing.
The change stays held, and halts its rollout, until a newer one replaces it or someone resumes.
For a set, it rolls back each Application that has taken the set's most recent change.`,
		Example: `  argosync rollback web-prod
  argosync rollback web`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := cluster.open(command.Context())
			if err != nil {
				return err
			}
			named, err := s.find(args[0])
			if err != nil {
				return err
			}
			return rollBack(command, s, named)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	return command
}

func rollBack(command *cobra.Command, s *session, named scope) error {
	if p := named.Policy; p == nil || !p.AgentStarts || p.Observe {
		return fmt.Errorf("the agent does not start the syncs of %s, so it cannot keep a change from coming back. Revert it in Git, or set enforcement = \"agent\"", named.Ref)
	}
	// A rollback is itself the most recent sync, so a second one finds nothing older to undo by mistake.
	members := named.members()
	var latest decide.Member
	for _, member := range members {
		if !startOf(member).Before(startOf(latest)) {
			latest = member
		}
	}
	rejected := lastChanges(latest)
	if len(rejected) == 0 {
		return fmt.Errorf("the agent knows no earlier deployment of %s. Revert the change in Git, or roll back from the history in Argo CD", named.named)
	}
	members = slices.DeleteFunc(slices.Clone(members), func(m decide.Member) bool {
		return !slices.EqualFunc(lastChanges(m), rejected, change.Change.Resembles)
	})

	var lines []string
	for _, member := range members {
		to, from := member.Record.RollbackTo()
		if to.Destination != member.Desired.Destination || to.Project != member.Desired.Project {
			return fmt.Errorf("%s was last deployed to another destination or project, which a sync cannot undo. Revert that in its spec", member.Name)
		}
		var summaries []string
		for _, c := range change.Diff(*from, *to, named.Policy.ImageKeys()) {
			summaries = append(summaries, c.Summary)
		}
		lines = append(lines, printable(fmt.Sprintf("Rolling back %s: %s", member.Name.Name, strings.Join(summaries, ", "))))
	}
	if err := s.request(command.Context(), named.Ref, record.RollBack, members); err != nil {
		return err
	}
	if err := s.awaitRollbacks(command.Context(), named.Ref, members); err != nil {
		return err
	}
	return s.confirm(command, lines...)
}

func startOf(member decide.Member) time.Time {
	if attempt := member.Record.Attempt; attempt.Outcome != record.Running || !attempt.StartedAt.IsZero() {
		return attempt.StartedAt
	}
	return time.Now() // Argo CD has yet to begin it.
}

// awaitRollbacks gives the agent a moment to take the requests up, since one lapses if another sync gets in first.
func (s *session) awaitRollbacks(ctx context.Context, target observed.Ref, asked []decide.Member) error {
	for patience := time.After(5 * time.Second); ; {
		target, _ := s.fleet.Target(target)
		taken := 0
		for _, member := range target.Members {
			i := slices.IndexFunc(asked, func(m decide.Member) bool { return m.Name == member.Name })
			if r := member.Record; i < 0 || r.Request == asked[i].Record.Request {
				continue
			} else if taken++; r.Rollback == nil && r.Attempt.Purpose != record.Rollback {
				return fmt.Errorf("%s was not rolled back, because a newer sync began first. Check 'argosync status', and run this again", member.Name)
			}
		}
		if taken == len(asked) {
			return nil
		}
		select {
		case <-s.changes:
		case <-patience:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func lastChanges(member decide.Member) []change.Change {
	to, from := member.Record.RollbackTo()
	if to == nil {
		return nil
	}
	return change.Diff(*to, *from, nil)
}
