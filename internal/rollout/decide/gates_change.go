package decide

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// haltGate stops a class once it has failed or been rolled back, in the same wave or an earlier one.
// It also waits for an Application that is Degraded, and has not failed yet.
func haltGate(s *survey, c claimed) *explain.Why {
	if !c.class.HasWaves() || c.change.IsProven() || c.isRetriedAlone() {
		return nil
	}
	for i, w := range s.RolloutOf(&c.Member, c.class).Waves[:c.Wave()+1] {
		halt := haltOf(w, c, i == c.Wave())
		if halt != nil && c.IsRolledBack() { // It is not waiting for another, and its status has to say what ends the halt.
			return explainRolledBack(c.app)
		} else if halt != nil {
			return halt
		}
	}
	return nil
}

// haltOf returns what one wave has against a change. An Application that has failed with the class itself may try
// something newer, unless that too has failed on another.
func haltOf(w *waves.Wave, c claimed, isOwnWave bool) *explain.Why {
	if w.Halt == nil && len(w.FailedWith) == 0 {
		return nil
	}
	failed := w.FailedWith[c.change.Artifact()]
	switch {
	case !isOwnWave || !slices.Contains(c.BlamedClasses(), c.class):
		return cmp.Or(w.Halt, failed)
	case c.IsUntried(c.change):
		return failed
	}
	return nil
}

// revisionGate is closed while the revision that an Application's record has for its wave may not be the wave's own,
// and while an earlier wave that still runs it has stopped being Healthy.
func revisionGate(_ *survey, c claimed) *explain.Why {
	if !c.change.IsOfWave() {
		return nil
	}
	return c.WhyRevisionWaits()
}

// earlierWaveGate is closed until every Application of the earlier waves has deployed the class's changes, and is Healthy.
func earlierWaveGate(s *survey, c claimed) *explain.Why {
	if !c.class.HasWaves() || c.Wave() == 0 || c.change.IsProven() {
		return nil
	}
	if misplaced := s.Misplaced; misplaced != nil {
		place := "exactly one wave"
		if len(misplaced.Waves) == 1 {
			place = "a group"
		}
		return explain.Because(status.EarlierWave, "%s is not in %s", misplaced.ShortName(), place).
			Behind(misplaced.Name, status.NeedsSync).Advising("correct its labels, or the selectors")
	}
	for i, w := range c.wavesBefore(s) {
		if lagging := w.LaggingFor(c.change); lagging != nil {
			return lagging.Blocks(explain.Because(status.EarlierWave, "waits for wave %s: %s %s", c.class.Waves[i].Name, c.NameOf(lagging.Of), lagging.Text))
		}
	}
	return nil
}

// soakGate is closed until each earlier wave has been Healthy for as long as its soak says.
// A first deployment brings what other classes have deployed there, so it waits for their soaks too.
func soakGate(s *survey, c claimed) *explain.Why {
	for _, w := range c.wavesBefore(s) {
		if wait := w.AwaitSoak(); wait != nil {
			return wait
		}
	}
	if c.change.Key() == change.CreateKey {
		return s.AwaitSoaksOfUpgrades(&c.Member, c.change)
	}
	return nil
}

// checkGate is closed until every Application of the earlier waves has passed its wave's checks.
func checkGate(s *survey, c claimed) *explain.Why {
	for _, w := range c.wavesBefore(s) {
		if w.Unchecked != nil {
			return w.Unchecked
		}
	}
	return nil
}

// freezeGate is closed during a freeze of the wave, unless a person has released the change through it.
func freezeGate(_ *survey, c claimed) *explain.Why {
	if c.change.IsReleased() && c.record.Release.ThroughFreeze {
		return nil
	}
	return waves.AwaitFreeze(&c.facts)
}

// approvalGate is closed in a wave that needs a person: one with approval, or with max_update 0.
// A command approves all that a class has pending, and a rule approves one revision of one chart or repository.
func approvalGate(s *survey, c claimed) *explain.Why {
	need := policy.NeedOf(c.class, c.Wave())
	if need == policy.NeedsSync {
		return explain.Because(status.WaveClosed, "wave %s has max_update 0; sync the Application in Argo CD, or raise the limit", c.WaveName)
	}
	isApproved := func(asked record.PendingApproval) bool { return asked.Class == c.class.Name && s.approved[asked.ID] }
	if need != policy.NeedsApproval || slices.ContainsFunc(c.record.PendingApprovals, isApproved) {
		return nil
	}
	brought, rules := c.change.Brings(), c.target.approvals
	if pending.RuleFor(c.change, &c.plan, rules, &c.facts) != nil {
		return nil
	}
	approve := status.Run("argosync approve %s --wave %s", c.target.Ref.Name, c.WaveName)
	if unclear := rules.Listing(c.WaveName, brought); unclear != nil {
		return explain.Because(status.AwaitingApproval, "rule %s may mean another chart or repository of the wave", unclear.Name).WithNext(approve.After("set its source, or"))
	}
	return &explain.Why{Reason: status.AwaitingApproval, Next: approve}
}
