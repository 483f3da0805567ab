package frozen

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Under on_newer = "finish", a wave stays with the revision that it has begun until that has passed or failed. Then it
// takes the last one that the wave before it has passed. So every wave gets on however often revisions come.

// stepper is an Application with one of its supplies.
type stepper struct {
	*app
	supply
}

// flight is the Applications of one wave that have the same supply.
type flight struct {
	*wave
	name string
	// counted leaves out those that are left behind.
	everyone, counted []stepper
}

// takeSteps moves each wave on, in the records. A step counts from the next pass, once it is stored.
func (p *pass) takeSteps(s *survey) {
	for _, r := range s.rollouts {
		if r.class.OnNewer != rule.NewerFinish {
			continue
		}
		flights := flightsOf(r)
		for _, key := range slices.Sorted(maps.Keys(flights)) {
			if !p.keepApart(r, flights[key]) {
				p.stepThrough(s, flights[key])
			}
		}
	}
}

// flightsOf has, by the origin of each supply, the waves that have it, in order.
func flightsOf(r *rollout) map[string][]*flight {
	flights := map[string][]*flight{}
	for _, w := range r.waves {
		for _, a := range w.everyone() {
			for _, s := range a.supplies() {
				if s.class != r.class {
					continue
				}
				origin := s.source.Origin()
				if n := len(flights[origin]); n == 0 || flights[origin][n-1].wave != w {
					flights[origin] = append(flights[origin], &flight{wave: w, name: a.waveName()})
				}
				f := flights[origin][len(flights[origin])-1]
				if f.everyone = append(f.everyone, stepper{a, s}); !slices.Contains(a.leftBehindBy, r.class) {
					f.counted = append(f.counted, stepper{a, s})
				}
			}
		}
	}
	return flights
}

func (f *flight) step() record.WaveRevision {
	var step record.WaveRevision
	for _, m := range f.everyone {
		if stored := m.record.Tracking[m.key].WaveRevision; stored.Number > step.Number {
			step = stored
		}
	}
	return step
}

// store gives every member the step, under a new number if it is a new one.
func (f *flight) store(step record.WaveRevision, wait *explanation) {
	if document.Digest(step) != document.Digest(f.step()) {
		step.Number++
	}
	for _, m := range f.everyone {
		m.stepWait = cmp.Or(m.stepWait, wait)
		footing, found := m.record.Tracking[m.key]
		if found && document.Digest(footing.WaveRevision) != document.Digest(step) {
			footing.WaveRevision, m.record.Tracking, m.stepUnsettled = step, maps.Clone(m.record.Tracking), true
			m.record.Tracking[m.key] = footing
		}
	}
}

// keepApart reports whether the Applications follow different repositories, branches or versions. They also do
// for a moment whenever their set changes that, so it is believed only once the set has been refreshed.
func (p *pass) keepApart(r *rollout, flights []*flight) bool {
	var changedAt passNumber
	tracks := map[string]bool{}
	for _, f := range flights {
		for _, m := range f.everyone {
			tracks[m.source.Track()], changedAt = true, max(changedAt, m.memory.changedAt)
		}
	}
	// One of an earlier wave that lacks the supply may have it from elsewhere, such as a mirror.
	lacking := 0
	for _, w := range r.waves[:slices.Index(r.waves, flights[len(flights)-1].wave)] {
		lacking += len(w.everyone())
	}
	for _, f := range flights[:len(flights)-1] {
		lacking -= len(f.everyone)
	}
	if len(tracks) == 1 && lacking == 0 {
		return false
	}
	for _, f := range flights {
		if step := f.step(); step.Apart || p.own.provenAt >= changedAt {
			f.store(record.WaveRevision{Number: step.Number, Apart: true}, nil)
			continue
		}
		p.refreshSet(p.own)
		for _, m := range f.everyone {
			m.stepUnsettled = true
		}
	}
	return true
}

func (p *pass) stepThrough(s *survey, flights []*flight) {
	offered, known := p.newest(flights)
	var spoilt []string
	var earlier *explanation
	for i, f := range flights {
		step := f.step()
		step.Apart = false
		for _, revision := range append([]string{step.Trying.Name}, step.Passed.Name) {
			if slices.Contains(spoilt, revision) || f.hasSpoilt(revision) {
				step.Failed, spoilt = revision, append(spoilt, revision)
			}
		}
		if step.Passed.Name == step.Failed {
			step.Passed = record.Revision{}
		}
		var wait *explanation
		if step.Trying.Name != step.Passed.Name && step.Trying.Name != "" && isNeeded(flights[i:], step.Trying.Name) {
			if wait = s.whyUnfinished(f, step); wait != nil {
				p.run(wait.followUps)
			} else if !slices.Contains(spoilt, step.Trying.Name) {
				if step.Passed = step.Trying; step.Failed == step.Passed.Name {
					step.Failed = ""
				}
			}
		}
		own := earlier
		if wait != nil && f.staysWith(step.Trying.Name) && !slices.Contains(spoilt, step.Trying.Name) {
			own = wait.retold(status.Finishing, "wave %s finishes %s first", f.name, change.Short(step.Trying.Name))
		} else if (known || i > 0) && offered.Name != step.Trying.Name {
			step.Trying = offered
		}
		f.store(step, own)
		if wait != nil {
			earlier = wait.retold(status.EarlierWave, "waits for wave %s", f.name)
		}
		if offered = step.Passed; step.Failed != "" {
			spoilt = append(spoilt, step.Failed)
		}
	}
}

// newest returns the desired revision that was seen last. It is not known while a status may be from before a restart or a halt.
func (p *pass) newest(flights []*flight) (newest record.Revision, known bool) {
	var seenAt passNumber
	revisions := map[string]bool{}
	for _, f := range flights {
		for _, m := range f.counted {
			if at := m.memory.revisions[m.source.Track()].at; m.Compared {
				if revisions[m.source.Revision] = true; at > seenAt {
					newest, seenAt = record.Revision{Name: m.source.Revision, NewestAt: p.Now}, at
				}
			}
		}
	}
	known = len(revisions) > 0
	for _, f := range flights {
		for _, m := range f.counted {
			if len(revisions) > 1 && m.memory.provenAt < p.memory.staleSince {
				p.prove(m.app, p.memory.staleSince)
				known = false
			}
		}
	}
	return newest, known
}

// hasSpoilt reports whether a member has failed with the revision, or has it rolled back.
func (f *flight) hasSpoilt(revision string) bool {
	return revision != "" && slices.ContainsFunc(f.counted, func(m stepper) bool {
		r, source := &m.record, m.source
		source.Revision = revision
		halt := f.failedWith[source.Artifact()]
		leavesIt := r.Rollback != nil && m.revisionIn(r.Rollback) != revision && m.revisionIn(&r.Attempt.Inputs) == revision
		return leavesIt || halt != nil && halt.reason == status.RolloutHalted
	})
}

// isNeeded is false for a revision that the first of the flights is through with, and that all of them have.
func isNeeded(flights []*flight, revision string) bool {
	isUnderWay := func(m stepper) bool { return m.record.Attempt.Outcome == record.Applied || len(m.record.Unchecked) > 0 }
	return slices.ContainsFunc(flights[0].counted, isUnderWay) || slices.ContainsFunc(flights, func(f *flight) bool {
		return slices.ContainsFunc(f.everyone, func(m stepper) bool { return !m.runsRevision(m.supply, revision) })
	})
}

// staysWith is true once a member has begun the revision, unless its checks can neither pass nor fail. A newer one may cure that.
func (f *flight) staysWith(revision string) bool {
	isStuck := func(m stepper) bool {
		return slices.ContainsFunc(m.record.Readings, func(r record.Readings) bool {
			blamesNothing := r.Last.Outcome == check.Bad && !slices.Contains(m.classesFor(m.record.Unchecked), m.class)
			return r.Class == m.class.Name && (r.Last.Outcome == check.Inconclusive || blamesNothing)
		})
	}
	if slices.ContainsFunc(f.counted, isStuck) {
		return false
	}
	return slices.ContainsFunc(f.counted, func(m stepper) bool {
		r := &m.record
		isAboutTo := r.Intent != nil && m.revisionIn(&r.Intent.Inputs) == revision
		return isAboutTo || m.runsRevision(m.supply, revision) || r.Attempt.Unfinished() && m.revisionIn(&r.Attempt.Inputs) == revision
	})
}

// whyUnfinished returns nil once the wave has passed the revision that it is trying.
func (s *survey) whyUnfinished(f *flight, step record.WaveRevision) *explanation {
	if len(f.counted) == 0 {
		return nil
	}
	trying, isRun := step.Trying, false
	for _, m := range f.counted {
		if m.record.New { // Its first sync waits for every earlier wave to be through, which they may never be.
			continue
		}
		name, pending := s.own.nameOf(m.app), m.pendingOf(m.supply)
		runs := m.runsRevision(m.supply, trying.Name)
		isRun = isRun || runs
		if lack := m.whyNotReady((*pendingChange).bringsAll); lack != nil {
			return lack.blocks(because(status.EarlierWave, "%s %s", name, lack.text))
		}
		switch {
		case runs || m.isAhead(m.supply, trying):
		case pending != nil && !pending.inert || m.record.Tracking[m.key].Number != step.Number:
			return because(status.EarlierWave, "%s has not deployed %s", name, change.Short(trying.Name)).behind(m.app, status.NeedsSync)
		case m.memory.provenAt < m.memory.steppedAt: // It may not have heard of the revision.
			return because(status.Refreshing, "waiting for Argo CD to refresh %s", name).then(func(p *pass) { p.prove(m.app, m.memory.steppedAt) })
		}
	}
	if !isRun {
		return because(status.EarlierWave, "none of it runs %s", change.Short(trying.Name))
	}
	soak, soaks := f.soakOf(f.counted[0].class)
	if soaks {
		if wait := s.awaitSoak(soak); wait != nil {
			return wait
		}
	}
	if f.unchecked != nil {
		return f.unchecked
	}
	return s.awaitAnswers(&f.cohort, soak)
}
