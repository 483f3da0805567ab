package starting

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// formerOf returns what the Application's wave ran of a source before all had left it, or nil.
// One that follows another branch is no successor of theirs.
func (f *Finder) formerOf(m *waves.Member, source change.Source) *ledger.Position {
	if of := f.runsOf(m.Group, m.Wave()).sources[source.Name()]; of != nil && len(of.runs) > 0 {
		return nil
	}
	former := m.Ledger.PositionOf(m.Group, m.WaveName, source.Name())
	if former == nil || former.IsOutdated(m.Now) || !source.IsChart() && former.Follows != source.TargetRevision {
		return nil
	}
	return former
}

// succeed gives a source what its wave last ran. Inline settings that differ may just be the cluster's own,
// but only Applications in other waves can show that they have no edit.
func succeed(m *waves.Member, former *ledger.Position, hasOthers bool, source *change.Source, point *Point) *explain.Why {
	if ledger.Checksum(source.Inline) != former.Inline {
		class := m.Policy.ClassFor(rule.ChangeValues)
		if former.HoldsInline || !hasOthers && (class == nil || !class.IsAutomatic()) {
			return cannotSucceed(m, cmp.Or(former.LacksInline, "its inline values"), "no pin is known to leave that out")
		}
		point.IsProven = point.IsProven && hasOthers && former.LacksInline == ""
	}
	switch {
	case former.Revision == "" && former.Lacks != "":
		return cannotSucceed(m, former.Lacks, "they ran a split of a commit, which fits no other source")
	case former.Revision == "":
		point.IsProven, point.IsOfWave = false, false
	case former.Revision != source.Revision:
		lacks := cmp.Or(former.Lacks, change.Short(source.Revision))
		point.leavesOut(func(obstacle string) *explain.Why { return cannotSucceed(m, lacks, obstacle) })
		source.Revision, source.TargetRevision = former.Revision, former.TargetRevision
	}
	return nil
}

// cannotSucceed explains that no pin leaves out something which a wave did not run when its last Application left.
func cannotSucceed(m *waves.Member, change, obstacle string) *explain.Why {
	return explain.Because(status.NoStartingPoint, "it cannot start without %s, which the Applications that it replaces had not deployed, because %s", change, obstacle).
		Behind(observed.Name{}, status.NeedsPerson).WithNext(status.Run("argosync release %s", m.Name).After("to start it with that,"))
}
