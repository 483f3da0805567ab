package deployment

import (
	"encoding/json"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Start notes the operation that the agent is about to request.
func Start(state State, intent record.Intent, application *observed.Application) State {
	intent.Precondition = application.ResourceVersion
	intent.ID = document.Digest(application.UID, application.ResourceVersion, intent.Purpose, intent.Inputs.Digest())
	if earlier := state.Intent; earlier != nil && earlier.Precondition == intent.Precondition {
		intent.Replaces = list.Without(list.With(earlier.Replaces, earlier.ID), []string{intent.ID})
	}
	state.Intent = &intent
	return state
}

// SaveResult keeps the operationState of the last real sync, which a repair or a prune is about to replace.
func SaveResult(state State, result json.RawMessage) State {
	state.SavedResult = result
	return state
}

// Terminate stores the cause for ending the running operation.
func Terminate(state State, cause *record.Termination, application *observed.Application) State {
	state.Timers.Operation, state.Timers.Termination = application.Operation.Key, cause
	return state
}

// DropStalePlans forgets the operations that the agent meant to start, and no longer can.
func DropStalePlans(state State, rollbackIsDue bool, f *evidence.Facts) State {
	state = followKept(state, f)
	if intent := state.Intent; intent != nil && intent.Precondition != f.ResourceVersion && !f.Runs(intent) {
		state.Intent = nil
	}
	if !rollbackIsDue && MustPrune(&state, f) && (!f.Policy.Prune || !f.CanDeploy(*state.Baseline)) {
		state.ToPrune = nil
	}
	return state
}

// Outlook is what else an Application has to do.
type Outlook struct {
	RollbackIsDue bool
	// AutoSyncIsDue is true if Argo CD has something to deploy by itself.
	AutoSyncIsDue bool
	// MayGoOn is true if the agent may have.
	MayGoOn bool
}

// CleanUp follows an operation that has ended, and lets go of an interrupted sync that nothing will restart.
// blocksAutoSync is true if auto-sync has work to do, and does it only once the last operation's result is gone.
func CleanUp(state State, outlook Outlook, f *evidence.Facts) (_ State, blocksAutoSync bool, need evidence.Need) {
	op := f.Operation
	if state.Intent != nil || op.IsRepairOrPrune() {
		return state, false, nil
	}
	if state.SavedResult = nil; op.Active() {
		return state, false, nil
	}
	if f.ComparedLocally && (op == nil || !op.Local) {
		need = evidence.Compare{Of: f}
	}
	byAutoSync := op != nil && f.Compared && f.AutoSync && !f.Mode.AgentDecides()
	if state.Attempt.Outcome == record.Interrupted && f.Fresh && f.Compared && !outlook.RollbackIsDue {
		if !outlook.MayGoOn {
			state.Attempt = state.Attempt.After(record.Overtaken)
		}
		return state, byAutoSync && op.Key == state.Attempt.Key, need
	}
	// Argo CD takes an operation with no result for a try of every later revision, and starts no other.
	lacksResult := byAutoSync && op.Phase == observed.Succeeded && op.LacksResult
	return state, lacksResult && f.Pause == nil && outlook.AutoSyncIsDue, need
}
