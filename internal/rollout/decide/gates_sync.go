package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// repeatGate is closed to the very sync that has just failed, or has failed before that.
// If other gates hold the fix, the changes that remain can equal a failed sync.
func repeatGate(_ *survey, next *candidate) *explain.Why {
	attempt := &next.record.Attempt
	if !attempt.HasFailed() {
		return nil
	}
	inputs := next.inputs
	for _, c := range next.changes.Where((*pending.Item).IsCommit) { // One that deploys the same as the commit that failed is no fix.
		if slices.ContainsFunc(attempt.Changes, func(failed record.Change) bool { return failed.Key == c.RolloutKey() }) && len(inputs.Sources) == len(attempt.Inputs.Sources) {
			inputs = inputs.At(c.Change, attempt.Inputs.Sources[c.Moves()[0].Position].Revision)
		}
	}
	digest := inputs.Digest()
	hasFailed := func(v *ledger.Verdict) bool {
		return v.CauseOf(next.Name.Name) != nil && slices.Contains(v.FailedSyncs, digest)
	}
	if attempt.Inputs.Repeats(next.inputs) || attempt.Inputs.Equal(inputs) || slices.ContainsFunc(next.Stops, hasFailed) {
		return next.Failure
	}
	return nil
}

// requirementGate is closed until every Application that this one requires is deployed and Healthy.
func requirementGate(s *survey, next *candidate) *explain.Why {
	for _, r := range s.requirements.Of(&next.Member) {
		switch {
		case r.TooMany:
			return explain.Because(status.RequirementNotMet, "has over %d requirements, or those of its set match over %d times", observed.MaxRequirements, waves.MaxMatches).
				Advising("require a set or a selector in place of many names")
		case len(r.Members) == 0:
			return explain.Because(status.RequirementNotMet, "requires %s, and no Application matches", r.Description).
				Behind(observed.Name{}, status.NeedsSync).Advising("create it, or correct the requirement")
		case r.Unmet != nil:
			wait := r.Unmet.Blocks(explain.Because(status.RequirementNotMet, "requires %s, which %s", next.NameOf(r.Unmet.Of), r.Unmet.Text))
			if mayHoldUp(next.app, r.Unmet) {
				return wait.WithNext(status.Run("argosync skip %s", next.Name).After("if that waits for this one,"))
			}
			return wait
		}
	}
	return nil
}

// mayHoldUp reports whether an Application that has failed may keep its own requirement from syncing, by its halt or by
// its max_update slot. Neither rule gives way, so only a person can end that.
func mayHoldUp(a *app, required *outcome.Lack) bool {
	isPeer := !required.Of.Required && required.Of.Group == a.Group && slices.Equal(required.Of.Waves, a.Waves)
	isInTheWay := !a.IsLeftBehind() && (a.IsOutOfService() || len(a.BlamedClasses()) > 0)
	return isPeer && isInTheWay && required.Needs == status.NeedsSync && !required.Of.IsSyncing()
}

// guardGate is closed to a sync that a change guard objects to, or cannot judge.
func guardGate(_ *survey, next *candidate) *explain.Why { return next.guards.wait }

// windowGate is closed by a sync window of the Application's project.
func windowGate(s *survey, next *candidate) *explain.Why {
	return closedWindow(s.windows, &next.facts, automaticSync)
}

// maxUpdateGate is closed while as many Applications of the wave are updating as max_update allows.
func maxUpdateGate(s *survey, next *candidate) *explain.Why {
	if next.IsOutOfService() { // Its fix must not wait for others that are too.
		return nil
	}
	for _, class := range list.Where(next.changes.Classes(), (*rule.RolloutClass).HasWaves) {
		w := s.RolloutOf(&next.Member, class).Waves[next.Wave()]
		others, limit := w.Updating, next.WaveOf(class).MaxUpdate.Of(len(w.Members)+len(w.Behind))
		if next.TakesSlot() && !next.IsLeftBehindBy(class) {
			others--
		}
		if others < limit {
			continue
		}
		wait := explain.Because(status.MaxUpdateReached, "wave %s updates %d at a time", next.WaveName, limit)
		if other := w.FirstUpdating; other != nil && other != &next.Member {
			return explain.Because(wait.Reason, "%s, and %s has not finished", wait.Message, other.ShortName()).Behind(other.Name, status.NeedsSync)
		}
		return wait
	}
	return nil
}

// generatedGate is closed until the set is known to have generated the Application since its last change.
// The commit that brings the change may be the one that removes it.
func generatedGate(s *survey, next *candidate) *explain.Why {
	if s.census == nil {
		return nil
	}
	if isKnown, need := s.census.AwaitGenerated(&next.facts); !isKnown {
		return explain.Because(status.Refreshing, "waiting for Argo CD to confirm that the set still generates it").Needing(need)
	}
	return nil
}
