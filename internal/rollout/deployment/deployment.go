// Package deployment follows an Application's operations, by anyone, and knows from them what is deployed. It writes
// record.Syncs: the baseline, the last attempt, the timers of a running operation, and the objects that are left to prune.
//
// It does not know what a change is to the policy. Where an attempt has to be described, the caller does that.
// What other packages must hear of, it returns as an Event.
//
// It is pure, and may import evidence and what that does.
package deployment

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// State is the package's part of the record.
type State = record.Syncs

// Facts are what it takes to read a sync.
type Facts struct {
	*evidence.Facts
	// Wanted are the desired inputs with their render and their inspected files, and Verdicts are those on their commits.
	Wanted   change.Inputs
	Verdicts []change.Verdict
	// IsFirstSight is true while a new record is filled from what Argo CD remembers.
	IsFirstSight bool
	// Describe says what a sync of some inputs changes over the state's baseline, and sums up which of that was held.
	Describe func(state *State, inputs change.Inputs) (changes record.Changes, held record.Change)
}

// An Event is something that has happened to an Application's deployments, which bears on other parts of its record.
type Event interface{ isEvent() }

// Began is the start of a full sync, or the first that the agent hears of it.
type Began struct {
	// After is the sync before it.
	After record.Attempt
}

// Described comes once the changes of that sync are known, and again when Argo CD has resolved its revisions.
type Described struct{ Changes record.Changes }

// Deployed is the success of a full sync.
type Deployed struct {
	// Before is the state with the sync's attempt, and with the baseline that it has replaced.
	Before *State
	// Inputs are what it has deployed. They are not resolved for a sync of local manifests.
	Inputs change.Inputs
	// Automated is false for a person's sync.
	Automated bool
	Stamp     record.Stamp
	// Unwatched is true if the sync was there before the record, so that nothing is known of how the one before it turned out.
	Unwatched bool
}

// Repaired is the end of a repair, which is the Application's last operation.
type Repaired struct{ Intent *record.Intent }

// Recreated means that the Application was deleted and made again, and keeps its record.
type Recreated struct{}

// Restored means that the Application has come back from a backup, just as its record knows it.
type Restored struct{}

// FoundRollback means that the last operation of an Application whose record was lost is a rollback of the agent's.
type FoundRollback struct {
	To change.Inputs
	At time.Time
}

// Retried is a person's `argosync retry`.
type Retried struct{}

func (Began) isEvent()         {}
func (Described) isEvent()     {}
func (Deployed) isEvent()      {}
func (Repaired) isEvent()      {}
func (Recreated) isEvent()     {}
func (Restored) isEvent()      {}
func (FoundRollback) isEvent() {}
func (Retried) isEvent()       {}
