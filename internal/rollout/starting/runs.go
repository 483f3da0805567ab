package starting

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// runs is what the deployed Applications of one wave run.
type runs struct {
	// size counts all its members.
	size int
	// sources are by the name of a chart or a repository.
	sources map[string]*sources
	// witness stands for all when the agent wants to know that it has seen their latest specs and revisions.
	witness *waves.Member
	// judging is one that does not know yet whether a commit changes anything.
	judging *waves.Member
	// isProven is true if each has soaked with a good deployment, and isAtRest if none has anything to roll out either.
	isProven, isAtRest bool
	// isAiling is true if one is not Healthy with its last good deployment, and hasUpgraded if one has synced anything but its first.
	isAiling, hasUpgraded bool
	// hasHolds is true if any has a change that waits for a person.
	hasHolds bool
	// settings is the ledger.SettingsOf their good deployments.
	settings uint32
}

// sources are the uses of one chart or repository.
type sources struct {
	// revisions has one for each way to follow it, and each revision that is run.
	revisions []*choice
	// byInline has what those run whose desired inline settings are the key. unsettled is one that runs other settings than it desires.
	byInline  map[string][]*choice
	unsettled *run
	// moving is one with a change that no sync can pin, if all have such a change.
	moving  *run
	isStill bool
	// options is one whose sync options are pending.
	options *waves.Member
}

// run is one source of one Application.
type run struct {
	of *waves.Member
	// good is as the last good deployment has it.
	desired, good change.Source
	// isBehind is true if the desired revision has anything that good lacks.
	isBehind bool
}

// runsOf takes sources only from the members that pass a test.
func runsOf(members []*waves.Member, isExample func(*waves.Member) bool) *runs {
	r := &runs{size: len(members), sources: map[string]*sources{}, isProven: true, isAtRest: true}
	var deployments []*change.Inputs
	for _, m := range members {
		isProven := m.IsProven()
		r.hasHolds = r.hasHolds || m.Plan.Has(func(c *pending.Item) bool { return c.NeedsPerson() || len(c.Stops()) > 0 })
		r.isProven = r.isProven && isProven
		r.isAtRest = r.isAtRest && isProven && !m.Plan.Has((*pending.Item).MayShip) && !m.IsRolledBack()
		if good, isKnown := m.LastGood(); isKnown {
			if isExample(m) {
				r.add(m, good)
			}
			runsGood := m.Syncs.RunsBaseline() && good.Equal(*m.Syncs.Baseline)
			r.isAiling = r.isAiling || runsGood && (m.Health != rule.Healthy || m.Results.Unreachable != "")
			r.hasUpgraded = r.hasUpgraded || !m.Syncs.Attempt.IsCreation()
			deployments = append(deployments, &good)
		}
	}
	r.settings = ledger.SettingsOf(deployments)
	return r
}

func (r *runs) add(m *waves.Member, good change.Inputs) {
	if r.witness == nil || !r.witness.Compared && m.Compared {
		r.witness = m
	}
	if m.Plan.Has((*pending.Item).IsUnjudged) && !m.Plan.JudgingFailed {
		r.judging = m
	}
	hasMoved := isMoving(good, m.Desired)
	for i, desired := range m.Desired.Sources {
		of := r.sources[desired.Name()]
		if of == nil {
			of = &sources{byInline: map[string][]*choice{}}
			r.sources[desired.Name()] = of
		}
		if hasMoved {
			of.moving = cmp.Or(of.moving, &run{of: m})
			continue
		}
		one := &run{of: m, desired: desired, good: good.Sources[i]}
		one.isBehind = one.lacksRevision(i)
		of.isStill = true
		of.addSettings(one, i)
		if !m.Past().IsStopped(change.Inputs{Sources: []change.Source{one.good}}) {
			of.addRevision(one)
		}
		if !good.Settings.SameOptions(m.Desired.Settings) {
			of.options = m
		}
	}
}

// isMoving reports whether some inputs differ from others in a way that no sync can pin.
func isMoving(from, to change.Inputs) bool {
	return len(from.Sources) != len(to.Sources) || slices.ContainsFunc(change.Diff(from, to, nil), change.Change.BringsAll)
}

// lacksRevision is false where the desired commit is known to change nothing.
func (r *run) lacksRevision(position int) bool {
	if r.good.Revision == r.desired.Revision && r.good.Overlay == "" {
		return false
	}
	deployed := r.of.Syncs.Baseline.Sources
	if !r.of.Compared || r.of.Syncs.New || position >= len(deployed) || deployed[position].Revision != r.good.Revision {
		return true
	}
	return r.of.Plan.Has(func(c *pending.Item) bool {
		return !c.IsInert() && c.Revision() != "" && c.Key().Origin == r.desired.Name()
	})
}

func (s *sources) addSettings(one *run, position int) {
	isCosmetic := func(c *pending.Item) bool { return c.Cosmetic && c.Moves()[0].Position == position }
	if one.good.Inline != one.desired.Inline && one.of.Plan.Has(isCosmetic) && one.of.Syncs.Baseline.Sources[position].Inline == one.good.Inline {
		one.good.Inline = one.desired.Inline
	}
	if one.good.Inline != one.desired.Inline {
		s.unsettled = cmp.Or(s.unsettled, one)
	}
	isAlike := func(known *choice) bool { return known.good.Inline == one.good.Inline }
	s.byInline[one.desired.Inline] = tally(s.byInline[one.desired.Inline], one, isAlike, func(source change.Source) string { return source.Inline })
}

func (s *sources) addRevision(one *run) {
	isAlike := func(known *choice) bool {
		followsAlike := known.isBehind == one.isBehind && known.desired.TargetRevision == one.desired.TargetRevision && known.desired.Revision == one.desired.Revision
		return followsAlike && (!one.isBehind || known.good.Revision == one.good.Revision && known.good.Overlay == one.good.Overlay)
	}
	s.revisions = tally(s.revisions, one, isAlike, func(source change.Source) string { return source.Revision })
}

// awaitCurrent returns nil once what the wave desires is known to be no older than what a new Application does.
func (r *runs) awaitCurrent(m *waves.Member) *explain.Why {
	if r.judging != nil {
		return explain.Because(status.Refreshing, "waiting to know what %s has pending", m.NameOf(r.judging.Evidence()))
	}
	if since := m.DesiredSince().At; r.witness.ProvenAt() < since && !m.Mode.Observes {
		return explain.Because(status.Refreshing, "waiting for Argo CD to refresh %s, whose revisions it starts on", m.NameOf(r.witness.Evidence())).
			Needing(evidence.Prove{Of: r.witness.Evidence(), Since: since})
	}
	return nil
}

// pinSettings gives a source the inline settings that the wave runs, which it can only where another desires just the same.
// Those that a nearer wave has given it stay.
func (s *sources) pinSettings(m *waves.Member, source *change.Source, desired string, point *Point, setError string) *explain.Why {
	if !s.isStill {
		return cannotStart(m, s.moving.of, pendingIn(s.moving.of, (*pending.Item).BringsAll), "no sync can pin that")
	}
	if other := s.options; other != nil {
		good, _ := other.LastGood()
		point.Inputs.Settings.Options = good.Settings.Options
	}
	switch alike := s.byInline[desired]; {
	case source.Inline != desired:
	case alike != nil:
		if behind := furthestBehind(list.Where(alike, func(c *choice) bool { return c.good.Inline != desired })); behind != nil {
			source.Inline = behind.good.Inline
		}
	case s.unsettled != nil:
		isInline := func(c *pending.Item) bool { return c.Part == change.Inline }
		return cannotStart(m, s.unsettled.of, pendingIn(s.unsettled.of, isInline), "its inline values are its own, and cannot be pinned")
	case setError != "" && source.Inline != "":
		return explain.Because(status.NoStartingPoint, "its inline values may have a change that the set cannot give the others: %s", setError).
			Behind(observed.Name{}, status.NeedsPerson).Advising("correct the set, or sync the Application in Argo CD")
	}
	return nil
}

// pendingIn names some changes. It has none to name where the Application has deployed them, and has yet to prove them.
func pendingIn(m *waves.Member, test func(*pending.Item) bool) string {
	return cmp.Or(m.Plan.Where(test).Summary(), m.Syncs.Attempt.Changes.String(), "a change")
}

// pick returns the run that a source starts on, or nil if none follows the same branch or versions. It prefers one that
// is behind, and then one that has seen the source's revision. Where specs may be outdated, any run counts.
func (s *sources) pick(source change.Source, mayBeOutdated bool) *run {
	followers := list.Where(s.revisions, func(c *choice) bool { return mayBeOutdated || c.desired.TargetRevision == source.TargetRevision })
	return cmp.Or(
		furthestBehind(list.Where(followers, func(c *choice) bool { return c.isBehind })),
		mostCommon(list.Where(followers, func(c *choice) bool { return c.desired.Revision == source.Revision })),
		mostCommon(followers),
	)
}

// pinRevision gives a source the run's revision.
func (r *run) pinRevision(m *waves.Member, source *change.Source, point *Point) *explain.Why {
	from := r.desired
	if r.isBehind {
		from = r.good
	}
	if from.Revision == source.Revision && from.Overlay == "" {
		return nil
	}
	leftOut := pendingIn(r.of, func(c *pending.Item) bool {
		return !c.IsInert() && c.Revision() != "" && c.Key().Origin == source.Name()
	})
	if from.Overlay != "" && (from.Path != source.Path || from.Inline != source.Inline) {
		return cannotStart(m, r.of, leftOut, "that runs a split of a commit, which fits no other source")
	}
	source.Revision, source.TargetRevision, source.Overlay, source.Files = from.Revision, from.TargetRevision, from.Overlay, from.Files
	point.leavesOut(func(obstacle string) *explain.Why { return cannotStart(m, r.of, leftOut, obstacle) })
	return nil
}
