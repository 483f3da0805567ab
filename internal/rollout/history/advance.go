package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const maxRounds = 4

// advance carries one call of Advance.
type advance struct {
	*History
	facts Facts
	now   time.Time

	positions map[string]int
	leavers   map[string]*Leaver
	// series has the rollouts of which a later one takes an earlier one's place, oldest first.
	series map[seriesID][]*Rollout
	// open has the rollouts that were open at the start, and those that have changed since.
	open []*Rollout
	// moved has the positions whose stage has changed.
	moved map[*Rollout]map[int]bool
	moves int
	// firstNewID is that of the first rollout which this call opens.
	firstNewID int
	changed    bool
}

// seriesID is the same for changes of which one takes the other's place, such as two versions of a chart.
type seriesID struct {
	group, class string
	part         change.Part
	kind         rule.Change
}

// newSeriesID has no kind for a commit, which may be of another kind to each Application.
func newSeriesID(group, class string, part change.Part, claim change.Claim) seriesID {
	id := seriesID{group: group, class: class, part: part}
	if part != change.Commit && len(claim) > 0 {
		id.kind = claim[0]
	}
	return id
}

// Advance brings the history up to date with the facts, and reports whether that has changed it.
func Advance(h *History, facts Facts, now time.Time) bool {
	a := &advance{
		History: h, facts: facts, now: now.UTC().Truncate(time.Second), firstNewID: h.LastID + 1,
		positions: make(map[string]int, len(h.Applications)), series: map[seriesID][]*Rollout{}, moved: map[*Rollout]map[int]bool{},
	}
	h.Since = cmp.Or(h.Since, a.now)
	if a.index(); facts.IsFresh {
		a.abandon()
	}
	// What one Application opens or overtakes may move those that came before it.
	for range maxRounds {
		if !a.round() {
			break
		}
	}
	a.readJournals()
	a.announce()
	if a.changed {
		h.UpdatedAt = now.UTC()
		members := a.membersByPosition()
		h.trim(func(position int) bool { return members[position] != nil || a.leaverAt(position) != nil })
	}
	return a.changed
}

// abandon ends the open rollouts of a target that was destroyed. None of them has finished.
func (a *advance) abandon() {
	for _, r := range a.open {
		for position, s := range r.Stages {
			if s == failing || s == rollingBack {
				a.move(r, position, abandoned)
			} else if s.isActive() {
				a.move(r, position, dropped)
			}
		}
	}
}

// round reports whether any stage has changed.
func (a *advance) round() bool {
	before := a.moves
	for i := range a.facts.Members {
		a.follow(&a.facts.Members[i])
	}
	for i := range a.facts.Leaving {
		a.followRemoval(&a.facts.Leaving[i])
	}
	members := a.membersByPosition()
	for _, r := range a.open {
		if r.IsRemoval() {
			a.concludeRemoval(r, members)
		} else {
			a.conclude(r, members)
		}
	}
	return a.moves > before
}

func (a *advance) index() {
	a.leavers = make(map[string]*Leaver, len(a.facts.Leaving))
	for i := range a.facts.Leaving {
		a.leavers[a.facts.Leaving[i].Name] = &a.facts.Leaving[i]
	}
	for position, application := range a.Applications {
		a.positions[application.Name] = position
	}
	for _, r := range a.Rollouts {
		id := a.seriesOf(r)
		a.series[id] = append(a.series[id], r)
		if r.IsOpen() {
			a.open = append(a.open, r)
		}
	}
}

// seriesOf has the name that the rollout's class has now.
func (a *advance) seriesOf(r *Rollout) seriesID {
	if r.IsRemoval() {
		return seriesOfRemovals(r.Group)
	}
	id := newSeriesID(r.Group, r.Class, r.Key.Part, r.Claim)
	if r.Class != "" && !strings.HasPrefix(r.Class, releasePrefix) && a.facts.Policy != nil {
		if class := a.facts.Policy.ClassFor(r.Claim...); class != nil {
			id.class = class.Name
		}
	}
	return id
}

// positionOf gives an Application a position if it has none.
func (a *advance) positionOf(name, cluster string) int {
	if _, isListed := a.positions[name]; !isListed {
		a.positions[name], a.Applications = len(a.Applications), append(a.Applications, Application{Name: name, Cluster: cluster})
	}
	return a.positions[name]
}

// membersByPosition has nil for an Application that is gone.
func (a *advance) membersByPosition() []*Member {
	members := make([]*Member, len(a.Applications))
	for i := range a.facts.Members {
		if position, listed := a.positions[a.facts.Members[i].Name]; listed {
			members[position] = &a.facts.Members[i]
		}
	}
	return members
}

func (a *advance) move(r *Rollout, position int, to stage) {
	if a.moved[r] == nil {
		a.moved[r] = map[int]bool{}
		if !slices.Contains(a.open, r) {
			a.open = append(a.open, r)
		}
	}
	r.Stages.set(position, to)
	a.moved[r][position], a.moves, a.changed = true, a.moves+1, true
}

// conclude works out what follows from the stages: the ends of the waves and of the rollout, and the outcome.
func (a *advance) conclude(r *Rollout, members []*Member) {
	busyWaves := map[string]bool{}
	for position, s := range r.Stages {
		switch {
		case s == rollingBack && members[position] == nil:
			a.move(r, position, abandoned)
		case (s == abandoned || s == rolledBack) && members[position] == nil && a.isRetried(r):
			a.move(r, position, deleted)
		case (s == abandoned || s == rolledBack) && members[position] != nil && members[position].Known && members[position].Group != r.Group && a.isRetried(r):
			a.move(r, position, dropped) // It takes the change in its new group's rollout.
		case !s.isActive():
		case members[position] == nil && s == failing:
			a.move(r, position, abandoned)
		case a.leaverAt(position) != nil:
			a.move(r, position, left)
		case members[position] == nil:
			a.move(r, position, deleted)
		default:
			busyWaves[members[position].Wave] = true
		}
	}
	a.sumUp(r, busyWaves)
}

// sumUp is for a rollout whose stages are up to date. busyWaves are those of the Applications that it waits for.
func (a *advance) sumUp(r *Rollout, busyWaves map[string]bool) {
	if a.moved[r] == nil {
		return
	}
	for i := range r.Waves {
		r.Waves[i].EndedAt = a.endOf(r.Waves[i].EndedAt, busyWaves[r.Waves[i].Name])
	}
	r.Outcome, r.EndedAt, r.SupersededBy = r.Stages.outcome(), a.endOf(r.EndedAt, len(busyWaves) > 0), 0
	series := a.series[a.seriesOf(r)]
	if next := slices.Index(series, r) + 1; r.Outcome == Superseded && next < len(series) {
		r.SupersededBy = series[next].ID
	}
}

func (a *advance) endOf(ended time.Time, busy bool) time.Time {
	if busy {
		return time.Time{}
	}
	return cmp.Or(ended, a.now)
}

// isRetried reports whether the rollout was retried after its last failure or rollback, and no verdict still stops an Application in it.
func (a *advance) isRetried(r *Rollout) bool {
	isStopped := func(m Member) bool {
		return m.Group == r.Group && slices.ContainsFunc(m.Pending, func(c Claimed) bool { return c.Key == r.Key && (c.Stop != "" || c.Rejected) })
	}
	for _, e := range slices.Backward(r.Entries) {
		if e.Kind == Failure || e.Kind == Rollback || e.Kind == Retry {
			return e.Kind == Retry && !slices.ContainsFunc(a.facts.Members, isStopped)
		}
	}
	return false
}
