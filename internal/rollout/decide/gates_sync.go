package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// repeatGate is closed to the very sync that has just failed.
// If other gates hold the fix, the changes that remain can equal the failed sync.
func repeatGate(_ *survey, next *candidate) *explain.Why {
	if attempt := &next.record.Attempt; attempt.HasFailed() && attempt.Inputs.Repeats(next.inputs) {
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
			return r.Unmet.Blocks(explain.Because(status.RequirementNotMet, "requires %s, which %s", next.NameOf(r.Unmet.Of), r.Unmet.Text))
		}
	}
	return nil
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
