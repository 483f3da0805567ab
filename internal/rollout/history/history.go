// Package history is the record of one target's rollouts: what changed, when each wave ran, and who did what.
// Advance compares it with the present facts, so a restart neither loses nor repeats an entry. Nothing is decided by it.
// It also makes the notices that tell people of a rollout's events, of held changes and of drift.
// Every release opens what an earlier one has stored, so a JSON name never changes.
//
// It is pure, and may import record, status, observed, change, policy, rule, manifest and problem.
package history

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// History is that of one target.
type History struct {
	Version int `json:"version"`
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
	// Sync is a checksum of the ID of its last sync that is accounted for.
	Sync uint32 `json:"sync,omitempty"`
}

// Outcome is where a rollout stands.
type Outcome string

// The outcomes. A rollout that has failed or was rolled back is under way again if someone resumes it.
const (
	UnderWay   Outcome = "UnderWay"
	Finished   Outcome = "Finished"
	Failed     Outcome = "Failed"
	RolledBack Outcome = "RolledBack"
	Superseded Outcome = "Superseded"
)

// Rollout is one change on its way through one group, under one class.
type Rollout struct {
	Account
	// KeyText stood for the Key in an earlier release, and is only kept. keyless is set for such a rollout.
	KeyText string `json:"key,omitempty"`
	keyless *change.Keyless
	// Claim finds the class again if that is renamed.
	Claim  change.Claim `json:"claim,omitempty"`
	Stages stages       `json:"stages"`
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
	// Key is zero for a rollout that an earlier release has begun.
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

func (r *Rollout) isOpen() bool { return r.EndedAt.IsZero() }

func (r *Rollout) part() change.Part {
	if r.keyless != nil {
		return r.keyless.Part
	}
	return r.Key.Part
}

// isOf reports whether this is a rollout of a change that an Application has. s is that Application's stage in it.
func (r *Rollout) isOf(c Claimed, s stage) bool {
	if r.keyless != nil {
		return r.isKeylessOf(c, s)
	}
	return r.Key == c.Key
}

// mayBeOf is for where only the key of a change is known.
func (r *Rollout) mayBeOf(key change.Key) bool {
	if r.keyless != nil {
		return r.keyless.MayBe(key)
	}
	return r.Key == key
}

// Brings reports whether the rollout is to a chart version or a commit, as a person has written it.
// If origin is not empty, it must also be known to be of the chart or repository with that name.
func (r *Rollout) Brings(origin, revision string) bool {
	if r.keyless != nil {
		return origin == "" && r.keyless.MayBring(revision)
	}
	return r.Key.Brings(origin, revision)
}

// RolloutsOf returns those that an Application has taken part in.
func (h *History) RolloutsOf(application string) []*Rollout {
	position := slices.IndexFunc(h.Applications, func(a Application) bool { return a.Name == application })
	return slices.DeleteFunc(slices.Clone(h.Rollouts), func(r *Rollout) bool { return position < 0 || r.Stages.at(position) == absent })
}

// HasTaken reports whether an Application has deployed a rollout's change, and was Healthy and checked with it.
func (h *History) HasTaken(r *Rollout, application string) bool {
	return r.Stages.at(slices.IndexFunc(h.Applications, func(a Application) bool { return a.Name == application })) == done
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
