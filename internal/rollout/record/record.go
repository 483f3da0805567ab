// Package record defines what the agent remembers and what people tell it, as versioned JSON.
// Every release opens what an earlier one has stored, so a JSON name never changes.
//
// It is pure, and may import change, check, policy, rule, manifest and problem.
package record

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Record is the agent's memory of one Application. Each of its parts has one package that writes it, which the part's
// tag names and `make lint` enforces. A copy shares its pointers, slices and maps, so replace those and never edit them.
type Record struct {
	Version int `json:"version"`
	// Request is the ID of the last Request that was taken up.
	Request string `json:"request,omitempty" writer:"decide"`

	Syncs      `writer:"deployment"`
	Pending    `writer:"pending"`
	Results    `writer:"outcome"`
	Straggling `writer:"waves"`
	Turnover   `writer:"removal"`
	Content    Content `json:"content,omitzero" writer:"content"`
	Drift      Drift   `json:"drift,omitzero" writer:"drift"`
}

// Syncs is what has been deployed, and the operations that are planned or under way.
type Syncs struct {
	// UID tells the Application from an earlier one of the same name.
	UID string `json:"uid"`
	// SetUID is that of the set which generates the Application, if any.
	SetUID string `json:"setUID,omitempty"`

	// Baseline is what was last deployed in full, by anyone.
	Baseline *change.Inputs `json:"baseline,omitempty"`
	// Previous stood for Results.Earlier up to version 2.
	Previous *change.Inputs `json:"previous,omitempty"`
	// Deployment identifies the sync that deployed Baseline, and so its snapshot.
	Deployment string `json:"deployment,omitempty"`
	// Wave is the one that the Application was in at that sync, if that is known.
	Wave string `json:"wave,omitempty"`
	// New is true from seeing that nothing was ever deployed until a sync. With a baseline, the Application was deleted and made again.
	New bool `json:"new,omitempty"`
	// History is the number of the newest history entry that Baseline accounts for.
	History int64 `json:"history,omitempty"`
	// Outdated is the key of an operation that a restore has brought back, and that is older than Attempt.
	Outdated string `json:"outdated,omitempty"`

	Intent  *Intent `json:"intent,omitempty"`
	Attempt Attempt `json:"attempt,omitzero"`
	Timers  Timers  `json:"clocks,omitzero"`
	// SavedResult is the operationState of the last real sync, while a repair or a prune has its place.
	SavedResult json.RawMessage `json:"savedResult,omitempty"`

	// RendersNothing is the digest of inputs that were found to render no objects.
	RendersNothing string `json:"rendersNothing,omitempty"`
	// ToPrune are the objects that the last sync has left for a Prune.
	ToPrune []manifest.Object `json:"toPrune,omitempty"`
	Guards  Guards            `json:"guards,omitzero"`
}

// LacksBaseline reports whether something may be deployed, and nothing says what.
func (s *Syncs) LacksBaseline() bool { return s.Baseline == nil && !s.New }

// RunsBaseline reports whether the cluster is as the baseline's sync has left it.
func (s *Syncs) RunsBaseline() bool { return s.Baseline != nil && !s.New && !s.Attempt.Unfinished() }

// Tried returns the inputs of a rollout or a person's sync that did not finish, or else the baseline, which may be nil.
func (s *Syncs) Tried() *change.Inputs {
	if s.Baseline != nil && s.Attempt.Unfinished() && s.Attempt.Purpose != Rollback && s.Attempt.Inputs.IsResolved() {
		return &s.Attempt.Inputs
	}
	return s.Baseline
}

// Pending is what is known of the changes that are not deployed, and what people have said of them.
type Pending struct {
	// Compared says what is known of each pending commit's likeness to the baseline's, by a digest of both.
	Compared map[string]manifest.Likeness `json:"compared,omitempty"`
	// Inert has the digests of the pending commits that change nothing, so that a sync which brings one is not said to.
	Inert map[string]bool `json:"inert,omitempty"`
	// Commits has the verdicts on the pending commits, where a class inspects them.
	Commits Commits `json:"commits,omitzero"`
	// Tracking is by the digest of a chart or a repository.
	Tracking map[string]Tracking `json:"footings,omitempty"`

	// SameCommits has the pending commits, each with the first that deployed the same.
	SameCommits []SameCommit `json:"sameCommits,omitempty"`
	// Start is what the first sync of a New Application deploys.
	Start *change.Inputs `json:"start,omitempty"`
	// PendingApprovals are the changes that a person can approve now.
	PendingApprovals []PendingApproval `json:"offers,omitempty"`
	Releasable       *Releasable       `json:"offer,omitempty"`
	Release          *Release          `json:"release,omitempty"`
	// ReleaseRequest is the ID of the last one that was taken up.
	ReleaseRequest string    `json:"releaseRequest,omitempty"`
	Rejected       Rejection `json:"rejected,omitzero"`
}

// SameCommit ties a pending commit to the first one with its content, so that consent and history outlast unrelated commits.
type SameCommit struct {
	Origin string `json:"origin"`
	Latest string `json:"latest"`
	First  string `json:"first"`
	// IDs are those that the change had when it was first pending.
	IDs []string `json:"ids"`
}

// Results is how the deployments have turned out, and what is to be rolled back.
type Results struct {
	// IsGood is true once the baseline has turned Healthy and passed its checks, and until it fails.
	IsGood bool `json:"good,omitempty"`
	// Earlier has the last few good deployments before the baseline, oldest first.
	Earlier []Deployment `json:"earlier,omitempty"`
	// HealthySince starts the soak.
	HealthySince time.Time `json:"healthySince,omitzero"`
	// Soaks has an earlier start for each class that the latest deployments had nothing of.
	Soaks map[string]time.Time `json:"soaks,omitempty"`
	// SoakBreak says what last ended a spell of health since the last sync, as in "was Progressing".
	SoakBreak string `json:"soakBreak,omitempty"`
	// Unreachable is the error of a cluster that has not answered since.
	Unreachable string `json:"unreachable,omitempty"`

	// Rollouts has the automatic changes that it has deployed, for as long as their classes roll out elsewhere.
	Rollouts  Changes    `json:"rollouts,omitempty"`
	Unhealthy *Unhealthy `json:"unhealthy,omitempty"`
	// Failure is the last one. It stays through a retry or a fix, until the Application is Healthy.
	Failure string `json:"failure,omitempty"`
	// Unchecked has the deployed changes that have yet to pass their checks.
	Unchecked Changes    `json:"unchecked,omitempty"`
	Readings  []Readings `json:"readings,omitempty"`

	// Rollback is what a rollback that is due deploys.
	Rollback *change.Inputs `json:"rollback,omitempty"`
	// RollsBackItself is true if a class has asked for Rollback, and no person.
	RollsBackItself bool `json:"rollsBackItself,omitempty"`
	// Undoable has the last deployment of each class that rolls back by itself.
	Undoable []Undo `json:"undoable,omitempty"`
	// Undone has the digests of the last few changes that a class has rolled back, so that it never does twice.
	Undone []string `json:"undone,omitempty"`
}

// Deployment is a good one that another has replaced.
type Deployment struct {
	Inputs     change.Inputs `json:"inputs"`
	ReplacedAt time.Time     `json:"replacedAt,omitzero"`
}

// SoakStart is when the Application turned Healthy with the changes of a class. It is zero while it is not Healthy.
func (r *Results) SoakStart(class string) time.Time { return cmp.Or(r.Soaks[class], r.HealthySince) }

// Straggling is why rollouts may go on without the Application.
type Straggling struct {
	// Tolerated is the key of the last attempt whose failure was within max_failures, while others took the change too.
	Tolerated string `json:"tolerated,omitempty"`
	// Skipped is set from a person's skip until the Application has caught up.
	Skipped *Stamp `json:"skipped,omitempty"`
}

// IsThrough reports whether the last sync, if any, has ended well, the Application has stayed Healthy and passed its
// checks since, and neither a prune nor a rollback is due.
func (r Record) IsThrough() bool {
	if r.Attempt.Outcome != Closed && r.Attempt.Outcome != "" {
		return false
	}
	isProven := r.Unhealthy == nil && len(r.Unchecked) == 0
	return isProven && r.Rollback == nil && len(r.ToPrune) == 0
}

// Purpose is why the agent starts an operation.
type Purpose string

// The purposes.
const (
	Rollout  Purpose = "rollout"
	Rollback Purpose = "rollback"
	// Repair is a partial sync of drifted objects.
	Repair Purpose = "drift-repair"
	// Prune is a partial sync that deletes what a full sync could not be trusted to: see Intent.DefersPruning.
	Prune Purpose = "prune"
)

// IsRepairOrPrune reports whether the agent runs the operation between full syncs. That covers the dry runs of an earlier release.
func (p Purpose) IsRepairOrPrune() bool { return p != "" && p != Rollout && p != Rollback }

// Intent is an operation that the agent is about to request.
type Intent struct {
	ID      string        `json:"id"`
	Purpose Purpose       `json:"purpose"`
	Inputs  change.Inputs `json:"inputs"`
	// Precondition is the Application's resourceVersion. Once that has moved on, the request has been made or never will be.
	Precondition string `json:"precondition"`
	// Replaces has the IDs of earlier intents with the same Precondition. A request whose answer was lost may yet turn out to be one.
	Replaces []string `json:"replaces,omitempty"`
	// Summary says what the operation is for, as in "chart 1.1.0 -> 1.2.0".
	Summary string `json:"summary,omitempty"`
	// Objects are those of a repair or a prune.
	Objects []manifest.Object `json:"objects,omitempty"`
	// FromSnapshot makes a repair apply the snapshot's manifests, and not a render of Inputs.
	FromSnapshot bool `json:"fromSnapshot,omitempty"`
	// Manifest is what such a repair applies in place of the snapshot's, if it is of a Namespace that Argo CD does not track.
	Manifest document.Document `json:"manifest,omitempty"`
	// OwnRender makes Argo CD render Inputs anew for a repair, whatever it has cached.
	OwnRender bool `json:"ownRender,omitempty"`
	// CreatesNamespace gives a repair the sync option CreateNamespace.
	CreatesNamespace bool `json:"createsNamespace,omitempty"`
	// TakesOver is true of a first deployment over the objects of Applications that are no longer generated.
	TakesOver bool `json:"takesOver,omitempty"`
	// DefersPruning leaves the pruning to a Prune. It is for a rollout that may render nothing, and for a sync that would prune what a guard holds.
	DefersPruning bool `json:"defersPruning,omitempty"`
}

// Timers time one operation.
type Timers struct {
	Operation string `json:"operation"`
	// Parked is how long it has waited for a person or a sync window, but for the wait that began at ParkedSince.
	Parked      time.Duration `json:"parked,omitempty"`
	ParkedSince time.Time     `json:"parkedSince,omitzero"`
	Objects     []ObjectTimer `json:"objects,omitempty"`
	Termination *Termination  `json:"ending,omitempty"`
}

// ParkedUntil adds to Parked the wait that was still on at the operation's end, which may be zero.
func (t Timers) ParkedUntil(end time.Time) time.Duration {
	if t.ParkedSince.IsZero() || end.Before(t.ParkedSince) {
		return t.Parked
	}
	return t.Parked + end.Sub(t.ParkedSince)
}

// ObjectTimer says since when an object has had a status.
type ObjectTimer struct {
	manifest.Object
	Status rule.Health `json:"status"`
	Since  time.Time   `json:"since"`
}

// Termination is the decision to terminate an operation.
type Termination struct {
	Outcome Outcome `json:"outcome"`
	Rule    string  `json:"rule,omitempty"`
	// Object is the one whose timeout ran out, if any.
	Object  manifest.Object `json:"object,omitzero"`
	After   time.Duration   `json:"after"`
	Message string          `json:"message"`
}

// Event is what the end of the operation means for its attempt.
func (t Termination) Event() Event {
	if t.Outcome == Interrupted {
		return SyncInterrupted
	}
	return SyncTimedOut
}

// Rejection lists the inputs, by ID, that have been rolled back.
type Rejection struct {
	IDs []string `json:"ids"`
	// Revisions are those of the last desired inputs that had them.
	Revisions []string `json:"revisions,omitempty"`
	Stamp
	// Failed is true if the Stamp's reason is this Application's own failure.
	Failed bool `json:"failed,omitempty"`
}

// Undo is how to take back the last deployment of one class, and leave what others have deployed since.
type Undo struct {
	Claim  change.Claim  `json:"claim"`
	Parts  []change.Part `json:"parts"`
	Before change.Inputs `json:"before"`
}
