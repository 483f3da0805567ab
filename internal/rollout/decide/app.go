package decide

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// app is a Member within a pass. Its update fills it in, and its own methods only read.
type app struct {
	*observed.Application
	// Desired is the Application's, with the Render that the record knows of.
	Desired     change.Inputs
	target      *target
	record      record.Record
	recordError error
	// waves are the positions of the waves that select the Application.
	waves []int

	// memory is nil until the Application has been updated.
	memory *objectMemory
	// fresh is true if the status was computed after the last operation ended.
	fresh   bool
	changes []*pendingChange
	// judging says why a commit is unjudged, and adopting why a Synced Application has no baseline yet.
	judging, adopting *explanation
	judgingFailed     bool
	// secretsUnsure is true if an inert commit may have changed a Secret that another change explains too.
	secretsUnsure bool
	// notes follow the message in the status.
	notes []string

	// The rest is known only of the Applications of the pass's own target.

	inspection inspection
	// live is the response about an Application that is inspected.
	live            *Response
	inspectionError string
	drift           driftControl

	// pause is the one that covers the Application now.
	pause *record.Pause
	// failure says how the last sync went wrong.
	failure *explanation
	// timeout is the cause for ending the running operation, once one of its timers has run out.
	timeout *record.Termination
	// blocksAutoSync is true if auto-sync should try the last sync again, which it does only once the failed result is gone.
	blocksAutoSync bool
	// overdue says what Argo CD should have done by now.
	overdue string
}

func (a *app) policy() *policy.Policy { return a.target.Policy }

// unreadable holds an Application whose rules, commands or record are not fully understood.
func (a *app) unreadable() *explanation {
	switch {
	case a.target.PolicyError != nil:
		return because(status.UnreadablePolicy, "%v; upgrade the agent, or apply the rules again", a.target.PolicyError)
	case a.target.CommandsError != nil:
		return because(status.UnreadableRecord, "%v", a.target.CommandsError)
	case a.recordError != nil:
		return because(status.UnreadableRecord, "%v", a.recordError)
	}
	return nil
}

func (a *app) isPlaced() bool { return len(a.waves) == 1 }

// wave is the position of an Application that isPlaced.
func (a *app) wave() int { return a.waves[0] }

func (a *app) waveName() string {
	if waves := a.policy().Waves(); len(waves) > 0 && a.isPlaced() {
		return waves[a.wave()].Name
	}
	return ""
}

// isSyncing reports whether a sync runs that is not one of the agent's repairs or prunes.
func (a *app) isSyncing() bool { return a.Operation.Active() && !a.Operation.IsRepairOrPrune() }

func (a *app) runs(intent *record.Intent) bool {
	return a.Operation != nil && a.Operation.Key == intent.ID
}

func (a *app) lacksBaseline() bool { return a.record.Baseline == nil && !a.record.New }

// trustsSynced is true where Argo CD's own idea of a change is all that counts: it starts the syncs, or there is no policy.
func (a *app) trustsSynced() bool {
	return a.AutoSync && !a.policy().AgentStarts || a.target.PolicyDigest == ""
}

// whyNotReady says what keeps an Application from being deployed, Healthy and idle with none of the given changes pending.
func (a *app) whyNotReady(counts func(*pendingChange) bool) string {
	outstanding := where(a.changes, counts)
	switch {
	case a.unreadable() != nil:
		return "cannot be judged"
	case a.isSyncing() || a.record.Rollback != nil:
		return "is syncing"
	case a.Error != "":
		return "cannot be compared"
	case len(a.record.ToPrune) > 0:
		return "has objects to prune"
	case !a.Compared || !a.fresh || a.mayHideChange():
		return "has no current status"
	case a.record.New:
		return "is not deployed"
	case len(outstanding) > 0:
		return "has not deployed " + summarise(outstanding)
	case a.lacksBaseline():
		return "has no known deployment"
	case a.record.Attempt.Unfinished() && a.record.Attempt.Purpose != "":
		return "has a sync that did not finish"
	case a.Health != rule.Healthy:
		return fmt.Sprintf("is %s", a.Health)
	}
	return ""
}
