package decide

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/content"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
)

// update takes an Application of any target through the steps that need no other Application, once in a pass.
func (p *pass) update(a *app) {
	if a.memory != nil {
		return
	}
	a.memory = p.memory.of(a.Application)
	p.evidence.Recall(&a.facts, a.target.given.Set)
	if a.Unreadable {
		return
	}
	r := &a.record
	if isFirstRecord := r.UID != a.UID; !isFirstRecord || p.adopt(a) {
		p.readSyncs(a, isFirstRecord)
		p.takeCommands(a)
		p.readStatus(a, isFirstRecord)
		p.findTakeover(a)
		p.listChanges(a)
		p.evidence.Meet(evidence.FindCause(&a.facts, &r.Syncs, &r.Results)...)
	}
	a.MayHideChange = a.inspection.MayHideChange(&a.plan, &a.facts)
	if !a.Required {
		p.updateOwn(a)
	}
}

// adopt gives an Application a record of its own, and reports whether it could yet. Until then the record is empty.
func (p *pass) adopt(a *app) bool {
	if isIdle := !a.Operation.Active(); isIdle && a.Compared {
		need, note := evidence.FindExistingAtFirstSight(&a.facts, &a.record.Syncs)
		p.evidence.Meet(need)
		a.note(note)
	}
	if !a.Operation.Active() && !a.Compared {
		a.record = record.Record{}
		return false
	}
	syncs, recreated := deployment.Adopt(a.record.Syncs, &a.facts)
	if recreated == nil {
		a.record = record.Record{}
	}
	a.record.Syncs = syncs
	p.follow(a, recreated)
	return true
}

// readSyncs learns from Argo CD's history and its last operation what has been deployed.
func (p *pass) readSyncs(a *app, isFirstRecord bool) {
	r := &a.record
	p.evidence.Meet(evidence.ReadStatus(&a.facts, r.Baseline))
	r.Pending, a.plan = pending.Begin(r.Pending, a.pendingFacts())
	var events []deployment.Event
	facts, baseline := a.deploymentFacts(), r.Baseline
	facts.IsFirstSight = isFirstRecord && baseline == nil
	for _, entry := range a.History {
		r.Syncs, events = deployment.ReadHistory(r.Syncs, entry, facts)
		p.follow(a, events...)
	}
	r.Syncs, events = deployment.ReadOperation(r.Syncs, !isFirstRecord && !a.SpecIsNew(), facts)
	p.follow(a, events...)
	r.Drift = drift.ReadPartialSync(r.Drift, &a.facts)
	if isFirstRecord {
		var found deployment.Event
		r.Syncs, found = deployment.DistrustHistory(r.Syncs, !facts.IsFirstSight, &a.facts)
		p.follow(a, found)
		a.bypass = "" // What history shows was not held by anyone.
	}
	if r.Baseline != baseline {
		r.Pending, a.plan = pending.Begin(r.Pending, a.pendingFacts())
	}
}

// follow tells each part of the record of some events, which may be nil.
func (p *pass) follow(a *app, events ...deployment.Event) {
	r := &a.record
	for _, event := range events {
		var shipped pending.Items
		switch e := event.(type) {
		case deployment.Deployed:
			over := a.pendingFacts()
			over.Syncs = e.Before
			shipped = pending.UpTo(e.Before.Attempt.Inputs, &r.Pending, &a.plan, over)
			a.bypass = cmp.Or(report.DescribeBypass(&e.Before.Attempt, e.Stamp.By), a.bypass)
		case deployment.Repaired:
			a.memory.outdatedReports++
		}
		var need evidence.Need
		r.Pending = pending.Follow(r.Pending, event, &a.facts)
		r.Results = outcome.Follow(r.Results, event, shipped, a.Policy)
		r.Content = content.Follow(r.Content, event, &a.facts)
		r.Drift, need = drift.Follow(r.Drift, event, &r.Syncs, &a.facts)
		p.evidence.Meet(need)
	}
}

// readStatus corrects Argo CD's word on the Application's health, and then learns from its comparison if that is current.
func (p *pass) readStatus(a *app, isFirstRecord bool) {
	r := &a.record
	needs, note := evidence.FindExisting(&a.facts, &r.Syncs, &r.Results)
	p.evidence.Meet(needs...)
	a.note(note)
	r.Results = outcome.BreakSoak(r.Results, &r.Attempt, &a.facts)
	if !a.Fresh || !a.Compared || a.IsSyncing() {
		return
	}
	if r.Syncs, a.awaitsSynced = deployment.Confirm(r.Syncs, &a.facts); a.awaitsSynced && !a.Required {
		p.evidence.Meet(evidence.Compare{Of: &a.facts})
	}
	r.Results = outcome.StartSoak(r.Results, isFirstRecord, &a.facts)
	p.take(a, pending.FollowRejection(r.Pending, a.plan, a.pendingFacts()))
}

// listChanges makes the Application's plan. The inspection comes in its middle: it needs to know whether any input has
// changed, and may find a change of its own.
func (p *pass) listChanges(a *app) {
	if !a.Compared {
		return
	}
	r := &a.record
	listed := pending.List(r.Pending, a.plan, a.pendingFacts())
	r.Content = content.DoubtSecrets(r.Content, &listed.Plan, &r.Syncs, &a.facts)
	judged, sameAsFailed := pending.Judge(listed, a.pendingFacts())
	if p.take(a, judged); sameAsFailed != nil {
		r.Syncs = deployment.ReplaceFailed(r.Syncs, *sameAsFailed)
	}
	var needs evidence.Needs
	r.Content, a.inspection, needs = content.Inspect(r.Content, a.contentFacts())
	if p.evidence.Meet(needs...); a.inspection.DeployedRender != nil {
		r.Syncs = deployment.AcceptRender(r.Syncs, *a.inspection.DeployedRender)
	}
	p.take(a, pending.Complete(r.Pending, a.plan, a.pendingFacts()))
}

func (p *pass) take(a *app, result pending.Result) {
	a.record.Pending, a.plan = result.State, result.Plan
	p.evidence.Meet(result.Needs...)
	a.note(result.Notes...)
}

// updateOwn is for an Application of the pass's own target. One that is only required needs none of this.
func (p *pass) updateOwn(a *app) {
	r, f := &a.record, &a.facts
	p.findPause(a)
	a.attempted = pending.AttemptedOf(&r.Pending, &a.plan, a.pendingFacts())
	r.Pending = pending.ListApprovals(r.Pending, &a.plan, f)

	if !a.Mode.AgentSyncs() {
		r.Results = outcome.DropRollback(r.Results)
	}
	r.Syncs, a.timing = deployment.RunTimers(deployment.DropStalePlans(r.Syncs, a.rollbackIsDue(), f), f)
	p.evidence.Meet(a.timing.Needs...)
	a.note(a.timing.Notes...)

	var ofCluster, ofCleanUp evidence.Need
	r.Results, ofCluster = outcome.FollowCluster(r.Results, &r.Attempt, f)
	p.evidence.Meet(ofCluster)
	p.controlDrift(a)
	r.Syncs, a.blocksAutoSync, ofCleanUp = deployment.CleanUp(r.Syncs, outlookOf(a), f)
	p.evidence.Meet(ofCleanUp)
}

func (p *pass) controlDrift(a *app) {
	r := &a.record
	if a.Error != "" { // What Argo CD has said of the objects meanwhile may be of the comparison that failed.
		a.memory.outdatedReports++
	}
	var needs evidence.Needs
	r.Drift, a.drifted, needs = drift.Find(r.Drift, &a.memory.drift, a.driftFacts(p.Fleet))
	p.evidence.Meet(needs...)
	if len(r.Drift.Objects) == 0 || !drift.Corrects(&a.facts) || a.Pause != nil {
		return
	}
	closed := closedWindow(p.Windows, &a.facts, automaticSync)
	if a.mayRepair = closed == nil; closed != nil {
		p.evidence.Meet(closed.Needs...)
	}
}

func outlookOf(a *app) deployment.Outlook {
	mayGoOn := a.plan.Has((*pending.Item).MayShip) || a.plan.Has((*pending.Item).IsUnjudged) || a.attempted.MustUndo()
	return deployment.Outlook{RollbackIsDue: a.rollbackIsDue(), MayGoOn: mayGoOn, AutoSyncIsDue: !a.Mode.AgentDecides() && foreseeAutoSync(a) != nil}
}
