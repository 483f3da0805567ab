package record

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Outcome is where a full sync stands.
type Outcome string

// The outcomes.
const (
	Running Outcome = "Running"
	// Applied has succeeded, and has not been seen Healthy yet.
	Applied Outcome = "Applied"
	// Closed needs no more attention.
	Closed   Outcome = "Closed"
	Failed   Outcome = "Failed"
	TimedOut Outcome = "TimedOut"
	// Interrupted did not finish and may be tried again: it was superseded, or failed and was resumed.
	Interrupted Outcome = "Interrupted"
)

// Attempt is the latest full sync, by anyone.
type Attempt struct {
	Key     string        `json:"key"`
	Purpose Purpose       `json:"purpose,omitempty"`
	Inputs  change.Inputs `json:"inputs"`
	Outcome Outcome       `json:"outcome"`
	Message string        `json:"message,omitempty"`
	// Changes are what it deploys, as against the baseline before it.
	Changes Changes `json:"changes,omitempty"`
	// Classes stood for Changes in version 1.
	Classes []string `json:"classes,omitempty"`
	// Wave is the one that the Application was in when the sync began. It moves to Syncs.Wave once that has succeeded.
	Wave string `json:"wave,omitempty"`
	// Tool names who has started an automated sync that is not the agent's.
	Tool string `json:"tool,omitempty"`
	// Bypassed sums up the held changes that someone else's sync brings, and BypassedKey is their change.KeyOfAll.
	Bypassed    string     `json:"released,omitempty"`
	BypassedKey change.Key `json:"releasedKey,omitzero"`
	// DefersPruning is the intent's.
	DefersPruning bool `json:"defersPruning,omitempty"`
	// StartedAt is moved on by the time that it has waited for a person, or for a sync window.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// SuspendedSince is set while the Application is Suspended after the sync.
	SuspendedSince time.Time `json:"suspendedSince,omitzero"`
}

// HasFailed reports whether the sync ended badly and nobody has resumed it.
func (a Attempt) HasFailed() bool { return a.Outcome == Failed || a.Outcome == TimedOut }

// Unfinished reports whether the cluster may hold a part of the sync.
func (a Attempt) Unfinished() bool {
	return a.HasFailed() || a.Outcome == Running || a.Outcome == Interrupted
}

// IsCreation reports whether the sync is a first deployment.
func (a *Attempt) IsCreation() bool {
	return slices.ContainsFunc(a.Changes, func(c Change) bool { return c.Key == change.CreateKey })
}

// Lacks reports whether the sync is without a change.
func (a *Attempt) Lacks(c change.Change) bool { return !a.Inputs.Has(c) }

// Event is something that can happen to an attempt.
type Event string

// The events.
const (
	SyncSucceeded Event = "SyncSucceeded"
	SyncFailed    Event = "SyncFailed"
	// SyncTimedOut and SyncInterrupted are the end of a sync that the agent has terminated.
	SyncTimedOut    Event = "SyncTimedOut"
	SyncInterrupted Event = "SyncInterrupted"
	// NothingRendered is the success of a sync that deferred its pruning, and applied no object.
	NothingRendered Event = "NothingRendered"
	TurnedHealthy   Event = "TurnedHealthy"
	PruneFailed     Event = "PruneFailed"
	// Retried and PruneRetried are a person's resume.
	Retried      Event = "Retried"
	PruneRetried Event = "PruneRetried"
	// Overtaken means that what the sync was to deploy is no longer wanted.
	Overtaken Event = "Overtaken"
	// Recreated means that the Application was deleted and made again.
	Recreated Event = "Recreated"
)

// Transitions has, for each outcome, where each event leads. Every attempt begins as Running.
var Transitions = map[Outcome]map[Event]Outcome{
	Running: {
		SyncSucceeded: Applied, SyncFailed: Failed, SyncTimedOut: TimedOut, SyncInterrupted: Interrupted,
		NothingRendered: Closed, Overtaken: Closed, Recreated: Interrupted,
	},
	Applied:     {TurnedHealthy: Closed, PruneFailed: Failed, Recreated: Closed},
	Closed:      {PruneFailed: Failed},
	Failed:      {Retried: Interrupted, PruneRetried: Closed, Overtaken: Closed},
	TimedOut:    {Retried: Interrupted, Overtaken: Closed},
	Interrupted: {Overtaken: Closed},
}

// After returns the attempt as an event leaves it. An event that Transitions does not list changes nothing.
func (a Attempt) After(event Event) Attempt {
	if outcome, listed := Transitions[a.Outcome][event]; listed {
		a.Outcome = outcome
	}
	return a
}
