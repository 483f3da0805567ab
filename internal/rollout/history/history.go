// Package history is the part of a target's ledger that tells what has happened: each change's way through the waves,
// when each Application got it, and who did what. Advance compares it with the present facts, so a restart neither
// loses nor repeats an entry. It also makes the notices that tell people of a rollout's events, of held changes and of drift.
//
// Rollouts that the ledger no longer needs move to an archive of the same form. What people read is the two joined.
// Every release opens what an earlier one has stored, so a JSON name never changes.
//
// It is pure, and may import record, status, observed, change, policy, rule, manifest and problem.
package history

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// History is that of one target.
type History struct {
	// Version is that of an archive.
	Version int `json:"version,omitempty"`
	// Since is when the record began. A sync that had ended by then is no rollout.
	Since     time.Time `json:"since"`
	UpdatedAt time.Time `json:"updatedAt"`
	LastID    int       `json:"lastID,omitempty"`
	// Rollouts are in order of ID.
	Rollouts []*Rollout `json:"rollouts,omitempty"`
	// Commands are those that concerned no rollout, such as a pause of an idle set.
	Commands Log `json:"commands,omitzero"`
	// Applications gives each a position, by which rollouts know it.
	Applications []Application `json:"applications,omitempty"`
	// LastCommand and LastCommandToAll are the IDs up to which the two journals have been read.
	LastCommand      string `json:"lastCommand,omitempty"`
	LastCommandToAll string `json:"lastCommandToAll,omitempty"`

	// Notices are the latest, oldest first.
	Notices []Notice `json:"notices,omitempty"`
	// HeldTold has the marks of the held changes that people have been told of, each with an Application that holds it.
	HeldTold map[string]string `json:"heldTold,omitempty"`
	// DriftTold has those of drifted objects, each with the time when its drift ended, if it has.
	DriftTold map[string]time.Time `json:"driftTold,omitempty"`
}

// Application is one that has taken part in a rollout.
type Application struct {
	Name string `json:"name"`
	// Cluster is the one that it last synced to, or else its destination.
	Cluster string `json:"cluster,omitempty"`
	// Sync is a checksum of the ID of its last sync that is accounted for.
	Sync uint32 `json:"sync,omitempty"`
}

// Outcome is where a rollout stands.
type Outcome string

// The outcomes. A rollout that has failed or was rolled back is under way again if someone resumes it.
const (
	UnderWay Outcome = "UnderWay"
	Finished Outcome = "Finished"
	Failed   Outcome = "Failed"
	// RollingBack lasts until every Application that is to roll the change back has done so.
	RollingBack Outcome = "RollingBack"
	RolledBack  Outcome = "RolledBack"
	Superseded  Outcome = "Superseded"
	// Withdrawn is a removal whose Applications are all generated again.
	Withdrawn Outcome = "Withdrawn"
)

// Rollout is one change on its way through one group, under one class.
type Rollout struct {
	Account
	// KeyText stood for the Key in an earlier release, and is only kept.
	KeyText string `json:"key,omitempty"`
	// Claim finds the class again if that is renamed.
	Claim  change.Claim `json:"claim,omitempty"`
	Stages stages       `json:"stages"`
	Syncs  syncs        `json:"syncs,omitzero"`
	// Told has the events that have had a notice. EndUntold is true while the one about its end has to wait.
	Told      []string `json:"told,omitempty"`
	EndUntold bool     `json:"endUntold,omitempty"`
}

// Account is what people are told of a rollout.
type Account struct {
	// ID counts from 1 in each target.
	ID    int    `json:"id"`
	Group string `json:"group,omitempty"`
	// Class is empty for a held change that a person or a tool has synced.
	Class string `json:"class,omitempty"`
	// Key is zero for a rollout of an earlier release whose change could not be found again.
	Key change.Key `json:"change,omitzero"`
	// Changes has the first few summaries. They differ where Applications come from different revisions.
	Changes []string `json:"changes"`
	Outcome Outcome  `json:"outcome"`
	// SupersededBy is the ID of the rollout that has taken its place, if there is one.
	SupersededBy int       `json:"supersededBy,omitempty"`
	StartedAt    time.Time `json:"startedAt"`
	// EndedAt is zero while any Application has yet to take the change, even if a failure halts it.
	EndedAt time.Time `json:"endedAt,omitzero"`
	// Waves are those that have started.
	Waves []Wave `json:"waves,omitempty"`
	Log
}

// Wave runs from its first sync until each of its Applications is Healthy and checked, or out of the rollout.
type Wave struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
}

// IsOpen is true while the rollout waits for any Application.
func (r *Rollout) IsOpen() bool { return r.EndedAt.IsZero() }

// IsOverBefore reports whether the rollout had ended before a moment, and has had no sync and no entry since.
func (r *Rollout) IsOverBefore(moment time.Time) bool {
	if r.IsOpen() || !r.EndedAt.Before(moment) {
		return false
	}
	isLateSync := func(seconds int64) bool {
		return !r.Syncs.Base.Add(time.Duration(seconds) * time.Second).Before(moment)
	}
	return !slices.ContainsFunc(r.Syncs.At, isLateSync) && !slices.ContainsFunc(r.Entries, func(e Entry) bool { return !e.At.Before(moment) })
}

// Clone returns a copy that shares nothing which Advance edits.
func (h *History) Clone() *History {
	clone := *h
	clone.Applications, clone.Notices, clone.Commands = slices.Clone(h.Applications), slices.Clone(h.Notices), h.Commands.clone()
	clone.HeldTold, clone.DriftTold, clone.Rollouts = maps.Clone(h.HeldTold), maps.Clone(h.DriftTold), nil
	for _, r := range h.Rollouts {
		copied := *r
		copied.Changes, copied.Waves, copied.Log = slices.Clone(r.Changes), slices.Clone(r.Waves), r.clone()
		copied.Stages, copied.Syncs, copied.Told = slices.Clone(r.Stages), r.Syncs.clone(), slices.Clone(r.Told)
		clone.Rollouts = append(clone.Rollouts, &copied)
	}
	return &clone
}

// Recent lists the rollouts of a group that have one subject, newest first.
func (h *History) Recent(group string, subject change.Key) (found []*Rollout) {
	for _, r := range slices.Backward(h.Rollouts) {
		if r.Group == group && r.Key.Subject() == subject {
			found = append(found, r)
		}
	}
	return found
}

// OpenWith returns the keys of the open rollouts that each Application has yet to take, or has taken.
func (h *History) OpenWith() map[string][]change.Key {
	keys := map[string][]change.Key{}
	for _, r := range list.Where(h.Rollouts, (*Rollout).IsOpen) {
		for position, s := range r.Stages {
			if name := h.Applications[position].Name; s.isActive() || s == done {
				keys[name] = append(keys[name], r.Key)
			}
		}
	}
	return keys
}

// RolloutsOf returns those that an Application has taken part in.
func (h *History) RolloutsOf(application string) []*Rollout {
	positions := h.positionsOf(application)
	return list.Where(h.Rollouts, func(r *Rollout) bool {
		return slices.ContainsFunc(positions, func(position int) bool { return r.Stages.at(position) != absent })
	})
}

// HasTaken reports whether an Application has deployed a rollout's change, and was Healthy and checked with it.
func (h *History) HasTaken(r *Rollout, application string) bool {
	return slices.ContainsFunc(h.positionsOf(application), func(position int) bool { return r.Stages.at(position) == done })
}

func (h *History) positionsOf(application string) (positions []int) {
	for position := range h.Applications {
		if h.Applications[position].Name == application {
			positions = append(positions, position)
		}
	}
	return positions
}

// Members counts a rollout's Applications, and names those that it has gone on without and that have not caught up.
func (h *History) Members(r *Rollout) (count int, behind []string) {
	for position, s := range r.Stages {
		if s != absent {
			count++
		}
		if s == leftBehind {
			behind = append(behind, h.Applications[position].Name)
		}
	}
	return count, behind
}
