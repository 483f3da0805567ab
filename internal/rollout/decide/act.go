package decide

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
)

// act does what a state asks for, and returns the one write that comes of it.
func (p *pass) act(s *survey, a *app, current state) Action {
	if current.name == unreadable {
		return None
	}
	p.evidence.Meet(current.why.Needs...)
	p.keep(a, current)
	switch r := &a.record; current.name {
	case syncDue, rollbackDue, pruneDue, repairDue:
		if current.name == syncDue && !a.TakesSlot() {
			s.TakeSlots(&a.Member)
		}
		r.Syncs = deployment.Start(r.Syncs, *current.intent, a.Application)
		return Start
	case terminating:
		// The cause is stored at once. The write waits until Argo CD runs the operation.
		if r.Syncs = deployment.Terminate(r.Syncs, current.termination, a.Application); a.Operation.Phase == observed.Running {
			return Terminate
		}
	case restoreDue:
		return Restore
	case unreadable, running, blocked, atRest:
	}
	return None
}

// keep hands the findings of a state to the packages that store them, and has what waits for a person listed.
func (p *pass) keep(a *app, current state) {
	r, found := &a.record, current.found
	if found.objectsToRollout {
		r.Pending = pending.NoteObjection(r.Pending)
	}
	if found.objectsToDeletion {
		r.Syncs = deployment.NoteObjection(r.Syncs)
	}
	if found.ofPrune != nil {
		r.Syncs = deployment.Keep(r.Syncs, *found.ofPrune)
	}
	if found.ofRollout != nil {
		r.Syncs = deployment.RememberFragile(r.Syncs, *found.ofRollout)
	}
	if found.rendersNothing != nil {
		r.Syncs = deployment.NoteEmptyRender(r.Syncs, *found.rendersNothing)
	}
	if a.memory.dueSince = cmp.Or(a.memory.dueSince, p.Now); !found.awaitsTrees {
		a.memory.dueSince = time.Time{}
	}
	objections := pending.Objections{Deletion: found.deletion}
	if found.deletion == nil {
		objections.ToRollout, objections.Unjudged = found.rolloutHold, found.unjudged
	}
	var needs evidence.Needs
	r.Pending, needs = pending.ListReleasable(r.Pending, &a.plan, objections, a.pendingFacts())
	p.evidence.Meet(needs...)
}

// decisionOf is for an Application whose state has been acted on.
func (p *pass) decisionOf(a *app, current state, action Action) (Decision, history.Member) {
	facts := &report.Facts{
		Member: &a.Member, Record: &a.record, Inspection: a.inspection, Drifted: a.drifted, MayRepair: a.mayRepair,
		Notes: a.notes, Bypass: a.bypass, Approvals: a.target.approvals,
	}
	shown, needs := report.StatusOf(facts, current.why, &a.memory.report)
	p.evidence.Meet(needs...)
	d := Decision{Application: a.Application, Record: a.record, Action: action, Status: shown}
	d.Transitions = report.Transitions{OnRecord: report.OfRecord(facts), OnStatus: report.OfStatus(a.Application, shown)}
	switch action {
	case Start:
		d.Transitions.OnAction = report.OfStart(a.record.Intent)
	case Terminate:
		d.Transitions.OnAction = report.OfTermination(a.record.Timers.Termination)
	case None, Restore, Remove:
	}
	progress := report.ProgressOf(facts, shown)
	progress.Subscriptions = a.SubscriptionsWith(p.Subscriptions)
	return d, progress
}
