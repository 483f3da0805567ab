// Package starting works out what a new Application deploys first: what its wave runs, and not all that it desires.
// So it gets nothing that is held, unapproved or failed there, waits for no halted rollout, and then catches up like the others.
//
// It is pure, has no part of the record, and may import waves and what that does.
package starting

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// Point is where an Application starts. It has no inputs while it has to wait.
type Point struct {
	pending.Start
	Wait *explain.Why
	// Stop is the verdict that it waits for, if any.
	Stop *ledger.Verdict
	// ExplainUnfit is for inputs that turn out not to work. It is nil unless they leave out a chart version or a commit.
	ExplainUnfit func(obstacle string) *explain.Why
}

// Good returns the inputs if its wave runs them and they are not all that is desired, and otherwise nil.
func (p *Point) Good(desired change.Inputs) *change.Inputs {
	if p.Inputs == nil || !p.IsOfWave || p.Inputs.Equal(desired) {
		return nil
	}
	return p.Inputs
}

func (p *Point) leavesOut(explainUnfit func(obstacle string) *explain.Why) {
	if p.ExplainUnfit == nil {
		p.ExplainUnfit = explainUnfit
	}
}

// Finder sums each wave up once, for any number of new Applications.
type Finder struct {
	target *waves.Target
	// setError is why the set may not have kept its Applications current.
	setError string
	members  map[waves.Place][]*waves.Member
	runs     map[waves.Place]*runs
	// moved has, by group, those that runs leaves out.
	moved map[string]*runs
}

// For returns the Finder of a target whose members have all been updated and judged.
func For(target *waves.Target, setError string) *Finder {
	return &Finder{target: target, setError: setError, runs: map[waves.Place]*runs{}, moved: map[string]*runs{}}
}

func (f *Finder) membersOf(group string, wave int) []*waves.Member {
	if f.members == nil {
		f.members = f.target.ByPlace()
	}
	return f.members[waves.Place{Group: group, Wave: wave}]
}

func (f *Finder) runsOf(group string, wave int) *runs {
	place := waves.Place{Group: group, Wave: wave}
	if f.runs[place] == nil {
		f.runs[place] = runsOf(f.membersOf(group, wave), func(m *waves.Member) bool { return !m.IsFromEarlierWave() })
	}
	return f.runs[place]
}

// Find is for an Application that is New, Compared and placed.
func (f *Finder) Find(m *waves.Member) Point {
	if own, isRemembered := ownPast(m); isRemembered {
		isFixed := func(c change.Change) bool { return c.Part == change.FixedSettings }
		if !m.CanDeploy(own) || slices.ContainsFunc(change.Diff(own, m.Desired, nil), isFixed) { // Any sync has that change, so both wait for its gates.
			return Point{}
		}
		isAlike := func(other *waves.Member) bool { return runsAlike(other, m, own) }
		ranHere := m.RanInItsWave() || !isMoving(own, m.Desired) && slices.ContainsFunc(f.membersOf(m.Group, m.Wave()), isAlike)
		if !ranHere && m.IsFromEarlierWave() {
			if wait := f.awaitHolds(m); wait != nil {
				return Point{Wait: wait}
			}
		}
		return Point{Start: pending.Start{Inputs: &own, IsProven: ranHere, IsOfWave: ranHere}}
	}
	inputs := m.Desired.WithSources(slices.Clone(m.Desired.Sources))
	point := Point{Start: pending.Start{Inputs: &inputs, IsProven: true, IsOfWave: true}}
	for i := range inputs.Sources {
		if wait := f.pin(m, &inputs.Sources[i], &point); wait != nil {
			return Point{Wait: wait}
		}
	}
	if v := m.Stops.Against(m.Name.Name, inputs); v != nil {
		return Point{Stop: v, Wait: explain.Because(status.RolloutHalted, "%s %s, and no earlier deployment is known to start on", v.Summary, v.Describe(v.Causes[0])).
			Behind(observed.Name{}, status.NeedsPerson).WithNext(status.Run("argosync retry %s", m.Target.Ref.Name).After("push a fix, or"))}
	}
	return point
}

// Over is the start of an Application that takes over objects. They run already, so there is nothing to pin it to.
func Over(m *waves.Member, takeover *record.Takeover) Point {
	changesNothing := takeover.Of != "" && takeover.Changes == ""
	return Point{Start: pending.Start{Inputs: new(m.Desired), IsProven: changesNothing}}
}

// ownPast returns what an Application ran before it was deleted. Where that has failed, or is a change of the agent's that it
// had yet to prove, it returns the last good deployment. So that change is rolled out again, and can be rolled back.
func ownPast(m *waves.Member) (change.Inputs, bool) {
	own, isKnown := m.LastGood()
	attempt, past := &m.Syncs.Attempt, m.Past()
	if isKnown && !past.IsStopped(*m.Syncs.Baseline) && (attempt.Purpose == "" || attempt.IsCreation() && attempt.Inputs.Equal(*m.Syncs.Baseline)) {
		return *m.Syncs.Baseline, true
	}
	return own, isKnown && !past.IsStopped(own)
}

// awaitHolds is for an Application that may bring from an earlier wave what the others, up to its own wave, have not been released.
func (f *Finder) awaitHolds(m *waves.Member) *explain.Why {
	for wave := range m.Wave() + 1 {
		for _, other := range f.membersOf(m.Group, wave) {
			if held := other.Plan.Where((*pending.Item).NeedsPerson); len(held) > 0 && !other.Syncs.New {
				return cannotStart(m, other, held.Summary(), "it may bring that from the wave that it was in")
			}
		}
	}
	return nil
}

// runsAlike reports whether another has deployed in its wave all that an Application brings from elsewhere.
// Inline settings that differ are each one's own if neither has an edit of them pending.
func runsAlike(other, m *waves.Member, brought change.Inputs) bool {
	good, isKnown := other.LastGood()
	if !isKnown || !other.RanInItsWave() || len(good.Sources) != len(brought.Sources) || !good.Settings.SameOptions(brought.Settings) || isMoving(good, other.Desired) {
		return false
	}
	for i, source := range brought.Sources {
		ran := good.Sources[i]
		isSettled := ran.Inline == other.Desired.Sources[i].Inline && source.Inline == m.Desired.Sources[i].Inline
		if ran.Mark() != source.Mark() || ran.Overlay != source.Overlay || ran.Inline != source.Inline && !isSettled {
			return false
		}
	}
	return true
}

// pin gives a source what the nearest wave runs of it: its own, or else an earlier one, or else a later one.
func (f *Finder) pin(m *waves.Member, source *change.Source, point *Point) *explain.Why {
	own, count := m.Wave(), max(1, len(m.Policy.Waves()))
	s := succession{of: m, former: f.formerOf(m, *source), desired: *source}
	for step := range count {
		wave := own - step
		if wave < 0 {
			wave = step
		}
		r := f.runsOf(m.Group, wave)
		of := r.sources[source.Name()]
		if of == nil {
			continue
		}
		if wait := r.awaitCurrent(m); wait != nil {
			return wait
		}
		if wait := of.pinSettings(m, source, s.desired.Inline, point, f.setError); wait != nil && (wave <= own || r.hasHolds || f.setError != "") {
			return wait
		} else if wait != nil { // The later wave waits for this one to try that change.
			point.IsProven = false
		}
		s.isEditAwaited = s.isEditAwaited || wave < own && source.Inline != s.desired.Inline
		if s.hasOthers = s.hasOthers || wave != own; wave != own && s.isFollowed() {
			s.areSettingsProven = wave > own || f.isNearest(m, wave) && f.hasProvenSettings(m, wave)
			if wait := s.pinSettings(source, point); wait != nil {
				return wait
			} else if s.former.Lacks != "" || s.former.AllLeft || !s.hasStopped() || !comesWithCreation(m, *source) {
				return s.pinRevision(source, point)
			}
		}
		pick := of.pick(*source, f.setError != "")
		if pick == nil {
			continue
		}
		point.IsOfWave = point.IsOfWave && wave == own
		if wave < own {
			pick = f.passedBy(m, wave, pick, point)
		}
		for earlier := 0; earlier < own && wave > own; earlier++ {
			point.IsProven = point.IsProven && f.runsOf(m.Group, earlier).size == 0
		}
		return pick.pinRevision(m, source, point)
	}
	if s.former == nil || s.hasOthers && !s.isFollowed() {
		point.IsProven, point.IsOfWave = false, false
		return f.pinToMoved(m, source, s.desired.Inline, point)
	}
	if wait := s.pinSettings(source, point); wait != nil {
		return wait
	}
	return s.pinRevision(source, point)
}

// pinToMoved is the last resort: it leaves out of a source what those lack that have come from an earlier wave.
func (f *Finder) pinToMoved(m *waves.Member, source *change.Source, desired string, point *Point) *explain.Why {
	if f.moved[m.Group] == nil {
		var members []*waves.Member
		for wave := range m.Policy.Waves() {
			members = append(members, list.Where(f.membersOf(m.Group, wave), (*waves.Member).IsFromEarlierWave)...)
		}
		f.moved[m.Group] = runsOf(members, (*waves.Member).IsFromEarlierWave)
	}
	moved := f.moved[m.Group]
	of := moved.sources[source.Name()]
	if of == nil {
		return nil
	}
	if wait := cmp.Or(moved.awaitCurrent(m), of.pinSettings(m, source, desired, point, f.setError)); wait != nil {
		return wait
	}
	if pick := of.pick(*source, f.setError != ""); pick != nil {
		return pick.pinRevision(m, source, point)
	}
	return nil
}

// passedBy returns the newest that an earlier wave has passed of what it runs. With that, the Application waits for the earlier
// waves if they are at rest or are only just created, since it then costs little to ask for all the evidence.
func (f *Finder) passedBy(m *waves.Member, wave int, pick *run, point *Point) *run {
	hasUpgraded, isAtRest := false, true
	for earlier := range m.Wave() {
		r := f.runsOf(m.Group, earlier)
		hasUpgraded, isAtRest = hasUpgraded || r.hasUpgraded, isAtRest && r.isAtRest
	}
	r := f.runsOf(m.Group, wave)
	if point.IsProven = point.IsProven && f.isNearest(m, wave) && hasUpgraded && !isAtRest && !r.isAiling; r.isProven {
		return pick
	}
	name := m.Policy.Waves()[wave].Name
	i := slices.IndexFunc(m.Ledger.Proven, func(p ledger.Proven) bool {
		return p.Group == m.Group && p.Wave == name && p.Origin == pick.good.Name()
	})
	if i < 0 || !f.hasProvenSettings(m, wave) {
		point.IsProven = false
	} else if revision := m.Ledger.Proven[i].Revision; revision != pick.good.Revision {
		passed := *pick
		passed.good.Revision, passed.good.Overlay, passed.good.Files, passed.isBehind = revision, "", "", true
		return &passed
	}
	return pick
}

// isNearest is false if a wave between an earlier one and the Application's has had members, or one up to that has yet to start.
func (f *Finder) isNearest(m *waves.Member, wave int) bool {
	for earlier := range m.Wave() {
		r := f.runsOf(m.Group, earlier)
		neverHadMembers := r.size == 0 && m.Ledger.VacancyOf(m.Group, m.Policy.Waves()[earlier].Name) == nil
		if hasStarted := earlier <= wave && len(r.sources) > 0; !hasStarted && !neverHadMembers && (earlier >= wave || r.size > 0) {
			return false
		}
	}
	return true
}

// hasProvenSettings reports whether a wave has passed the inline settings of its good deployments.
func (f *Finder) hasProvenSettings(m *waves.Member, wave int) bool {
	r, name := f.runsOf(m.Group, wave), m.Policy.Waves()[wave].Name
	return r.isProven || slices.ContainsFunc(m.Ledger.Proven, func(p ledger.Proven) bool { return p.Group == m.Group && p.Wave == name && p.Settings == r.settings })
}

// cannotStart explains that no pin leaves out a change which another Application has pending.
func cannotStart(m, other *waves.Member, change, obstacle string) *explain.Why {
	return explain.Because(status.NoStartingPoint, "it cannot start without %s, which %s has not deployed, because %s", change, m.NameOf(other.Evidence()), obstacle).
		Behind(other.Name, status.NeedsSync).Advising("it starts once that is deployed, or sync it in Argo CD")
}
