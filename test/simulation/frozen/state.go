package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/record"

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
	explanation
	// intent is the operation that is due.
	intent record.Intent
	// termination is the cause for ending the running operation.
	termination *record.Termination
}

func (name stateName) with(why *explanation) state { return state{name: name, explanation: *why} }

func (name stateName) starting(intent record.Intent, why *explanation) state {
	return state{name: name, explanation: *why, intent: intent}
}

// stateOf works out the one state that an Application is in.
func (s *survey) stateOf(a *app) state {
	if why := a.unreadable(); why != nil {
		return unreadable.with(why)
	}

	var current state
	switch {
	case a.record.Rollback != nil:
		current = s.rollbackState(a)
	case a.mustPrune():
		current = s.pruneState(a)
	case a.isSyncing():
		current = s.syncingState(a)
	default:
		current = s.rolloutState(a)
	}
	current.explanation = *a.withKept(current.explanation)

	if a.Operation.Active() {
		return runningOrTerminating(a, current)
	}
	// An Application has one operation at a time, so these two go only when nothing else does. They keep the explanation.
	if current.isIdle() {
		current = s.orRepair(a, current)
	}
	if current.isIdle() && a.mustRestore() {
		current.name = restoreDue
	}
	return current
}

func (current state) isIdle() bool { return current.name == blocked || current.name == atRest }
