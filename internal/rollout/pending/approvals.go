package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// ListApprovals records the exact changes that a person can approve. A pending approval keeps its ID only while it
// stays the same, so a change that goes away and comes back needs a new approval.
func ListApprovals(state State, plan *Plan, f *evidence.Facts) State {
	if !f.Compared || plan.Judging != nil {
		return state
	}
	automatic, standing := plan.Automatic(), state.PendingApprovals
	state.PendingApprovals = nil
	for _, class := range automatic.Classes() {
		if f.WaveOf(class).Approval {
			claimed := automatic.Where(func(c *Item) bool { return c.IsOf(class) })
			state.PendingApprovals = append(state.PendingApprovals, approvalOf(class, claimed, standing, f))
		}
	}
	return state
}

func approvalOf(class *rule.RolloutClass, changes Items, standing []record.PendingApproval, f *evidence.Facts) record.PendingApproval {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.consentIDs()...)
	}
	approval := record.PendingApproval{Class: class.Name, Wave: f.WaveName, Change: document.Digest(ids), Keys: changes.Keys(), Summary: changes.Summary()}
	for _, earlier := range standing {
		if earlier.Class == approval.Class && earlier.Wave == approval.Wave && earlier.Change == digestAs(earlier, approval, changes, f) {
			approval.ID = earlier.ID
			return approval
		}
	}
	approval.ID = document.Digest(f.UID, f.ResourceVersion, approval.Class, approval.Wave, approval.Change)
	return approval
}

// digestAs returns the Change that an approval has in the form of an earlier one.
func digestAs(earlier, approval record.PendingApproval, changes Items, f *evidence.Facts) string {
	if !earlier.SourcesOnly {
		return approval.Change
	}
	ofSources := f.Desired.SourceIDs()
	return document.Digest(list.Where(changes.IDs(), func(id string) bool { return slices.Contains(ofSources, id) }))
}

// RuleFor returns the rule that approves a change in the Application's wave, or nil. It may list the change's commit or the
// first with its content. A first deployment of some inputs needs a rule for one of its revisions, and for each
// that would need an approval as a change, unless the wave runs those already.
func RuleFor(c *Item, plan *Plan, rules rule.Approvals, f *evidence.Facts) *rule.Approval {
	if c.Key() != change.CreateKey {
		first := c.Brings()
		first.Revision = c.RolloutKey().Revision
		return cmp.Or(rules.Of(f.WaveName, c.Brings()), rules.Of(f.WaveName, first))
	}
	var found *rule.Approval
	inputs := plan.InputsWith(plan.items)
	for i, artifact := range inputs.Artifacts() {
		approval := rules.Of(f.WaveName, artifact)
		needsOne := slices.ContainsFunc(inputs.Sources[i].Kinds(), func(kind rule.Change) bool {
			return policy.NeedOf(f.Policy.ClassFor(kind), f.Wave()) == policy.NeedsApproval
		})
		if approval == nil && needsOne && !plan.start.IsOfWave {
			return nil
		}
		found = cmp.Or(found, approval)
	}
	return found
}
