package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Change is what a command does to one Application.
type Change struct {
	Application string
	// Summary reads like "chart 1.1.0 -> 1.2.0".
	Summary string
}

// entryFor describes a command about exact changes, for the journal.
func entryFor(verb record.Verb, stamp record.Stamp, changes []Change) record.Command {
	var names, summaries []string
	for _, c := range changes {
		names, summaries = append(names, c.Application), append(summaries, c.Summary)
	}
	slices.Sort(names)
	slices.Sort(summaries)
	return record.Command{Stamp: stamp, Verb: verb, Applications: slices.Compact(names), Summary: problem.Enumerate(slices.Compact(summaries))}
}

// Approve lets a wave deploy the exact changes that now wait for it, or only those with the expected summary if that is not empty.
// It reads them from the agent's records, since the status annotation could be forged.
func (s *Session) Approve(ctx context.Context, scope Scope, wave, expected, reason string) ([]Change, error) {
	approved, ids, err := planApproval(scope, wave, expected)
	if err != nil {
		return nil, err
	}
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return nil, err
	}
	stillPending := pendingApprovalIDs(scope.Members)
	entry := entryFor(record.Approve, stamp, approved)
	entry.Wave = wave
	return approved, s.command(ctx, scope.Ref, entry, func(commands *record.Commands) {
		earlier := slices.DeleteFunc(commands.Approvals[wave].IDs, func(id string) bool { return !stillPending[id] || slices.Contains(ids, id) })
		commands.Approvals[wave] = record.Approval{Stamp: stamp, IDs: append(earlier, ids...)}
	})
}

func planApproval(scope Scope, wave, expected string) (approved []Change, ids []string, _ error) {
	if err := checkApprovable(scope, wave); err != nil {
		return nil, nil, err
	}
	var others []string
	for _, member := range scope.members() {
		for _, pending := range member.Record.PendingApprovals {
			switch {
			case pending.Wave != wave:
			case expected != "" && pending.Summary != expected:
				others = append(others, pending.Summary)
			default:
				ids, approved = append(ids, pending.ID), append(approved, Change{member.Name.Name, pending.Summary})
			}
		}
	}
	switch {
	case len(ids) == 0 && len(others) > 0:
		return nil, nil, fmt.Errorf("wave %s waits with %s, and not with %q: nothing was approved", wave, problem.Enumerate(slices.Compact(others)), expected)
	case len(ids) == 0:
		return nil, nil, fmt.Errorf("no change waits for approval in wave %s of %s: run 'argosync status %s' to see what does", wave, scope.Ref, scope.Ref.Name)
	}
	return approved, ids, nil
}

func pendingApprovalIDs(members []decide.Member) map[string]bool {
	ids := map[string]bool{}
	for _, member := range members {
		for _, pending := range member.Record.PendingApprovals {
			ids[pending.ID] = true
		}
	}
	return ids
}

func checkApprovable(scope Scope, wave string) error {
	if err := scope.checkReadable(); err != nil {
		return err
	}
	var gated []string
	for _, class := range scope.Policy.Classes {
		for _, w := range class.Waves {
			if w.Approval && !slices.Contains(gated, w.Name) {
				gated = append(gated, w.Name)
			}
		}
	}
	switch {
	case len(gated) == 0:
		return fmt.Errorf("no wave of %s has approval = true. To ship a held change, run 'argosync release'", scope.Ref)
	case !slices.Contains(gated, wave):
		return fmt.Errorf("%s has no wave %q that takes an approval. %s", scope.Ref, wave, problem.Suggest(wave, gated))
	}
	return nil
}
