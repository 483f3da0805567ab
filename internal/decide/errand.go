package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// absorbErrand takes the result of a rehearsal, a probe or a repair that has ended.
func (p *pass) absorbErrand(a *app) {
	intent := a.record.Intent
	if intent == nil || !a.runs(intent) || !a.Operation.Errand() || a.Operation.Active() {
		return
	}
	a.record.Intent = nil
	switch intent.Purpose {
	case record.Rehearsal:
		p.absorbRehearsal(a, intent)
	case record.Probe:
		p.absorbProbe(a, intent)
	case record.Repair:
		p.absorbRepair(a, intent)
	default:
	}
}

// tidyUp puts back the result that an errand displaced, and lets go of a sync that nothing will restart.
func (p *pass) tidyUp(a *app) {
	r, op := &a.record, a.Operation
	if !op.Errand() && r.Intent == nil {
		r.SavedResult = nil
	}
	if a.action != None || op.Active() || !a.fresh || !a.Compared || r.Intent != nil || r.Rollback != nil {
		return
	}
	interrupted := r.Attempt.Outcome == record.Interrupted
	if interrupted && !a.mustUndo() && !slices.ContainsFunc(a.changes, (*pending).isAutomatic) {
		r.Attempt.Outcome = record.Closed
	}
	// Auto-sync tries a revision again only once the failed result is gone.
	resumesAutoSync := interrupted && !a.policy().AgentStarts && a.AutoSync && op != nil && op.Key == r.Attempt.Key
	if (op.Errand() || resumesAutoSync) && !a.policy().Observe {
		a.action = Restore
	}
}

// appliedObjects lists what an operation has applied or, in a dry run, would have.
func appliedObjects(op *observed.Operation) []rule.Object {
	var objects []rule.Object
	for _, result := range op.Results {
		if result.Applied && !result.Hook {
			objects = append(objects, result.Object)
		}
	}
	return objects
}
