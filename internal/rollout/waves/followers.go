package waves

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// follower is an Application with one chart or repository whose revisions its waves finish.
type follower struct {
	*Member
	source *pending.Tracker
}

// followers are the Applications of one wave that have the same such source.
type followers struct {
	wave *Wave
	name string
	// after names the waves without any, between the last that has some and this one.
	after []string
	// counted leaves out those that are left behind.
	everyone, counted []follower
}

// followersOf has, by the origin of each source, the waves that have it, in order. The first of a source's classes stands for all.
func followersOf(r *Rollout) map[string][]*followers {
	byOrigin := map[string][]*followers{}
	for position, w := range r.Waves {
		for _, m := range w.Everyone() {
			for i := range m.Trackers {
				source := &m.Trackers[i]
				if source.Classes[0] != r.Class {
					continue
				}
				line := byOrigin[source.Origin()]
				if len(line) == 0 || line[len(line)-1].wave != w {
					line = append(line, &followers{wave: w, name: m.WaveName, after: wavesAfter(r, line, position)})
				}
				line[len(line)-1].add(follower{m, source})
				byOrigin[source.Origin()] = line
			}
		}
	}
	return byOrigin
}

// wavesAfter names those that come after a line, and before a position.
func wavesAfter(r *Rollout, line []*followers, position int) (names []string) {
	first := 0
	if len(line) > 0 {
		first = slices.Index(r.Waves, line[len(line)-1].wave) + 1
	}
	for _, w := range r.Class.Waves[first:position] {
		names = append(names, w.Name)
	}
	return names
}

func (w *followers) add(m follower) {
	w.everyone = append(w.everyone, m)
	if slices.ContainsFunc(m.source.Classes, func(class *rule.RolloutClass) bool { return !m.IsLeftBehindBy(class) }) {
		w.counted = append(w.counted, m)
	}
}

// followOneTrack reports whether the waves can hand revisions on: all follow the same branch or range of versions, and no
// Application of an earlier wave lacks the source. One that does may have it from elsewhere, such as a mirror.
func followOneTrack(r *Rollout, line []*followers) bool {
	tracks, lacking, last := map[string]bool{}, 0, line[len(line)-1]
	for _, w := range r.Waves[:slices.Index(r.Waves, last.wave)] {
		lacking += len(w.Members) + len(w.Behind)
	}
	for _, w := range line {
		for _, m := range w.everyone {
			tracks[m.source.Track()] = true
		}
		if w != last {
			lacking -= len(w.everyone)
		}
	}
	return len(tracks) == 1 && lacking == 0
}

// revision returns the newest copy that any member has stored.
func (w *followers) revision() record.WaveRevision {
	var newest record.WaveRevision
	for _, m := range w.everyone {
		if stored := m.source.WaveRevision; stored.Number > newest.Number {
			newest = stored
		}
	}
	return newest
}

// hasFailedWith reports whether a member has failed with a revision, or has it rolled back.
func (w *followers) hasFailedWith(revision string, s *Survey) bool {
	return revision != "" && slices.ContainsFunc(w.counted, func(m follower) bool {
		attempted, rollback := &m.Syncs.Attempt.Inputs, m.Results.Rollback
		source := m.source.Source.Source
		if source.Revision = revision; m.source.IsIn(attempted, revision) {
			if rollback != nil && !m.source.IsIn(rollback, revision) {
				return true
			}
			source = m.source.SourceIn(attempted) // A split may have stopped at an earlier commit.
		}
		return slices.ContainsFunc(m.source.Classes, func(class *rule.RolloutClass) bool {
			halt := s.RolloutOf(m.Member, class).Waves[m.Wave()].FailedWith[source.Artifact()]
			return halt != nil && halt.Reason == status.RolloutHalted
		})
	})
}

// awaitRecovery has the wave wait while an Application of an earlier one runs its revision, and has stopped being Healthy.
// One whose last sync has yet to turn Healthy does not count: that sync brought something newer.
func (w *followers) awaitRecovery(earlier []*followers, revision string) {
	for _, before := range earlier {
		for _, m := range before.counted {
			if m.Health == rule.Healthy || m.Syncs.Attempt.Unfinished() || m.Syncs.Attempt.Outcome == record.Applied || !m.source.Runs(revision) {
				continue
			}
			lack := m.WhyNotReady(func(*pending.Item) bool { return false })
			why := lack.Blocks(explain.Because(status.EarlierWave, "waits for wave %s: %s %s", before.name, m.ShortName(), lack.Text))
			for _, waiting := range w.everyone {
				waiting.revisionAilment = cmp.Or(waiting.revisionAilment, why)
			}
			return
		}
	}
}

// isNeeded is false for a revision that the first of the waves is through with, and that all of them have.
func isNeeded(line []*followers, revision string) bool {
	isUnderWay := func(m follower) bool {
		return m.Syncs.Attempt.Outcome == record.Applied || len(m.Results.Unchecked) > 0
	}
	return slices.ContainsFunc(line[0].counted, isUnderWay) || slices.ContainsFunc(line, func(w *followers) bool {
		return slices.ContainsFunc(w.everyone, func(m follower) bool { return !m.source.Runs(revision) })
	})
}

// staysWith is true once a member has begun the wave's revision, unless one cannot get through with it. A newer one may cure that.
func (w *followers) staysWith(revision record.WaveRevision) bool {
	isStuck := func(m follower) bool {
		isStopped := m.Plan.Has(func(c *pending.Item) bool { return c.IsOfWave() && len(c.Stops()) > 0 })
		return m.Failure != nil || isStopped || m.source.IsStuck || m.hasDropped(revision) || slices.ContainsFunc(m.source.Classes, m.HasStuckCheck)
	}
	return !slices.ContainsFunc(w.counted, isStuck) && slices.ContainsFunc(w.counted, func(m follower) bool { return m.hasBegun(revision.Trying.Name) })
}

// hasDropped reports whether the Application is known to have no sync to make, and has not run its wave's revision.
// That revision has then been taken back.
func (m follower) hasDropped(revision record.WaveRevision) bool {
	if !m.Compared || m.source.Number != revision.Number || m.Syncs.New || m.source.HasReached(revision.Trying) {
		return false
	}
	if m.source.HasOutlived(revision.Trying) {
		return !m.source.IsJudging
	}
	return m.ProvenAt() >= m.WaveMovedAt && !m.source.Awaits
}

func (m follower) hasBegun(revision string) bool {
	intent, attempt := m.Syncs.Intent, &m.Syncs.Attempt
	isAboutTo := intent != nil && m.source.IsIn(&intent.Inputs, revision)
	return isAboutTo || m.source.Runs(revision) || attempt.Unfinished() && m.source.IsIn(&attempt.Inputs, revision)
}

// whyBehind returns nil once the Application is Healthy with the revision that its wave is trying, or is known to have nothing of it.
func (m follower) whyBehind(revision record.WaveRevision) *explain.Why {
	if lack := m.WhyNotReady((*pending.Item).BringsAll); lack != nil {
		return lack.Blocks(explain.Because(status.EarlierWave, "%s %s", m.ShortName(), lack.Text))
	}
	switch trying := revision.Trying; {
	case m.source.HasReached(trying):
	case m.source.Awaits || m.source.Number != revision.Number:
		return explain.Because(status.EarlierWave, "%s has not deployed %s", m.ShortName(), change.Short(trying.Name)).Behind(m.Name, status.NeedsSync)
	case m.ProvenAt() < m.WaveMovedAt: // It may not have heard of the revision.
		return explain.Because(status.Refreshing, "waiting for Argo CD to refresh %s", m.ShortName()).Needing(evidence.Prove{Of: m.Evidence(), Since: m.WaveMovedAt})
	default:
		return explain.Because(status.EarlierWave, "%s no longer desires %s", m.ShortName(), change.Short(trying.Name))
	}
	return nil
}
