package starting

import (
	"cmp"
	"slices"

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
		if needsRelease := former.HoldsInline || !hasOthers && (class == nil || !class.IsAutomatic()); needsRelease && !former.HasInlineOf(*source) {
			return explainUnreleased(m, former)
		}
		point.IsProven = point.IsProven && hasOthers && former.LacksInline == ""
	}
	ran := *source
	ran.Revision, ran.Inline = former.Revision, ""
	lacks := cmp.Or(former.Lacks, change.Short(source.Revision))
	// Where some are still there, they take the fix, and this one follows them.
	isStopped := former.Revision != "" && former.Revision != source.Revision && !former.LeftAt.IsZero() && m.Past().IsStopped(change.Inputs{Sources: []change.Source{ran}})
	switch {
	case slices.Contains(former.Releases, former.RevisionRelease(*source)), former.Revision == "" && former.Lacks == "", isStopped && comesWithCreation(m, *source):
		point.IsProven, point.IsOfWave = false, false
	case former.Revision == "":
		return cannotSucceed(m, former.Lacks, "they ran a split of a commit, which fits no other source")
	case isStopped:
		return cannotSucceed(m, lacks, "what they ran has failed or was rolled back")
	case former.Revision != source.Revision:
		point.leavesOut(func(obstacle string) *explain.Why { return cannotSucceed(m, lacks, obstacle) })
		source.Revision, source.TargetRevision = former.Revision, former.TargetRevision
	}
	return nil
}

// comesWithCreation reports whether any revision of a source may come with a first deployment that waits for the earlier waves.
func comesWithCreation(m *waves.Member, source change.Source) bool {
	asksMore := func(kinds ...rule.Change) bool {
		return m.Policy.AsksMoreThanCreation(m.Policy.ClassFor(kinds...), m.Wave())
	}
	if source.IsChart() {
		return !asksMore(rule.ChangeChartVersion)
	}
	return !m.Policy.Inspects() && !asksMore(rule.ChangeValues) && !asksMore(rule.ChangeManifests)
}

// explainUnreleased is for inline settings that the wave did not run. Those of an earlier wave may have taken the place of released ones.
func explainUnreleased(m *waves.Member, former *ledger.Position) *explain.Why {
	lacks := "its inline values"
	if former.LacksInline != "" {
		lacks = former.LacksInline + " and any later edit of " + lacks
	}
	if slices.ContainsFunc(m.Desired.Sources, func(s change.Source) bool {
		return s.Name() == former.Origin && slices.Contains(former.Releases, former.InlineRelease(s))
	}) {
		return explain.Because(status.EarlierWave, "waits for the earlier waves to deploy its inline values").Behind(observed.Name{}, status.NeedsPerson).
			WithNext(status.Run("argosync status %s", m.Target.Ref.Name).After("to see what those wait for,"))
	}
	return cannotSucceed(m, lacks, "no pin is known to leave that out")
}

// cannotSucceed explains that no pin leaves out something which a wave did not run when its last Application left.
func cannotSucceed(m *waves.Member, change, obstacle string) *explain.Why {
	return explain.Because(status.NoStartingPoint, "it cannot start without %s, which the Applications before it had not deployed, because %s", change, obstacle).
		Behind(observed.Name{}, status.NeedsPerson).WithNext(status.Run("argosync release %s", m.Name).After("to start it with that,"))
}
