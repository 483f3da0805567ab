package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Impact is what a command does to one Application.
type Impact struct {
	Application string
	// Summary reads like "chart 1.1.0 -> 1.2.0".
	Summary string
}

// entryFor describes a command about exact changes, for the journal.
func entryFor(verb record.Verb, stamp record.Stamp, changes []Impact) record.Command {
	var names, summaries []string
	for _, c := range changes {
		names, summaries = append(names, c.Application), append(summaries, c.Summary)
	}
	slices.Sort(names)
	slices.Sort(summaries)
	return record.Command{Stamp: stamp, Verb: verb, Applications: slices.Compact(names), Summary: problem.Enumerate(slices.Compact(summaries))}
}

// Awaiting is all that one class has pending in one wave of one group.
type Awaiting struct {
	// ID names exactly these changes to Approve.
	ID           string
	Group, Class string
	Changes      []Impact

	// approvals has one for each of Changes.
	approvals []record.PendingApproval
}

// AwaitingApproval lists what a wave waits with. It reads the agent's records, since the status annotation could be forged.
func AwaitingApproval(scope Scope, wave string) ([]Awaiting, error) {
	if err := checkApprovable(scope, wave); err != nil {
		return nil, err
	}
	var all []Awaiting
	positions := map[[2]string]int{}
	for _, member := range scope.members() {
		group, _ := scope.Policy.GroupOf(member.Labels)
		for _, pending := range approvalsOf(member) {
			if pending.Wave != wave || scope.keepsObjectsOf(member) {
				continue
			}
			place := [2]string{group, pending.Class}
			if _, isListed := positions[place]; !isListed {
				positions[place], all = len(all), append(all, Awaiting{Group: group, Class: pending.Class})
			}
			into := &all[positions[place]]
			into.Changes, into.approvals = append(into.Changes, Impact{member.Name.Name, summaryFor(member, pending)}), append(into.approvals, pending)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no change waits for approval in wave %s of %s: run 'argosync status %s' to see what does", wave, scope.Ref, scope.Ref.Name)
	}
	for i := range all {
		all[i].ID = record.ChangeID(all[i].approvals)
	}
	return all, nil
}

// approvalsOf lists what a person can approve of an Application. For one that is leaving, that is only its removal.
func approvalsOf(m decide.Member) []record.PendingApproval {
	switch removal := removalOf(m); {
	case removal == nil:
		return m.Record.PendingApprovals
	case removal.Approval == nil:
		return nil
	default:
		return []record.PendingApproval{*removal.Approval}
	}
}

func summaryFor(m decide.Member, pending record.PendingApproval) string {
	if removal := removalOf(m); removal != nil {
		return describeRemoval(removal.Effect)
	}
	return pending.Summary
}

// Approve lets a wave deploy the exact changes that now wait for it. If expected is not empty, it approves only those that it names:
// it is the ID of an Awaiting, or the summary of a chart version, a commit or a first deployment.
func (s *Session) Approve(ctx context.Context, scope Scope, wave, expected, reason string) ([]Impact, error) {
	plan, err := planApproval(scope, wave, expected)
	if err != nil {
		return nil, err
	}
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return nil, err
	}
	stillPending := pendingApprovalIDs(scope.Members)
	entry := entryFor(record.Approve, stamp, plan.changes)
	if entry.Wave = wave; len(plan.keys) <= maxJournalKeys {
		entry.Keys = plan.keys
	}
	return plan.changes, s.command(ctx, scope.Ref, entry, func(commands *record.Commands) {
		earlier := slices.DeleteFunc(commands.Approvals[wave].IDs, func(id string) bool { return !stillPending[id] || slices.Contains(plan.ids, id) })
		commands.Approvals[wave] = record.Approval{Stamp: stamp, IDs: append(earlier, plan.ids...)}
	})
}

// maxJournalKeys keeps an approval from filling the journal where each Application has a change of its own.
const maxJournalKeys = 20

// approvalPlan is what an approval covers.
type approvalPlan struct {
	changes []Impact
	ids     []string
	keys    []change.Key
	// listed has the changes. Several classes may claim one.
	listed map[Impact]bool
}

func (p *approvalPlan) add(impact Impact, pending record.PendingApproval) {
	if p.ids = append(p.ids, pending.ID); !p.listed[impact] {
		p.changes, p.listed[impact] = append(p.changes, impact), true
	}
	for _, key := range pending.Keys {
		if !slices.Contains(p.keys, key) {
			p.keys = append(p.keys, key)
		}
	}
}

func planApproval(scope Scope, wave, expected string) (approvalPlan, error) {
	plan := approvalPlan{listed: map[Impact]bool{}}
	all, err := AwaitingApproval(scope, wave)
	if err != nil {
		return plan, err
	}
	var others []string
	for _, awaiting := range all {
		for i, pending := range awaiting.approvals {
			if expected == "" || expected == awaiting.ID || expected == pending.Summary && canBeNamedBySummary(pending) {
				plan.add(awaiting.Changes[i], pending)
			} else if !slices.Contains(others, pending.Summary) {
				others = append(others, pending.Summary)
			}
		}
	}
	advice := fmt.Sprintf("To see the ID that --change takes, run: argosync approve %s --wave %s --dry-run", scope.Named.Name, wave)
	switch {
	case len(plan.ids) > 0:
		return plan, nil
	case slices.Contains(others, expected):
		return plan, fmt.Errorf("a newer edit could also read %q: nothing was approved. %s", expected, advice)
	}
	return plan, fmt.Errorf("wave %s waits with %s, and not with %q: nothing was approved. %s", wave, problem.Enumerate(others), expected, advice)
}

// canBeNamedBySummary is also true of a first deployment, which "create" names whatever it deploys.
func canBeNamedBySummary(pending record.PendingApproval) bool {
	return pending.HasExactSummary() || slices.Equal(pending.Keys, []change.Key{change.CreateKey})
}

func pendingApprovalIDs(members []decide.Member) map[string]bool {
	ids := map[string]bool{}
	for _, member := range members {
		for _, pending := range slices.Concat(member.Record.PendingApprovals, approvalsOf(member)) { // One that is leaving may come back.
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
