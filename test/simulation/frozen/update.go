package frozen

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// update brings what is known of one Application up to date. Apart from what act stores,
// every change of a record is made by one of its methods.
type update struct {
	*app
	pass *pass
	now  time.Time
}

// update is for an Application of any target, and runs once in a pass.
func (p *pass) update(a *app) {
	if a.memory != nil {
		return
	}
	u := update{app: a, pass: p, now: p.Now}
	u.recall()
	if a.unreadable() != nil {
		return
	}
	u.readStatus()
	if a.target == p.own {
		u.updateOwn()
	}
}

// recall finds the memory of the Application and of its set, which is remembered for as long as its Applications are.
func (u update) recall() {
	m, t := u.pass.memory, u.target
	u.memory, t.provenAt = m.of(observed.Ref{Name: u.Name}, &u.Meta), m.now
	for _, asked := range u.memory.queries {
		if asked.response != nil && asked.response.seenAt.IsZero() {
			asked.response.seenAt = u.now
		}
	}
	if t.Set != nil {
		t.provenAt = m.of(t.Ref, &t.Set.Meta).provenAt
	}
}

// readStatus learns from Argo CD's status what has been deployed, and what is pending.
func (u update) readStatus() {
	r := &u.record
	adopting := r.UID != u.UID
	if adopting && !u.Operation.Active() && (!u.Compared || u.awaitsFirstTree()) {
		*r = record.Record{}
		return
	}
	if adopting {
		*r = u.firstRecord()
	}
	u.upgradeRecord()
	u.upgradeAttempt()
	r.SetUID = u.SetUID
	if r.Baseline != nil {
		u.Desired.Render = cmp.Or(r.Content.Render, r.Baseline.Render)
	}
	if u.Compared {
		u.noteComparison()
	}

	sameSpec := !adopting && u.memory.fingerprint == u.Fingerprint
	u.recallVerdicts()
	u.readHistory()
	u.readOperation(sameSpec)
	u.readRepairOrPrune()
	u.noteReleases()
	if adopting {
		u.distrustHistory()
		u.forgetRelease()
	}
	u.takeRequest()
	u.takeRelease()
	u.recallVerdicts() // The baseline may have moved.

	u.checkFreshness()
	u.findExisting()
	u.breakSoak()
	if u.fresh && u.Compared && !u.isSyncing() {
		u.readComparison()
		u.readHealth(adopting)
		u.followRejection()
	}
	if u.Compared {
		u.listChanges()
	}
	u.findCause()
	u.followCRD()
}

// updateOwn is for an Application of the pass's own target. One that is only required needs none of this.
func (u update) updateOwn() {
	u.dueSince, u.memory.dueSince = u.memory.dueSince, time.Time{}
	u.findPause()
	u.followKept()
	u.dropStalePlans()
	u.listApprovals()
	u.runTimers()
	u.followCluster()
	u.controlDrift()
	u.cleanUp()
	u.timeArgoCD()
}

func (u update) listChanges() {
	inputs := u.Desired
	inputs.Render = "" // That change is added last, once the others are known.
	if u.record.Baseline != nil {
		u.memory.diff = u.memory.diff.between(*u.record.Baseline, inputs, u.policy().ImageKeys())
	}
	mayBeRejected := !u.desiredWithRejectedCommits().Equal(u.Desired)
	for _, c := range u.classify(u.differencesUpTo(inputs)) {
		c.rejected = u.rejects(c.Change) || mayBeRejected && c.Part == change.Commit
		ignoredByArgoCD := u.Synced || c.Part == change.Options
		c.inert = c.Cosmetic || u.trustsSynced() && ignoredByArgoCD
		u.changes = append(u.changes, c)
	}
	u.inspectCommits()
	u.doubtSecrets()
	u.judgeCommits()
	u.followFailedCommits()
	u.followSteps()
	u.followRelease()
	u.divideCommits()
	u.inspect()
	u.addContentChanges()
	for _, c := range u.changes { // The last two have added changes.
		u.applyRelease(c)
	}
}

// dropStalePlans forgets the operations that the agent meant to start, and no longer can.
func (u update) dropStalePlans() {
	r := &u.record
	if r.Intent != nil && r.Intent.Precondition != u.ResourceVersion && !u.runs(r.Intent) {
		r.Intent = nil
	}
	if !u.policy().AgentSyncs() {
		r.Rollback = nil
	}
	if r.Rollback == nil && u.mustPrune() && (!u.policy().Prune || !canDeploy(u.Application, *r.Baseline)) {
		r.ToPrune = nil
	}
}

// cleanUp follows an operation that has ended, and lets go of a sync that nothing will restart.
func (u update) cleanUp() {
	r, op := &u.record, u.Operation
	if r.Intent != nil || op.IsRepairOrPrune() {
		return
	}
	r.SavedResult = nil
	if op.Active() {
		return
	}
	if u.ComparedLocally && (op == nil || !op.Local) {
		u.pass.refresh(u.app)
	}
	// Argo CD takes an operation with no result for a try of every later revision, and starts no other.
	if op != nil && op.Phase == observed.Succeeded && op.LacksResult && !u.policy().AgentStarts && u.Compared && u.pause == nil {
		u.blocksAutoSync = u.foreseeAutoSync() != nil
	}
	if r.Attempt.Outcome != record.Interrupted || !u.fresh || !u.Compared || r.Rollback != nil {
		return
	}
	u.blocksAutoSync = !u.policy().AgentStarts && u.AutoSync && op != nil && op.Key == r.Attempt.Key
	mayGoOn := u.mustUndo() || u.has((*pendingChange).mayBeAutomatic) || u.has((*pendingChange).isUnjudged)
	if !mayGoOn {
		u.advance(record.Overtaken)
	}
}

func (u update) note(text string) { u.notes = append(u.notes, text) }
