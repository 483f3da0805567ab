package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func newApproveCommand() *cobra.Command {
	var cluster clusterFlags
	var wave, expected string
	command := &cobra.Command{
		Use:   "approve SET --wave WAVE",
		Short: "Let a wave deploy the changes that now wait for it",
		Long: `Approves the exact changes that the wave's Applications have pending. A newer change needs a new approval.
A wave can be approved ahead of its turn, and still waits for the earlier ones.`,
		Example: `  argosync approve web --wave prod
  argosync approve web --wave prod --change "chart 1.1.0 -> 1.2.0"`,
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
			return approve(command, s, named, wave, expected)
		},
	}
	cluster.addTo(command)
	cluster.addKindTo(command)
	command.Flags().StringVar(&wave, "wave", "", "the wave to approve")
	command.Flags().StringVar(&expected, "change", "", "approve only this change, as status prints it, in case a newer one has landed since")
	command.MarkFlagsOneRequired("wave")
	return command
}

func approve(command *cobra.Command, s *session, named scope, wave, expected string) error {
	if err := checkApprovable(named, wave); err != nil {
		return err
	}
	// Offers come from the agent's records. The status annotation could be forged.
	standing := map[string]bool{}
	var accepted, lines, others []string
	for _, member := range named.Members {
		for _, approval := range member.Record.PendingApprovals {
			standing[approval.ID] = true
			switch {
			case approval.Wave != wave || !named.isWholeTarget() && member.Name != named.named.Name:
			case expected != "" && approval.Summary != expected:
				others = append(others, approval.Summary)
			default:
				accepted, lines = append(accepted, approval.ID), append(lines, printable("  "+member.Name.Name+": "+approval.Summary))
			}
		}
	}
	if len(accepted) == 0 && len(others) > 0 {
		return fmt.Errorf("wave %s waits with %s, and not with %q: nothing was approved", wave, problem.Enumerate(slices.Compact(others)), expected)
	} else if len(accepted) == 0 {
		return fmt.Errorf("no change waits for approval in wave %s of %s: run 'argosync status %s' to see what does", wave, named.Ref, named.Ref.Name)
	}

	stamp := s.stamp(command.Context())
	err := s.command(command.Context(), named.Ref, func(commands *record.Commands) {
		earlier := slices.DeleteFunc(commands.Approvals[wave].IDs, func(id string) bool { return !standing[id] || slices.Contains(accepted, id) })
		commands.Approvals[wave] = record.Approval{Stamp: stamp, IDs: append(earlier, accepted...)}
	})
	if err != nil {
		return err
	}
	return s.confirm(command, append([]string{fmt.Sprintf("Approved wave %s of %s:", wave, named.Ref.Name.Name)}, lines...)...)
}

func checkApprovable(named scope, wave string) error {
	if named.PolicyError != nil {
		return fmt.Errorf("%s: %w. Upgrade argosync", named.Ref, named.PolicyError)
	}
	var gated []string
	for _, class := range named.Policy.Classes {
		for _, w := range class.Waves {
			if w.Approval && !slices.Contains(gated, w.Name) {
				gated = append(gated, w.Name)
			}
		}
	}
	switch {
	case len(gated) == 0:
		return fmt.Errorf("no wave of %s has approval = true. A held change is released by syncing its Application in Argo CD", named.Ref)
	case !slices.Contains(gated, wave):
		return fmt.Errorf("%s has no wave %q that takes an approval. %s", named.Ref, wave, problem.Suggest(wave, gated))
	}
	return nil
}
