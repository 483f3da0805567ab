package history

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// The removals of one group are one rollout for as long as any is pending, held or not. An Application is syncing in
// that from when the agent deletes it, and done once it is gone.

// IsRemoval reports whether the rollout deletes its Applications.
func (a *Account) IsRemoval() bool { return a.Key == change.RemoveKey }

func seriesOfRemovals(group string) seriesID {
	return seriesID{group: group, part: change.RemoveKey.Part, kind: rule.ChangeRemove}
}

// leaverAt returns nil for an Application that is not leaving.
func (a *advance) leaverAt(position int) *Leaver { return a.leavers[a.Applications[position].Name] }

func (a *advance) followRemoval(l *Leaver) {
	r := a.removalOf(l)
	if r == nil {
		return
	}
	position := a.positionOf(l.Name, l.Cluster)
	if !r.Stages.at(position).isActive() {
		a.move(r, position, waiting)
		r.add(Entry{Kind: Dropped, Stamp: record.Stamp{At: a.now}, Applications: []string{l.Name}})
	}
	switch s := r.Stages.at(position); {
	case s == syncing && l.StartedAt.IsZero(): // The deletion was refused.
		a.move(r, position, waiting)
	case s == waiting && !l.StartedAt.IsZero():
		a.move(r, position, syncing)
		a.beginRemoval(r, l, position)
	}
}

// removalOf returns the group's open one, and opens one if need be. It is nil if none may be opened.
func (a *advance) removalOf(l *Leaver) *Rollout {
	id := seriesOfRemovals(l.Group)
	if series := a.series[id]; len(series) > 0 && series[len(series)-1].IsOpen() {
		return series[len(series)-1]
	} else if len(a.open) >= maxOpen {
		return nil
	}
	a.LastID++
	r := &Rollout{
		Account: Account{ID: a.LastID, Group: l.Group, Class: l.Class, Key: change.RemoveKey, Changes: []string{string(rule.ChangeRemove)}, StartedAt: a.now},
		Claim:   change.Claim{rule.ChangeRemove},
	}
	a.Rollouts, a.series[id] = append(a.Rollouts, r), append(a.series[id], r)
	return r
}

func (a *advance) beginRemoval(r *Rollout, l *Leaver, position int) {
	r.Syncs.set(position, l.StartedAt, setting{Wave: l.Wave})
	if l.Wave != "" && !slices.ContainsFunc(r.Waves, func(w Wave) bool { return w.Name == l.Wave }) {
		r.Waves = append(r.Waves, Wave{Name: l.Wave, StartedAt: l.StartedAt})
	}
	if l.IsDrained {
		r.add(Entry{Kind: Release, Stamp: record.Stamp{By: "the enrollment of its cluster", At: l.StartedAt}, Applications: []string{l.Name}})
	}
	r.add(Entry{Kind: Deletion, Stamp: record.Stamp{At: l.StartedAt, Reason: l.Effect}, Applications: []string{l.Name}})
}

// concludeRemoval is conclude for a removal. An Application that is made again after its deletion has been removed all the same.
func (a *advance) concludeRemoval(r *Rollout, members []*Member) {
	busyWaves := map[string]bool{}
	for position, s := range r.Stages {
		leaver, member := a.leaverAt(position), members[position]
		at, with, _ := r.Syncs.get(position)
		switch {
		case !s.isActive():
		case leaver != nil:
			busyWaves[leaver.Wave] = true
		case member != nil && member.Reason.IsUnreadable():
			busyWaves[member.Wave] = true
		case member != nil && member.CreatedAt.Before(cmp.Or(at, a.now)):
			a.move(r, position, returned)
			r.add(Entry{Kind: Returned, Stamp: record.Stamp{At: a.now}, Applications: []string{member.Name}})
		case s == syncing:
			with.Deployed = true
			r.Syncs.set(position, a.now, with)
			a.move(r, position, done)
		default:
			a.move(r, position, deleted)
		}
	}
	if a.sumUp(r, busyWaves); r.Outcome == Superseded { // People have deleted them.
		r.Outcome, r.SupersededBy = Finished, 0
	}
}
