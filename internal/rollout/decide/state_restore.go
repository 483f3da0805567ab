package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// absorbErrand takes the result of a repair or a pruning that has ended.
func (p *pass) absorbErrand(a *app) {
	intent := a.record.Intent
	if intent == nil || !a.runs(intent) || !a.Operation.IsRepairOrPrune() || a.Operation.Active() {
		return
	}
	a.record.Intent = nil
	switch intent.Purpose {
	case record.Prune:
		a.absorbPruning()
	case record.Repair:
		p.absorbRepair(a, intent)
	default:
	}
}

// tidyUp puts back the result that an errand displaced, and lets go of a sync that nothing will restart.
func (p *pass) tidyUp(a *app) {
	r, op := &a.record, a.Operation
	if !op.IsRepairOrPrune() && r.Intent == nil {
		r.SavedResult = nil
	}
	if a.action != None || op.Active() || r.Intent != nil {
		return
	}
	if op.IsRepairOrPrune() { // Nothing may put this off: until it is done, Argo CD may compare with the errand's manifests.
		a.action = Restore
		return
	}
	if a.ComparedLocally && (op == nil || !op.Local) {
		p.refresh(a)
	}
	if !a.fresh || !a.Compared || r.Rollback != nil {
		return
	}
	interrupted := r.Attempt.Outcome == record.Interrupted
	mayGoOn := slices.ContainsFunc(a.changes, func(c *pendingChange) bool { return c.isAutomatic() || c.unjudged })
	if interrupted && !a.mustUndo() && !mayGoOn {
		r.Attempt.Outcome = record.Closed
	}
	// Auto-sync tries a revision again only once the failed result is gone.
	resumesAutoSync := interrupted && !a.policy().AgentStarts && a.AutoSync && op != nil && op.Key == r.Attempt.Key
	if resumesAutoSync && !a.policy().Observe {
		a.action = Restore
	}
}
