// Package record defines what the agent remembers and what people tell it, as versioned JSON.
package record

import (
	"encoding/json"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Record is the agent's memory of one Application. A copy shares its pointers, slices and maps,
// so replace those and never edit them.
type Record struct {
	Version int `json:"version"`
	// UID tells the Application from an earlier one of the same name.
	UID string `json:"uid"`

	// Baseline is what was last deployed in full, by anyone, and Previous is what it replaced.
	Baseline *change.Inputs `json:"baseline,omitempty"`
	Previous *change.Inputs `json:"previous,omitempty"`
	// New is true from seeing that nothing was ever deployed until there is a baseline.
	New bool `json:"new,omitempty"`
	// History is the number of the newest history entry that Baseline accounts for.
	History int64 `json:"history,omitempty"`
	// HealthySince starts the soak.
	HealthySince time.Time `json:"healthySince,omitzero"`
	// Soaks has an earlier start for each class that the latest deployments had nothing of.
	Soaks map[string]time.Time `json:"soaks,omitempty"`

	Intent  *Intent `json:"intent,omitempty"`
	Attempt Attempt `json:"attempt,omitzero"`
	Clocks  Clocks  `json:"clocks,omitzero"`
	// SavedResult is the operationState of the last real sync, while an errand has its place.
	SavedResult json.RawMessage `json:"savedResult,omitempty"`

	// Offers are the changes that a person can approve now.
	Offers []Offer `json:"offers,omitempty"`
	// Inert says, for each pair of renders that was compared, whether they are the same.
	Inert     map[string]bool `json:"inert,omitempty"`
	Preflight Preflight       `json:"preflight,omitzero"`

	// Request is the ID of the last Request that was taken up.
	Request  string         `json:"request,omitempty"`
	Rollback *change.Inputs `json:"rollback,omitempty"`
	Rejected Rejection      `json:"rejected,omitzero"`

	Drift Drift `json:"drift,omitzero"`
}

// Purpose is why the agent starts an operation.
type Purpose string

// The purposes.
const (
	Rollout  Purpose = "rollout"
	Rollback Purpose = "rollback"
	// Rehearsal is a dry run, to learn whether a sync with pinned inputs would prune everything.
	Rehearsal Purpose = "rehearsal"
	// Probe is a dry run at the baseline, to find drift.
	Probe Purpose = "drift-probe"
	// Repair is a partial sync at the baseline.
	Repair Purpose = "drift-repair"
)

// IsErrand reports whether the operation leaves the baseline where it is.
func (p Purpose) IsErrand() bool { return p == Rehearsal || p == Probe || p == Repair }

// Intent is an operation that the agent is about to request.
type Intent struct {
	ID      string        `json:"id"`
	Purpose Purpose       `json:"purpose"`
	Inputs  change.Inputs `json:"inputs"`
	// Precondition is the Application's resourceVersion. Once that has moved on, the request has been made or never will be.
	Precondition string `json:"precondition"`
	// Summary says what the operation is for, as in "chart 1.1.0 -> 1.2.0".
	Summary string `json:"summary,omitempty"`
	// Objects are those that a repair applies.
	Objects []rule.Object `json:"objects,omitempty"`
	// Live is the digest of the live objects that a probe judges.
	Live string `json:"live,omitempty"`
}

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
	Classes []string      `json:"classes,omitempty"`
	Outcome Outcome       `json:"outcome"`
	Message string        `json:"message,omitempty"`
	// StartedAt is moved on by the time that a sync window parked the sync.
	StartedAt time.Time `json:"startedAt,omitzero"`
}

// HasFailed reports whether the sync ended badly and nobody has resumed it.
func (a Attempt) HasFailed() bool { return a.Outcome == Failed || a.Outcome == TimedOut }

// Unfinished reports whether the cluster may hold a part of the sync.
func (a Attempt) Unfinished() bool {
	return a.HasFailed() || a.Outcome == Running || a.Outcome == Interrupted
}

// Clocks time one operation.
type Clocks struct {
	Operation   string        `json:"operation"`
	Parked      time.Duration `json:"parked,omitempty"`
	ParkedSince time.Time     `json:"parkedSince,omitzero"`
	Objects     []ObjectClock `json:"objects,omitempty"`
	Ending      *Ending       `json:"ending,omitempty"`
}

// ObjectClock says since when an object has had a status.
type ObjectClock struct {
	rule.Object
	Status rule.Health `json:"status"`
	Since  time.Time   `json:"since"`
}

// Ending is the decision to terminate an operation.
type Ending struct {
	Outcome Outcome `json:"outcome"`
	Rule    string  `json:"rule,omitempty"`
	// Object is the one whose timeout ran out, if any.
	Object  rule.Object   `json:"object,omitzero"`
	After   time.Duration `json:"after"`
	Message string        `json:"message"`
}

// Offer is one class's pending change, which waits for an Approval with the same ID.
type Offer struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	Wave  string `json:"wave"`
	// Change is the digest of the exact inputs.
	Change  string `json:"change"`
	Summary string `json:"summary"`
}

// Preflight is the outcome of a rehearsal of the inputs with this digest.
type Preflight struct {
	Inputs           string    `json:"inputs"`
	PrunesEverything bool      `json:"prunesEverything,omitempty"`
	Error            string    `json:"error,omitempty"`
	At               time.Time `json:"at"`
}

// Rejection lists the inputs, by ID, that a person has rolled back.
type Rejection struct {
	IDs []string `json:"ids"`
	// Revisions are those of the last target that had them.
	Revisions []string `json:"revisions,omitempty"`
	Stamp
}

// Drift is how the cluster differs from the baseline.
type Drift struct {
	Objects []rule.Object `json:"objects,omitempty"`
	// Live is the digest of the live objects as they were when Objects was found by a probe.
	Live     string    `json:"live,omitempty"`
	ProbedAt time.Time `json:"probedAt,omitzero"`
	// Error is why the last probe or repair failed.
	Error   string    `json:"error,omitempty"`
	Repairs []Repairs `json:"repairs,omitempty"`
	// Released are the objects that a person has synced ahead of the baseline.
	Released []rule.Object `json:"released,omitempty"`
	// ReleasedBy is the last partial sync that Released accounts for.
	ReleasedBy string `json:"releasedBy,omitempty"`
}

// Repairs counts the repairs of one object that did not last.
type Repairs struct {
	rule.Object
	Count int       `json:"count"`
	At    time.Time `json:"at"`
}

// RollbackTo returns the inputs that a rollback would deploy and those it would reject, or nil.
// After a sync that did not finish, it goes back to the baseline.
func (r Record) RollbackTo() (to, from *change.Inputs) {
	to, from = r.Previous, r.Baseline
	if r.Attempt.Unfinished() && r.Attempt.Purpose != Rollback && r.Baseline != nil && !r.Attempt.Inputs.Equal(*r.Baseline) {
		to, from = r.Baseline, &r.Attempt.Inputs
	}
	if to == nil || from == nil {
		return nil, nil
	}
	return to, from
}
