package status

import "slices"

// State is the coarse position of an Application in a rollout.
type State string

// The states.
const (
	// Settled has nothing pending.
	Settled State = "Settled"
	// Waiting goes on by itself once something else has happened.
	Waiting State = "Waiting"
	// Held goes nowhere until a person acts.
	Held State = "Held"
	// Rolling is being synced, or is turning Healthy.
	Rolling State = "Rolling"
	// Failed halts the rollout.
	Failed State = "Failed"
)

// Reason says why an Application is in its state. The list belongs to Version:
// a release may add a reason, and never renames one.
type Reason string

// The reasons, by state.
const (
	UpToDate Reason = "UpToDate"

	Refreshing         Reason = "Refreshing"
	ComparisonFailed   Reason = "ComparisonFailed"
	ComparingRenders   Reason = "ComparingRenders"
	InspectingCommit   Reason = "InspectingCommit"
	TakingOver         Reason = "TakingOver"
	EarlierWave        Reason = "EarlierWave"
	Soaking            Reason = "Soaking"
	MaxUpdateReached   Reason = "MaxUpdateReached"
	SyncWindowClosed   Reason = "SyncWindowClosed"
	RequirementNotMet  Reason = "RequirementNotMet"
	RolloutHalted      Reason = "RolloutHalted"
	AwaitingRecovery   Reason = "AwaitingRecovery"
	ClusterUnreachable Reason = "ClusterUnreachable"
	Checking           Reason = "Checking"
	CheckInconclusive  Reason = "CheckInconclusive"
	Finishing          Reason = "Finishing"
	Frozen             Reason = "Frozen"
	RollbackQueued     Reason = "RollbackQueued"
	AutoSyncPending    Reason = "AutoSyncPending"
	WouldSync          Reason = "WouldSync"
	WriteFailed        Reason = "WriteFailed"
	NoStartingPoint    Reason = "NoStartingPoint"
	RemovalGrace       Reason = "RemovalGrace"
	StillNeeded        Reason = "StillNeeded"

	ManualChange         Reason = "ManualChange"
	MixedChange          Reason = "MixedChange"
	Guarded              Reason = "Guarded"
	UnreadableCommit     Reason = "UnreadableCommit"
	UnknownBaseline      Reason = "UnknownBaseline"
	AwaitingApproval     Reason = "AwaitingApproval"
	AwaitingConfirmation Reason = "AwaitingConfirmation"
	Suspended            Reason = "Suspended"
	WaveClosed           Reason = "WaveClosed"
	NoWave               Reason = "NoWave"
	NoGroup              Reason = "NoGroup"
	SeveralWaves         Reason = "SeveralWaves"
	DependencyCycle      Reason = "DependencyCycle"
	Paused               Reason = "Paused"
	RolledBack           Reason = "RolledBack"
	WouldPruneEverything Reason = "WouldPruneEverything"
	UnreadablePolicy     Reason = "UnreadablePolicy"
	UnreadableRecord     Reason = "UnreadableRecord"
	MemoryLost           Reason = "MemoryLost"
	RemovalHeld          Reason = "RemovalHeld"

	Syncing        Reason = "Syncing"
	Terminating    Reason = "Terminating"
	AwaitingHealth Reason = "AwaitingHealth"
	Removing       Reason = "Removing"

	SyncFailed  Reason = "SyncFailed"
	TimedOut    Reason = "TimedOut"
	Unhealthy   Reason = "Unhealthy"
	CheckFailed Reason = "CheckFailed"
)

// Reasons lists every reason under its state.
var Reasons = map[State][]Reason{
	Settled: {UpToDate},
	Waiting: {
		Refreshing, ComparisonFailed, ComparingRenders, InspectingCommit, TakingOver, EarlierWave, Soaking, MaxUpdateReached,
		SyncWindowClosed, RequirementNotMet, RolloutHalted, AwaitingRecovery, ClusterUnreachable,
		Checking, CheckInconclusive, Finishing, Frozen, RollbackQueued, AutoSyncPending, WouldSync, WriteFailed, NoStartingPoint,
		RemovalGrace, StillNeeded,
	},
	Held: {
		ManualChange, MixedChange, Guarded, UnreadableCommit, UnknownBaseline, AwaitingApproval, AwaitingConfirmation, Suspended, WaveClosed,
		NoWave, NoGroup, SeveralWaves, DependencyCycle, Paused, RolledBack, WouldPruneEverything, UnreadablePolicy, UnreadableRecord, MemoryLost,
		RemovalHeld,
	},
	Rolling: {Syncing, Terminating, AwaitingHealth, Removing},
	Failed:  {SyncFailed, TimedOut, Unhealthy, CheckFailed},
}

var stateOfReason = func() map[Reason]State {
	states := map[Reason]State{}
	for state, reasons := range Reasons {
		for _, reason := range reasons {
			states[reason] = state
		}
	}
	return states
}()

// State returns the state that the reason explains.
func (r Reason) State() State { return stateOfReason[r] }

// IsRolledOut reports whether nothing is left but changes that are meant to be held.
func (r Reason) IsRolledOut() bool { return r == UpToDate || r == ManualChange }

// MayBeRolledOut also takes a pause, which gives the reason whether or not anything is left to do.
func (r Reason) MayBeRolledOut() bool { return r.IsRolledOut() || r == Paused }

// IsAboutHealth reports whether the Detail that goes with the reason follows the health of the Application's objects.
func (r Reason) IsAboutHealth() bool { return r.State() == Rolling || r == Unhealthy || r == Suspended }

// HoldsEveryChange is true of the reasons under which no change ships, whatever it is, until a person acts.
func (r Reason) HoldsEveryChange() bool {
	return slices.Contains([]Reason{UnknownBaseline, NoWave, NoGroup, SeveralWaves, DependencyCycle, UnreadablePolicy, UnreadableRecord, MemoryLost}, r)
}

// IsUnreadable is true of the reasons under which the agent knows nothing of the Application.
func (r Reason) IsUnreadable() bool { return r == UnreadablePolicy || r == UnreadableRecord }

func (r Reason) needsFix() bool {
	return slices.Contains([]Reason{
		RolloutHalted, ComparisonFailed, ClusterUnreachable, DependencyCycle, NoWave, NoGroup, SeveralWaves, CheckInconclusive,
		WouldPruneEverything, UnreadablePolicy, UnreadableRecord, UnreadableCommit, WriteFailed, MemoryLost,
	}, r)
}
