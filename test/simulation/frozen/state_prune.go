package frozen

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// mustPrune reports whether a sync has deferred its pruning, and that does not have to wait for a person.
func (a *app) mustPrune() bool {
	r := &a.record
	return len(r.ToPrune) > 0 && !r.Attempt.HasFailed() && !a.isSyncing() && a.pause == nil && !a.policy().Observe
}

// pruneState finishes a sync that deferred its pruning, but for the objects that a guard holds.
func (s *survey) pruneState(a *app) state {
	r, objects := &a.record, a.nameObjects(a.record.ToPrune)
	if a.Operation.Active() {
		return running.with(cmp.Or(a.explainWaitForPerson(), because(status.Syncing, "pruning %s: %s", objects, a.Operation.Message)))
	}
	if closed := s.closedWindow(a, automaticSync); closed != nil {
		return blocked.with(closed)
	}
	verdict, wait := s.judgeDeletions(a, guard.Prune, *r.Baseline, "the prune of "+objects)
	if verdict.Objection != "" {
		wait = checkingGuards("the prune of "+objects).then(func(*pass) { a.keep(verdict) }, lookAgainAt(s.Now))
	}
	if wait != nil {
		return blocked.with(wait)
	}
	intent := record.Intent{Purpose: record.Prune, Inputs: *r.Baseline, Objects: r.ToPrune, Summary: "prune " + objects}
	return pruneDue.starting(intent, because(status.Syncing, "pruning %s", objects))
}
