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
	if of := f.runsOf(m.Group, m.Wave()).sources[source.Name()]; of != nil && len(of.revisions) > 0 {
		return nil
	}
	former := m.Ledger.PositionOf(m.Group, m.WaveName, source.Name())
	if former == nil || former.IsOutdated(m.Now) || !source.IsChart() && former.Follows != source.TargetRevision {
		return nil
	}
	return former
}

// succession is one source of a new Application, beside what its wave last ran of that.
type succession struct {
	of      *waves.Member
	former  *ledger.Position
	desired change.Source
	// hasOthers is true once another wave is found to have the source, and areSettingsProven if that has passed its inline settings.
	hasOthers, areSettingsProven bool
	// isEditAwaited is true if an earlier wave has yet to deploy the desired inline settings.
	isEditAwaited bool
}

// isFollowed reports whether the Application starts on what its wave ran, and not on what another wave runs.
func (s *succession) isFollowed() bool {
	return s.former != nil && (s.former.IsBehind() || s.former.AllLeft || s.former.Revision == s.desired.Revision || s.hasStopped())
}

// hasStopped reports whether the revision that the wave ran has failed or was rejected.
func (s *succession) hasStopped() bool {
	ran := s.desired
	ran.Revision, ran.Inline = s.former.Revision, ""
	return ran.Revision != "" && s.of.Past().IsStopped(change.Inputs{Sources: []change.Source{ran}})
}

// pinSettings is for a source that has the inline settings of another wave, if any. Those that differ from the wave's own
// may just be the cluster's, but only Applications in other waves can show that they have no edit.
func (s *succession) pinSettings(source *change.Source, point *Point) *explain.Why {
	former, hasOthers := s.former, s.hasOthers && !s.former.AllLeft
	// Another wave may still run an edit that is withdrawn, and a later one may lack one that is released.
	if ledger.Checksum(s.desired.Inline) == former.Inline || former.HasInlineOf(s.desired) && !s.isEditAwaited {
		source.Inline = s.desired.Inline
	}
	if ledger.Checksum(source.Inline) == former.Inline {
		return nil
	}
	if needsRelease := former.HoldsInline || !hasOthers && s.of.Policy.Holds(rule.ChangeValues); needsRelease && !former.HasInlineOf(*source) {
		return s.explainUnreleased()
	}
	point.IsProven = point.IsProven && hasOthers && s.areSettingsProven && former.LacksInline == ""
	return nil
}

// pinRevision gives a source the revision that its wave last ran.
func (s *succession) pinRevision(source *change.Source, point *Point) *explain.Why {
	m, former := s.of, s.former
	lacks := cmp.Or(former.Lacks, change.Short(source.Revision))
	// Where some are still there, they take the fix, and this one follows them.
	isStopped := former.Revision != source.Revision && !former.LeftAt.IsZero() && s.hasStopped()
	switch {
	case slices.Contains(former.Releases, former.RevisionRelease(*source)), former.Revision == "" && former.Lacks == "", isStopped && comesWithCreation(m, *source):
		point.IsProven, point.IsOfWave = false, false
	case former.Revision == "":
		return cannotSucceed(m, lacks, "they ran a split of a commit, or what they had brought from an earlier wave")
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
func (s *succession) explainUnreleased() *explain.Why {
	m, former, lacks := s.of, s.former, "its inline values"
	if former.LacksInline != "" {
		lacks = former.LacksInline + " and any later edit of " + lacks
	}
	if slices.Contains(former.Releases, former.InlineRelease(s.desired)) {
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
