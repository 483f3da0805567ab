package decide

import (
	"errors"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// takeCommands carries what people have asked of the Application into its record, each command once.
func (p *pass) takeCommands(a *app) {
	r, commands := &a.record, &a.target.given.Commands
	if latest, found := commands.Requests[a.Name.Name]; found {
		for _, request := range latest.After(r.Request) {
			if r.Request = request.ID; request.Attempt == r.Attempt.Key || request.Verb == record.Unskip {
				p.takeRequest(a, request)
			}
		}
	}
	state, deletion, need := pending.TakeRelease(r.Pending, commands.Releases, &a.facts)
	if r.Pending = state; deletion != nil {
		r.Syncs = deployment.AllowDeletion(r.Syncs, deletion, deployment.KeptDeletion(&r.Syncs, a.rollbackIsDue(), a.Application))
	}
	p.evidence.Meet(need)
}

func (p *pass) takeRequest(a *app, request record.Request) {
	switch r := &a.record; request.Verb {
	case record.Resume:
		r.Straggling = waves.Unskip(r.Straggling)
		p.retry(a)
	case record.Retry:
		p.retry(a)
	case record.Unskip:
		r.Straggling = waves.Unskip(r.Straggling)
	case record.RollBack:
		// One across a spec that has moved since the request is taken too: the status then says what to do.
		if rollback, err := outcome.RollbackOf(a.Policy, a.Past(), request.Wish); err == nil || errors.Is(err, outcome.ErrSpecMoved) {
			r.Pending = pending.RejectForRollback(r.Pending, change.Diff(rollback.To, rollback.From, nil), rollback.From, request.Stamp)
			r.Results = outcome.PlanRollback(r.Results, rollback.To)
		}
	case record.Skip:
		r.Straggling = waves.Skip(r.Straggling, request.Stamp)
	}
}

func (p *pass) retry(a *app) {
	var retried deployment.Event
	a.record.Syncs, retried = deployment.Retry(a.record.Syncs, a.Policy)
	if p.follow(a, retried); !a.Required {
		p.book.Retry(a.Name.Name)
		a.facts.Stops = p.book.VerdictsOf(a.Group)
	}
}

// findPause prefers the agent's own pause after a loss to a person's.
func (p *pass) findPause(a *app) {
	if loss := a.Ledger.Loss; loss != nil {
		a.Pause = &record.Pause{Stamp: record.Stamp{By: observed.AgentName, At: loss.At, Reason: loss.What}, OfLoss: true}
		return
	}
	a.Pause, a.resumeArgument = p.pauseOf(a.Name, &a.target.given)
}

// pauseOf prefers the Application's pause, then that of every target, and then its target's. It is nil if none is in force.
func (p *pass) pauseOf(name observed.Name, t *Target) (pause *record.Pause, resumeArgument string) {
	switch own, found := t.Commands.Pauses[name.Name]; {
	case found && own.InForce(p.Now):
		pause, resumeArgument = &record.Pause{Stamp: own.Stamp, Until: own.Until, OfOne: true}, name.String()
	case p.PauseAll.InForce(p.Now):
		pause, resumeArgument = p.PauseAll, "--all"
	case t.Commands.Pause.InForce(p.Now):
		pause, resumeArgument = t.Commands.Pause, t.Ref.Name.String()
	}
	if pause != nil && p.Now.Before(pause.Until) {
		p.evidence.Meet(evidence.WakeAt(pause.Until))
	}
	return pause, resumeArgument
}
