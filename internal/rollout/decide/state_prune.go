package decide

import (
	"cmp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// pruneState finishes a sync that deferred its pruning, but for the objects that a guard holds.
func pruneState(s *survey, a *app) state {
	r := &a.record
	objects := a.NameObjects(r.ToPrune)
	if a.Operation.Active() {
		return running.with(cmp.Or(explainWaitForPerson(a), explain.Because(status.Syncing, "pruning %s", strings.TrimSuffix(objects+": "+a.Operation.Message, ": "))))
	}
	if closed := closedWindow(s.windows, &a.facts, automaticSync); closed != nil {
		return blocked.with(closed)
	}
	verdict, waiting := judgeDeletions(a, guard.Prune, *r.Baseline, "the prune of "+objects)
	if waiting != nil {
		return *waiting
	}
	if verdict.Objection != "" { // The next pass prunes the rest.
		current := blocked.with(checkingGuards("the prune of " + objects).Needing(evidence.WakeAt(a.Now)))
		current.found.ofPrune = &verdict
		return current
	}
	intent := record.Intent{Purpose: record.Prune, Inputs: *r.Baseline, Objects: r.ToPrune, Summary: "prune " + objects}
	return pruneDue.starting(intent, explain.Because(status.Syncing, "pruning %s", objects))
}

// withKept adds the objects that a guard has kept from a prune. A person can release them only while the Application
// waits for nothing else.
func withKept(a *app, current state) state {
	guards := &a.record.Guards
	if len(guards.Kept) == 0 {
		return current
	}
	note := a.NameObjects(guards.Kept) + " is not pruned: " + guards.Objection
	switch deletion, reason := deployment.KeptDeletion(&a.record.Syncs, a.rollbackIsDue(), a.Application), current.why.Reason; {
	case deletion != nil && reason == status.RolledBack:
		current.why, current.found.deletion = current.why.Noting(note+"; to prune it, "+howToRelease(a).String()), deletion
	case deletion != nil && reason.IsRolledOut():
		current.why, current.found.deletion = current.why.WithNext(howToRelease(a)), deletion
		current.why.Reason, current.why.Message = status.Guarded, note
	default:
		current.why = current.why.Noting(note)
	}
	return current
}
