package frozen

import (
	"time"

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
	// group is that of group_by, unless ungrouped says that a label is missing.
	group     string
	ungrouped bool

	// memory is nil until the Application has been updated.
	memory *objectMemory
	// fresh is true if the status was computed after the last operation ended.
	fresh   bool
	changes []*pendingChange
	// commitsKnown is true if the record's verdicts are about the present baseline and desired inputs.
	commitsKnown bool
	// judging says why a commit is unjudged, and adopting why the agent cannot say yet what is deployed.
	judging, adopting *explanation
	judgingFailed     bool
	// notes follow the message in the status.
	notes []string
	// healthOfExisting is set where it has replaced the Missing that Argo CD reports.
	healthOfExisting rule.Health
	// healthUnknown is true where that Missing may hide any health. It neither restarts a soak nor runs out a timeout.
	healthUnknown bool
	// cause says which object keeps it from being Healthy. causeAwaited is true until Argo CD has first been asked.
	cause        observed.Cause
	causeAwaited bool

	// The rest is known only of the Applications of the pass's own target.

	inspection inspection
	// live is the response about an Application that is inspected.
	live            *Response
	inspectionError string
	drift           driftControl

	// pause is the one that covers the Application now.
	pause *record.Pause
	// resumeArgument is what `argosync resume` needs to end that pause.
	resumeArgument string
	// failure says how the last sync went wrong.
	failure *explanation
	// awaited is what the running operation has long waited for, and suspended is true if that is all Suspended.
	awaited   *observed.Cause
	suspended bool
	// release is the news that someone else's sync has deployed a held change.
	release string
	// timeout is the cause for ending the running operation, once one of its timers has run out.
	timeout *record.Termination
	// blocksAutoSync is true if auto-sync has work to do, and does it only once the last operation's result is gone.
	blocksAutoSync bool
	// leftBehindBy has the classes whose rollouts go on without it.
	leftBehindBy []*rule.RolloutClass
	// stepWait says why it takes no newer revision yet. stepUnsettled is true if its record's steps are not those of its wave.
	stepWait      *explanation
	stepUnsettled bool
	// dueSince is the memory's from the last pass.
	dueSince time.Time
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

func (a *app) isPlaced() bool { return len(a.waves) == 1 && !a.ungrouped }

// wave is the position of an Application that isPlaced.
func (a *app) wave() int { return a.waves[0] }

func (a *app) waveName() string {
	if waves := a.policy().Waves(); len(waves) > 0 && len(a.waves) == 1 {
		return waves[a.wave()].Name
	}
	return ""
}

// waveOf returns a class's settings for the Application's wave. They are zero where it has none.
func (a *app) waveOf(class *rule.RolloutClass) rule.Wave {
	if class == nil || len(class.Waves) == 0 || !a.isPlaced() {
		return rule.Wave{}
	}
	return class.Waves[a.wave()]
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
