// Package frozen is decide as it was before it was taken apart, kept only to be compared with it. It works out what the agent should do about one target, and why each Application waits.
//
// Decide runs one pass, in five steps. Files are named for the step that they serve.
//
//  1. update brings each Application's record up to date with what Argo CD reports, and lists its pending changes.
//  2. survey sums up what Applications need to know of each other: waves, requirements and cycles.
//  3. stateOf works out one named state for an Application. It asks the gates, and changes nothing.
//  4. act turns that state into at most one write.
//  5. report gives the status, and the transitions that Events and metrics come from.
//
// The methods of app and survey, and the gates, have no side effects. Those of update and pass do.
//
// The package reads no clock and makes no call: what it must learn from Argo CD, it returns as a Refresh, a Query
// or a Watch. It may import the other packages in rollout, and policy, rule, manifest, graph and problem.
package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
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
	// Offline is true if no Query can be answered, because the agent has no Argo CD account.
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
	Polls     []Poll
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
	Action      Action
	Status      status.Status
	Transitions Transitions
	Progress    history.Member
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
)

// Decide runs one pass. Give it the same Memory for each pass over one target.
func Decide(input Input, memory *Memory) Output {
	memory.begin()
	defer memory.end()
	p := newPass(input, memory)
	return p.conclude(p.prepare())
}

// prepare learns all that the states depend on.
func (p *pass) prepare() *survey {
	for _, a := range p.own.apps {
		p.update(a)
	}
	p.findFailures()
	p.noticeChanges()
	s := p.survey()
	p.planRollbacks(s)
	p.takeSteps(s)
	return s
}

// conclude takes the Applications one by one, since a sync that starts may take the last slot of its wave.
func (p *pass) conclude(s *survey) Output {
	p.out.Decisions = make([]Decision, len(p.own.apps))
	for i, a := range p.own.apps {
		current := s.stateOf(a)
		action := p.act(s, a, current)
		p.out.Decisions[i] = p.report(a, current, action)
	}
	p.gatherEvidence(s)
	p.out.Consulted = p.resolver.consulted
	return p.out
}
