package outcome

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Lack is what keeps an Application from being ready for those that wait for it.
type Lack struct {
	Of    *evidence.Facts
	Needs status.Need
	// Text follows the Application's name, as in "is syncing".
	Text string
	Next status.NextStep
}

// Blocks completes the answer of one that waits.
func (l *Lack) Blocks(wait *explain.Why) *explain.Why {
	return wait.Behind(l.Of.Name, l.Needs).WithNext(l.Next)
}

// WhyNotReady returns nil for an Application that is deployed, Healthy and idle, with none of the changes pending that count.
func (v *View) WhyNotReady(counts func(*pending.Item) bool) *Lack {
	f, syncs := v.Evidence(), v.Syncs
	lacks := func(needs status.Need, text string) *Lack { return &Lack{Of: f, Needs: needs, Text: text} }
	switch {
	case f.Unreadable:
		return lacks(status.NeedsSync, "cannot be judged")
	case f.IsSyncing() && f.Operation.Unconfirmed != "":
		return &Lack{f, status.NeedsSync, "waits for a confirmation to prune " + f.Operation.Unconfirmed, status.NextStep{Command: observed.ConfirmCommand(f.Name)}}
	case f.IsSyncing() && v.Timing.Suspended:
		return &Lack{f, status.NeedsResuming, fmt.Sprintf("waits for %s, which is Suspended", v.Timing.Awaited.Object), status.NextStep{Advice: observed.HowToEndSuspension}}
	case f.IsSyncing():
		return lacks(status.NeedsSync, "is syncing")
	case v.Results.Rollback != nil:
		return lacks(status.NeedsSync, "has yet to roll back")
	case f.Error != "":
		return lacks(status.NeedsStatus, "cannot be compared: "+f.Error)
	case v.Results.Unreachable != "":
		return &Lack{f, status.NeedsStatus, "cannot be seen: " + v.DescribeSilence(), status.NextStep{Advice: HowToReach}}
	case len(syncs.ToPrune) > 0:
		return lacks(status.NeedsSync, "has objects to prune")
	case !f.Compared || !f.Fresh || v.MayHideChange:
		return lacks(status.NeedsStatus, "has no current status")
	case syncs.New:
		return lacks(status.NeedsSync, "is not deployed")
	case v.Plan.Has(counts):
		lack := lacks(status.NeedsSync, "has not deployed "+v.Plan.Where(counts).Summary())
		if v.awaitsRelease(counts) {
			lack.Needs, lack.Next = status.NeedsPerson, status.Run("argosync release %s", f.Name)
		}
		return lack
	case syncs.LacksBaseline():
		return lacks(status.NeedsSync, "has no known deployment")
	case syncs.Attempt.Unfinished() && syncs.Attempt.Purpose != "":
		return lacks(status.NeedsSync, "has a sync that did not finish")
	case f.Health == rule.Suspended:
		return &Lack{f, status.NeedsResuming, f.Ailment(), status.NextStep{Advice: observed.HowToEndSuspension}}
	case f.Health != rule.Healthy:
		return lacks(status.NeedsHealth, f.Ailment())
	}
	return nil
}

// awaitsRelease is true if all that counts is held in a class, as under a void release, while the Application's own status tells of a verdict on another change.
func (v *View) awaitsRelease(counts func(*pending.Item) bool) bool {
	needsMore := func(c *pending.Item) bool {
		return counts(c) && (c.Disposition() != pending.Held || len(c.Classes) == 0 || len(c.Stops()) > 0)
	}
	isStopped := func(c *pending.Item) bool { return len(c.Stops()) > 0 || c.IsRolledBack() }
	return v.Mode.AgentSyncs() && !v.Plan.Has(needsMore) && v.Plan.Has(isStopped)
}

// TakesSlot is true from just before a sync until the Application is Healthy again. max_update limits how many do.
func (v *View) TakesSlot() bool {
	if intent := v.Syncs.Intent; intent != nil && !intent.Purpose.IsRepairOrPrune() {
		return true
	}
	return v.IsSyncing() && v.Operation.Full() || len(v.Syncs.ToPrune) > 0 || v.IsOutOfService()
}

// IsOutOfService is true from the start of a sync of the agent's until the Application is Healthy again,
// and once more whenever it stops being so before its rollout has ended.
func (v *View) IsOutOfService() bool {
	attempt, unhealthy := &v.Syncs.Attempt, v.Results.Unhealthy
	hasRelapsed := unhealthy != nil && len(unhealthy.Changes.Classes(v.Policy)) > 0
	return attempt.Purpose != "" && (attempt.Outcome != record.Closed || hasRelapsed)
}
