package waves

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Under on_newer = "finish", a wave stays with the revision that it has begun until that has passed or failed. Then it
// takes the last one that the wave before it has passed. So every wave gets on however often revisions come.
//
// Each member stores its wave's record.WaveRevision. A change to that counts from the next pass, once it is stored,
// so that an agent which dies in between has started nothing on it.

// Move is a record.WaveRevision that a member has to store.
type Move struct {
	Member *Member
	// Key is that of the pending.Source.
	Key      string
	Revision record.WaveRevision
}

// finishing works out the moves of one pass.
type finishing struct {
	survey *Survey
	open   *Open
	// staleSince is when every status last stopped being evidence.
	staleSince evidence.PassNumber

	moves []Move
	needs evidence.Needs
}

// Finish moves each wave on to the revision that it takes next.
func (s *Survey) Finish(open *Open, staleSince evidence.PassNumber) ([]Move, evidence.Needs) {
	f := finishing{survey: s, open: open, staleSince: staleSince}
	for _, r := range s.Rollouts {
		if !r.Class.Finishes() {
			continue
		}
		byOrigin := followersOf(r)
		for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
			if line := byOrigin[origin]; followOneTrack(r, line) {
				f.handOn(line)
			} else {
				f.keepApart(line)
			}
		}
	}
	return f.moves, f.needs
}

// WhyDeferred says why a member takes no newer revision yet.
func (m *Member) WhyDeferred() *explain.Why {
	if m.revisionWait == nil || m.revisionUnsettled {
		return explainUnsettled()
	}
	return m.revisionWait
}

// WhyRevisionWaits returns nil if the revision that the member's record has for its wave is the wave's own, and the
// earlier waves are still well with it.
func (m *Member) WhyRevisionWaits() *explain.Why {
	if m.revisionUnsettled {
		return explainUnsettled()
	}
	return m.revisionAilment
}

func explainUnsettled() *explain.Why {
	return explain.Because(status.Refreshing, "working out which revision its wave takes")
}

// store gives every member the revision, under a new number if it is a new one. wait says why the wave takes no newer.
func (f *finishing) store(w *followers, revision record.WaveRevision, wait *explain.Why) {
	if document.Digest(revision) != document.Digest(w.revision()) {
		revision.Number++
	}
	digest := document.Digest(revision)
	for _, m := range w.everyone {
		m.revisionWait = cmp.Or(m.revisionWait, wait)
		if m.source.IsTracked && document.Digest(m.source.WaveRevision) != digest {
			f.moves, m.revisionUnsettled = append(f.moves, Move{m.Member, m.source.Key, revision}), true
		}
	}
}

// keepApart is for Applications that follow different repositories, branches or versions. They also do for a moment
// whenever their set changes that, so it is believed only once the set has been refreshed.
func (f *finishing) keepApart(line []*followers) {
	var changedAt evidence.PassNumber
	for _, w := range line {
		for _, m := range w.everyone {
			changedAt = max(changedAt, m.ChangedAt())
		}
	}
	for _, w := range line {
		if stored, first := w.revision(), w.everyone[0]; stored.Apart || first.SetProvenAt() >= changedAt {
			f.store(w, record.WaveRevision{Number: stored.Number, Apart: true}, nil)
			continue
		}
		f.needs.Add(evidence.Generate{Of: w.everyone[0].Evidence()})
		for _, m := range w.everyone {
			m.revisionUnsettled = true
		}
	}
}

// handOn goes through the waves in order. The first is given the newest revision, and each other the last that the
// one before it has passed. A revision that has failed in one wave counts as failed in all later ones.
func (f *finishing) handOn(line []*followers) {
	given, isKnown := f.newest(line)
	var failed []string
	// behind is why the nearest wave before this one has not passed its revision.
	var behind *explain.Why
	for i, w := range line {
		revision := w.revision()
		if revision.Apart = false; given.Name != "" {
			given.Over = slices.Concat(given.Over, w.after)
		}
		revision.Trying, revision.Passed = unlessOwed(revision.Trying, line), unlessOwed(revision.Passed, line)
		revision, failed = f.noteFailures(w, revision, failed)
		isSound := !slices.Contains(failed, revision.Trying.Name)

		var unfinished *explain.Why
		switch {
		case revision.Trying.Name == "" || revision.Trying.Name == revision.Passed.Name:
		case !isNeeded(line[i:], revision.Trying.Name):
			revision.Passed = record.Revision{} // All have something newer, so it must not be handed on any more.
		default:
			if unfinished = f.whyUnfinished(w, revision); unfinished != nil {
				f.needs.Add(unfinished.Needs...)
			} else if isSound {
				revision = passed(revision)
			}
		}

		wait := behind
		if unfinished != nil && isSound && w.staysWith(revision) {
			wait = unfinished.Retold(status.Finishing, "wave %s finishes %s first", w.name, change.Short(revision.Trying.Name))
		} else if isKnown && given.Name != revision.Trying.Name {
			revision.Trying = given
		}
		f.store(w, revision, wait)
		w.awaitRecovery(line[:i], revision.Trying.Name)

		if unfinished != nil {
			behind = unfinished.Retold(status.EarlierWave, "waits for wave %s", w.name)
		}
		if given, isKnown = revision.Passed, true; revision.Failed != "" {
			failed = append(failed, revision.Failed)
		}
	}
}

// unlessOwed takes a revision back if it was handed over a wave which has Applications now. It has to come through that one.
func unlessOwed(revision record.Revision, line []*followers) record.Revision {
	if slices.ContainsFunc(line, func(w *followers) bool { return slices.Contains(revision.Over, w.name) }) {
		return record.Revision{}
	}
	return revision
}

// noteFailures marks what the wave is trying or has passed as failed, if it has failed here or is among those that have.
func (f *finishing) noteFailures(w *followers, revision record.WaveRevision, failed []string) (record.WaveRevision, []string) {
	for _, name := range []string{revision.Trying.Name, revision.Passed.Name} {
		if slices.Contains(failed, name) || w.hasFailedWith(name, f.survey) {
			revision.Failed, failed = name, append(failed, name)
		}
	}
	if revision.Passed.Name == revision.Failed {
		revision.Passed = record.Revision{}
	}
	return revision, failed
}

func passed(revision record.WaveRevision) record.WaveRevision {
	if revision.Passed = revision.Trying; revision.Failed == revision.Passed.Name {
		revision.Failed = ""
	}
	return revision
}

// newest returns the desired revision that was seen last. It is not known while a status may be from before a restart or a halt.
func (f *finishing) newest(line []*followers) (newest record.Revision, isKnown bool) {
	var seenAt evidence.PassNumber
	var counted, everyone []follower
	desired := map[string]bool{}
	for _, w := range line {
		counted, everyone = append(counted, w.counted...), append(everyone, w.everyone...)
	}
	if len(counted) == 0 {
		counted = everyone
	}
	for _, m := range counted {
		if !m.Compared {
			continue
		}
		desired[m.source.Revision] = true
		if at := m.RevisionSeenAt(m.source.Source.Source); at > seenAt {
			newest, seenAt = record.Revision{Name: m.source.Revision, NewestAt: m.Now}, at
		}
	}
	isKnown = len(desired) > 0
	for _, m := range counted {
		if len(desired) > 1 && m.ProvenAt() < f.staleSince {
			f.needs.Add(evidence.Prove{Of: m.Evidence(), Since: f.staleSince})
			isKnown = false
		}
	}
	return newest, isKnown
}

// whyUnfinished returns nil once the wave has passed the revision that it is trying.
func (f *finishing) whyUnfinished(w *followers, revision record.WaveRevision) *explain.Why {
	if len(w.counted) == 0 {
		return nil
	}
	isRun := false
	for _, m := range w.counted {
		if m.Syncs.New { // Its first sync waits for every earlier wave to be through, which they may never be.
			continue
		}
		if why := m.whyBehind(revision); why != nil {
			return why
		}
		isRun = isRun || m.source.Runs(revision.Trying.Name)
	}
	if !isRun {
		return explain.Because(status.EarlierWave, "none of it runs %s", change.Short(revision.Trying.Name))
	}
	first := w.counted[0]
	for _, class := range first.source.Classes {
		wave := f.survey.RolloutOf(first.Member, class).Waves[first.Wave()]
		// Of several classes that share a repository's files, one with nothing to roll out takes no readings.
		unchecked := wave.Unchecked
		if len(first.source.Classes) > 1 && !f.open.awaits(first.Member, class) {
			unchecked = nil
		}
		if why := cmp.Or(wave.AwaitSoak(), unchecked); why != nil {
			return why
		}
	}
	for _, class := range first.source.Classes {
		wave := f.survey.RolloutOf(first.Member, class).Waves[first.Wave()]
		if why := wave.AwaitClusters(wave.Soak, first.Evidence()); why != nil {
			return why
		}
	}
	return nil
}
