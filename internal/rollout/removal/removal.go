// Package removal decides when an Application that its set no longer generates is deleted, and lets a new one take over
// the objects of such a one. It writes record.Turnover.
//
// An Application that is leaving takes no part in rollouts: it is never synced, and no wave waits for it. Follow says which
// those are, and Decide takes them through gates of their own.
//
// It is pure, and may import waves and what that does.
package removal

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// State is the package's part of the record.
type State = record.Turnover

// Follow begins or ends an Application's removal. The census is nil for a set whose removals are not the agent's.
func Follow(state State, a *observed.Application, census *evidence.Census, now time.Time) State {
	switch {
	case census == nil:
		state.Removal = nil
	case a.IsSubjectOf(state.Removal) && census.Of(a.Name) != evidence.Present:
	case census.Of(a.Name) == evidence.Dropped:
		state.Removal = &record.Removal{UID: a.UID, Probe: a.Probe, Since: now.UTC().Truncate(time.Second), GeneratedAt: census.GeneratedAt(a).UTC().Truncate(time.Second)}
	case state.Removal != nil:
		state.Returned, state.Removal = state.Removal.UID == a.UID, nil
	}
	return state
}

// Target is a set with Applications that are leaving.
type Target struct {
	Commands *record.Commands
	Census   *evidence.Census
	SetError string
	// Leaving are in order of name.
	Leaving []Member
	// Staying are the set's other Applications.
	Staying []*waves.Member
	// Others are those of the whole fleet that stay, and that pass the test of Near. OthersLeaving pass it and do not stay.
	Others, OthersLeaving []*observed.Application
	Dependents            map[observed.Name]waves.Dependents
	// FailingSets are those of the whole fleet that have an error.
	FailingSets []*observed.Set
}

// Member is an Application that is leaving.
type Member struct {
	*evidence.Facts
	State State
	Syncs *record.Syncs
	// IsRerendered is true if the inputs that it has deployed are known to give other manifests now.
	IsRerendered bool
	// Paused explains the pause that covers it, or is nil.
	Paused *explain.Why
	Memory *Memory
}

// Memory is what the package keeps of one Application between passes. The zero value is ready for use.
type Memory struct {
	// owners is for one that stays. It changes with those that it takes over from, and with their operations.
	owners evidence.Sighting
	// removal has the ID of the present one, and seenAt is when a pass first had that.
	removal evidence.Sighting
	seenAt  time.Time
	// witness changes with all that can give the Application's objects to another, or give it new ones.
	witness evidence.Sighting
	// looks counts the comparisons that were repeated with no such change, and nextLook is when another is due.
	looks    int
	nextLook time.Time
	// dueSince is the pass since which every gate but the last has been open, or zero.
	dueSince evidence.PassNumber
}

// Step is a write to an Application.
type Step int

// The steps.
const (
	Wait Step = iota
	// EndSync terminates the operation that Argo CD would finish before it deletes anything.
	EndSync
	// Delete gives the Application the Result's Finalizers and Sources, and deletes it.
	Delete
)

// Result is what becomes of one Member.
type Result struct {
	State      State
	Why        *explain.Why
	Step       Step
	Finalizers []string
	// Sources is nil where the spec stays as it is.
	Sources []change.Source
	// Class is nil unless an automatic one covers the removal.
	Class *rule.RolloutClass
	// Effect is that of the State, but has no objects once a person has said that they stay.
	Effect record.Effect
	// IsReleased is true if a person has consented, IsDrained if an enrollment has, and IsOverdue if Argo CD should have finished the deletion.
	IsReleased, IsDrained, IsOverdue bool
	KeepsObjects                     bool
	Needs                            evidence.Needs
}

// leaver is a Member within a pass.
type leaver struct {
	Member
	*record.Removal
	// own is the class that the policy has for removals, if that is automatic. class is the one whose waves this one takes, or nil.
	own, class *rule.RolloutClass
	release    *record.RemovalRelease
	dependents waves.Dependents
	// sharer is another Application that needs an object which would go, and successor one that may take its place and is not up yet.
	sharer, successor *explain.Why
	// tenant is another removal with objects in a Namespace that would go. landlord is one with the Namespace of objects that are kept.
	tenant, landlord *explain.Why
	// ahead is a removal that goes first by its wave.
	ahead *leaver
	// askEffects is set if the answer that the Effect rests on is too old to start a deletion on.
	askEffects evidence.Need
	// isCurrent is true once the Effect and the Objections are those of the present objects.
	isCurrent bool
	needs     evidence.Needs
}

// survey is all that the gates know beyond the Application that they are asked about.
type survey struct {
	Target
	byPlace map[waves.Place][]*leaver
	// sizes counts the Applications of each wave, and deleting those that take one of its max_update slots.
	sizes, deleting map[waves.Place]int
	// wanted is one that is leaving, and that the set wantedBy generates.
	wanted   *leaver
	wantedBy observed.Name
}

// Decide returns a Result for each Application that is leaving.
func Decide(t Target) []Result {
	s := &survey{Target: t, byPlace: map[waves.Place][]*leaver{}, sizes: map[waves.Place]int{}, deleting: map[waves.Place]int{}}
	others, leavers := neighboursOf(t.Others, t.OthersLeaving), make([]*leaver, len(t.Leaving))
	for i, m := range t.Leaving {
		l := &leaver{Member: m, Removal: new(*m.State.Removal), dependents: t.Dependents[m.Name]}
		l.findEffect(others, t.FailingSets)
		if l.findConsent(t.Commands); l.keepsObjects() {
			l.landlord = others.awaitLandlord(l)
		}
		if !l.Deleting && l.needs.HasPassed(l.StartedAt.Add(requestLasts), l.Now) {
			l.StartedAt = time.Time{}
		}
		if i := slices.IndexFunc(t.FailingSets, func(set *observed.Set) bool { return set.Wants == l.Name }); i >= 0 {
			s.wanted, s.wantedBy = l, t.FailingSets[i].Name
		}
		if leavers[i] = l; l.IsPlaced() {
			s.add(l)
		}
	}
	for _, m := range t.Staying {
		if m.IsPlaced() {
			s.sizes[placeOf(m.Evidence())]++
		}
	}
	s.count(leavers)

	results := make([]Result, len(leavers))
	for i, l := range leavers {
		results[i] = s.resultOf(l)
	}
	return results
}

// requestLasts is how long a deletion that was requested may take to show.
const requestLasts = time.Minute

func placeOf(f *evidence.Facts) waves.Place { return waves.Place{Group: f.Group, Wave: f.Wave()} }

func (s *survey) add(l *leaver) {
	place := placeOf(l.Facts)
	s.byPlace[place] = append(s.byPlace[place], l)
	if s.sizes[place]++; l.hasBegun() {
		s.deleting[place]++
	}
}

func (l *leaver) hasBegun() bool { return l.Deleting || !l.StartedAt.IsZero() }

// count marks the removals that are pending beside too many others. Applications that are only just created do not
// make the set larger, since a generator that has gone wrong may have replaced every one.
func (s *survey) count(leavers []*leaver) {
	var counted []*leaver
	size := len(leavers)
	for _, l := range leavers {
		if l.own != nil && !l.isDrained() && !l.hasBegun() && l.release == nil {
			counted = append(counted, l)
		}
	}
	for _, m := range s.Staying {
		if m.Syncs.Baseline != nil && !m.Syncs.New {
			size++
		}
	}
	for _, l := range counted {
		if len(counted) > max(l.TooMany.Count, l.own.LimitOfRemovals().Of(size)) {
			l.TooMany = record.Share{Count: len(counted), Of: size}
		}
	}
}

func (s *survey) resultOf(l *leaver) Result {
	result := Result{Class: l.own, IsReleased: l.release != nil, IsDrained: l.isDrained(), KeepsObjects: l.keepsObjects()}
	if l.Deleting {
		l.followDeletion(&result)
	} else if wait := s.ask(l); wait != nil {
		result.Why = wait
	} else {
		s.begin(l, &result)
	}
	result.State, result.Effect, result.Needs = l.State, l.Effect, slices.Concat(l.needs, result.Why.Needs)
	if result.State.Removal = l.Removal; l.keepsObjects() {
		result.Effect = record.Effect{IsKnown: true}
	}
	return result
}

func (s *survey) begin(l *leaver, result *Result) {
	if !l.hasBegun() && l.IsPlaced() {
		s.deleting[placeOf(l.Facts)]++
	}
	l.StartedAt = cmp.Or(l.StartedAt, l.Now.UTC().Truncate(time.Second))
	result.Step, result.Finalizers, result.Why = Delete, l.finalizersToKeep(), l.explainDeletion()
	if result.Sources, _ = l.pinHooks(); result.Sources != nil {
		result.Finalizers = lockingSpec(result.Finalizers)
	}
}
