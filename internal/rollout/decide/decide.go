// Package decide works out what the agent should do about one target, and why each Application waits.
//
// It is the pipeline of the other packages in rollout, each of which writes its own part of the record. Decide runs one pass:
//
//  1. takeCensus finds the Applications that the set no longer generates. They skip the steps up to decideRemovals.
//  2. openBook has package bookkeeping take in who has left, what people have ended, and whether anything is lost.
//  3. update takes each Application through the steps that need no other: evidence, deployment, pending, content and drift.
//  4. judge has package outcome judge each, and package waves sum up what they need to know of each other.
//  5. stateOf works out one named state for an Application. It asks the gates, and changes nothing.
//  6. act turns that state into at most one write.
//  7. decisionOf has package report give the status, and the transitions that Events and metrics come from.
//  8. decideRemovals has package removal take those that are leaving through its gates.
//  9. closeBook enters the verdicts, the passes and the history in the next ledger.
//
// The package reads no clock and makes no call: what it must learn, it returns as evidence.Requests.
package decide

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// Input is the world as one pass sees it.
type Input struct {
	Target Target
	// Fleet finds what the target's Applications require.
	Fleet Fleet
	// Windows has the sync windows of each project that exists.
	Windows map[string]window.Windows
	// PauseAll is the pause that covers every target, if any.
	PauseAll *record.Pause
	// JournalOfAll has the commands to every target, and Subscriptions those of each project to notices. Both are for the history.
	JournalOfAll  record.Journal
	Subscriptions map[string][]observed.Subscription
	// Archive is the target's stored history, which may be nil. It is read only for a target that has no ledger.
	Archive *history.History
	// Offline is true if the agent has no Argo CD account.
	Offline bool
	Now     time.Time
}

// Output is what a pass wants done.
type Output struct {
	// Decisions has one entry for each Application, but for those that are being deleted without a removal.
	Decisions []Decision
	// Ledger is nil if it has not changed. The caller stores it before any record or action, and does neither if it cannot.
	Ledger *ledger.Ledger
	evidence.Requests
	// Consulted lists what the pass looked up in the Fleet, whether it exists or not.
	Consulted []observed.Ref
}

// Decision is about one Application. The caller stores Record before it takes Action,
// and takes Action only if the Application still has the resourceVersion that was judged.
type Decision struct {
	Application *observed.Application
	Record      record.Record
	Action      Action
	// Finalizers are those that a Remove leaves on the Application. Sources replace those of its spec, unless they are nil.
	Finalizers  []string
	Sources     []change.Source
	Status      status.Status
	Transitions report.Transitions
}

// HasRecord is false until anything is known of the Application. Its Record must then not be stored.
func (d *Decision) HasRecord() bool {
	return d.Record.UID == d.Application.UID || d.Application.IsSubjectOf(d.Record.Removal)
}

// WriteFailed corrects a Decision whose Action was refused.
func (d *Decision) WriteFailed(err error) {
	d.Status = report.WriteFailed(d.Status, err)
	d.Transitions = report.Transitions{OnStatus: report.OfStatus(d.Application, d.Status)}
}

// Action is a write to an Application.
type Action string

// The actions.
const (
	None Action = ""
	// Start requests the operation in Record.Intent.
	Start Action = "start"
	// Terminate ends the running operation, for the cause in Record.Timers.Termination.
	Terminate Action = "terminate"
	// Restore replaces the last operation's result with Record.SavedResult, which may be empty, and requests a refresh.
	Restore Action = "restore"
	// Remove deletes the Application.
	Remove Action = "remove"
)

// pass carries one call of Decide.
type pass struct {
	*Input
	memory   *Memory
	evidence *evidence.Pass
	targets  *targets
	own      *target
	book     *bookkeeping.Book
	// census is nil unless the agent removes the target's Applications.
	census *evidence.Census
}

// Decide runs one pass. Give it the same Memory for each pass over one target.
func Decide(input Input, memory *Memory) Output {
	p := &pass{Input: &input, memory: memory}
	p.evidence = memory.Begin(input.Now, input.Target.Policy != nil && input.Target.Policy.Observe || input.Target.PolicyError != nil)
	p.takeCensus()
	p.targets = targetsOf(p.Target, p.Fleet, p.Offline, false)
	p.own = p.targets.own
	p.openBook()
	for _, a := range p.own.apps {
		p.update(a)
	}
	s := p.judge()

	// One by one, since a sync that starts may take the last slot of its wave.
	decisions, progress := make([]Decision, len(p.own.apps)), make([]history.Member, len(p.own.apps))
	for i, a := range p.own.apps {
		current := stateOf(s, a)
		decisions[i], progress[i] = p.decisionOf(a, current, p.act(s, a, current))
	}
	removals, leaving := p.decideRemovals()
	decisions = append(decisions, removals...)
	next := p.closeBook(s, progress, leaving)
	p.evidence.Meet(s.Needs()...)
	p.evidence.Meet(s.requirements.Needs()...)
	memory.forgetUnseen()
	return Output{Decisions: decisions, Ledger: next, Requests: p.evidence.End(), Consulted: p.targets.consulted}
}
