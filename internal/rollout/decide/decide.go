// Package decide works out what the agent should do about one target, and why each Application waits.
//
// A pass has three steps. It brings each record up to date with what Argo CD reports, sorts each
// Application's pending changes into automatic and held, and then picks at most one action for each.
// It reads no clock and makes no call: what it must learn from Argo CD, it returns as a Question.
package decide

import (
	"fmt"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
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
	// Offline is true if no Question can be answered, because the agent has no Argo CD account.
	Offline bool
	Now     time.Time
}

// Output is what a pass wants done.
type Output struct {
	// Decisions has one entry for each Application that is not being deleted.
	Decisions []Decision
	Refreshes []Refresh
	Queries   []Query
	Watches   []Watch
	// Consulted lists what the pass looked up in the Fleet, whether it exists or not.
	Consulted []observed.Ref
	// Wake is when to decide again even if nothing changes, or the zero time.
	Wake time.Time
}

// Decision is about one Application. The caller stores Record before it takes Action,
// and takes Action only if the Application still has the resourceVersion that was judged.
type Decision struct {
	Application *observed.Application
	Record      record.Record
	Status      status.Status
	Action      Action
}

// Action is a write to an Application.
type Action string

// The actions.
const (
	None Action = ""
	// Start requests the operation in Record.Intent.
	Start Action = "start"
	// Terminate ends the running operation, for the cause in Record.Clocks.Ending.
	Terminate Action = "terminate"
	// Restore replaces the last operation's result with Record.SavedResult, which may be empty, and requests a refresh.
	Restore Action = "restore"
)

// pass carries one call of Decide.
type pass struct {
	Input
	memory *Memory
	own    *target
	others map[observed.Ref]*target
	// groups has the Applications that fit each requirement.
	groups map[string]*group
	// cycles has, for each Application on a cycle of requirements, that cycle.
	cycles map[observed.Name]string
	// approved has the IDs of the offers that people have accepted.
	approved   map[string]bool
	refreshing map[observed.Ref]bool
	out        Output
}

// Decide runs one pass. Give it the same Memory for each pass over one target.
func Decide(input Input, memory *Memory) Output {
	p := &pass{
		Input: input, memory: memory,
		others: map[observed.Ref]*target{}, groups: map[string]*group{}, refreshing: map[observed.Ref]bool{},
	}
	memory.begin()
	defer memory.end()
	p.own = newTarget(input.Target)

	for _, a := range p.own.apps {
		p.assess(a)
	}
	p.noticeChanges()
	p.surveyWaves()
	p.findCycles()
	p.out.Decisions = make([]Decision, len(p.own.apps))
	for i, a := range p.own.apps {
		p.out.Decisions[i] = p.decide(a)
	}
	p.gatherEvidence()
	return p.out
}

func (p *pass) decide(a *app) Decision {
	why := a.unreadable()
	if why == nil {
		why = p.steer(a)
		p.controlDrift(a)
		p.tidyUp(a)
		a.noteSharedObjects()
		p.noteOverdue(a)
	}
	report := status.Status{
		Version: status.Version, Policy: p.Target.PolicyDigest, Wave: a.waveName(),
		State: why.reason.State(), Reason: why.reason, Pending: a.reportChanges(), Unchanged: a.unchangedCommits(),
		Drift: a.drift, DriftUnchecked: a.driftUnchecked,
		Message: strings.TrimPrefix(strings.Join(append([]string{why.message}, a.notes...), "; "), "; "),
	}
	// For the moment that Argo CD compares with a repair's manifests, what was pending still is.
	if shown := a.memory.shown; !a.ComparedLocally {
		a.memory.shown = &report
	} else if shown != nil && shown.Policy == report.Policy && why.reason == status.Refreshing && len(a.notes) == 0 {
		report = *shown
	}
	return Decision{Application: a.Application, Record: a.record, Status: report, Action: a.action}
}

// explanation says why an Application is where it is. Its message names moments and never the time left,
// so that it stays the same while nothing happens.
type explanation struct {
	reason  status.Reason
	message string
}

func because(reason status.Reason, format string, args ...any) *explanation {
	return &explanation{reason, fmt.Sprintf(format, args...)}
}

// reached reports whether a moment has come, and otherwise asks for a pass when it does.
func (p *pass) reached(moment time.Time) bool {
	if !moment.After(p.Now) {
		return true
	}
	if p.out.Wake.IsZero() || moment.Before(p.out.Wake) {
		p.out.Wake = moment
	}
	return false
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
