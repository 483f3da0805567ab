package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// stateName says what the agent does about an Application in one pass. A status tells people
// something else: how far the rollout has come. An Application can be repairDue and Held at once.
type stateName string

const (
	// unreadable has rules, commands or a record that the agent does not fully understand, so it is left alone.
	unreadable stateName = "unreadable"
	// running has an operation under way, of anyone's, that may go on.
	running stateName = "running"
	// terminating has one that must end.
	terminating stateName = "terminating"
	// rollbackDue, pruneDue, syncDue and repairDue start an operation, and go in that order.
	rollbackDue stateName = "rollbackDue"
	pruneDue    stateName = "pruneDue"
	syncDue     stateName = "syncDue"
	repairDue   stateName = "repairDue"
	// restoreDue has the result of an operation that must make way for the one before it, or for none.
	restoreDue stateName = "restoreDue"
	// blocked has a closed gate, or a sync that is not the agent's to start.
	blocked stateName = "blocked"
	// atRest has nothing to deploy but what is held.
	atRest stateName = "atRest"
)

// state is all that act and report need to know.
type state struct {
	name stateName
	why  *explain.Why
	// intent is the operation that is due.
	intent *record.Intent
	// termination is the cause for ending the running operation.
	termination *record.Termination
	found       findings
}

// findings are what has been learnt on the way to a state, and act has to keep.
type findings struct {
	// deletion is a rollback, an undo or a prune that a guard holds.
	deletion *record.Deletion
	// rolloutHold is what the guards have against the next rollout.
	rolloutHold string
	// objectsToRollout and objectsToDeletion are true if a guard has an objection that nobody has overruled.
	objectsToRollout, objectsToDeletion bool
	// unjudged is true if the guards cannot judge the next rollout.
	unjudged bool
	// ofPrune is a verdict that holds some objects of a prune, and ofRollout that on a rollout which starts.
	ofPrune, ofRollout *guard.Verdict
	// rendersNothing are inputs that Argo CD has found to render no objects.
	rendersNothing *change.Inputs
	// awaitsTrees is true if treeGate is closed.
	awaitsTrees bool
}

func (name stateName) with(why *explain.Why) state { return state{name: name, why: why} }

func (name stateName) starting(intent record.Intent, why *explain.Why) state {
	return state{name: name, why: why, intent: &intent}
}

func (current state) isIdle() bool { return current.name == blocked || current.name == atRest }

func (current state) needing(needs ...evidence.Need) state {
	if len(needs) > 0 {
		current.why = current.why.Needing(needs...)
	}
	return current
}

// stateOf works out the one state that an Application is in.
func stateOf(s *survey, a *app) state {
	var current state
	switch {
	case a.Unreadable:
		return unreadable.with(a.whyUnreadable)
	case a.rollbackIsDue():
		current = rollbackState(s, a)
	case deployment.MustPrune(&a.record.Syncs, &a.facts):
		current = pruneState(s, a)
	case a.IsSyncing():
		current = syncingState(s, a)
	default:
		current = rolloutState(s, a)
	}
	if current = withKept(a, current); a.Operation.Active() {
		return runningOrTerminating(a, current)
	}
	// An Application has one operation at a time, so these two go only when nothing else does. They keep the reason.
	if current.isIdle() && a.mayRepair {
		repair, needs := drift.NextRepair(&a.record.Drift, a.drifted, a.driftFacts(s.fleet))
		if current = current.needing(needs...); repair != nil {
			current.name, current.intent = repairDue, repair
		}
	}
	if current.isIdle() && mustRestore(a) {
		current.name = restoreDue
	}
	return current
}

// mustRestore reports whether the result of the last operation has to go. No gate may put off that of a repair:
// for as long as it stays, Argo CD may compare with the repair's manifests.
func mustRestore(a *app) bool {
	if a.record.Intent != nil {
		return false
	}
	return a.Operation.IsRepairOrPrune() || a.blocksAutoSync && !a.Mode.Observes
}
