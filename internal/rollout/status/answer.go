package status

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Standing says whether an Application is through with its rollout, and if not, what it takes to go on.
type Standing string

// The standings.
const (
	// StandingUnreported has no current status.
	StandingUnreported Standing = "Unreported"
	// StandingUnderWay goes on without a person, or may.
	StandingUnderWay Standing = "UnderWay"
	// StandingFrozen goes on when a freeze ends.
	StandingFrozen Standing = "Frozen"
	// StandingNeedsPerson goes nowhere until a person acts, on it or on one that it waits for.
	StandingNeedsPerson Standing = "NeedsPerson"
	// StandingRolledBack was rolled back by a person, or by a class for another Application's failure.
	StandingRolledBack Standing = "RolledBack"
	// StandingFailed has failed with no other try under way, whether or not a class has rolled it back since.
	StandingFailed Standing = "Failed"
	// StandingNotHealthy has nothing left to deploy, and has lost its health outside a rollout.
	StandingNotHealthy Standing = "NotHealthy"
	// StandingRolledOut has nothing left to deploy, has passed its checks and is Healthy.
	StandingRolledOut Standing = "RolledOut"
)

// Answer is where an Application stands: its current Status, joined with what Argo CD says of it.
// Every front end reads this, and works nothing out by itself. Its JSON is part of the CLI's output.
type Answer struct {
	Name string `json:"name"`
	// Application has the namespace too.
	Application observed.Name `json:"-"`
	// Reported is false until the agent has written a status that is current. The fields of a Status are then empty.
	Reported bool     `json:"reported"`
	Standing Standing `json:"standing"`
	Wave     string   `json:"wave,omitempty"`
	State    State    `json:"state,omitempty"`
	Reason   Reason   `json:"reason,omitempty"`
	Explanation
	Pending        []PendingChange `json:"pending,omitempty"`
	Removal        *Removal        `json:"removal,omitempty"`
	Drift          []DriftedObject `json:"drift,omitempty"`
	DriftUnchecked bool            `json:"driftUnchecked,omitempty"`
	// Health is Argo CD's.
	Health     rule.Health `json:"health,omitempty"`
	Failure    string      `json:"failure,omitempty"`
	Paused     bool        `json:"paused,omitempty"`
	Stalled    bool        `json:"stalled,omitempty"`
	Blocker    *Blocker    `json:"blocker,omitempty"`
	Soak       *Soak       `json:"soak,omitempty"`
	Group      string      `json:"group,omitempty"`
	LeftBehind bool        `json:"leftBehind,omitempty"`

	// Deployed is true if its last deployment is through, and nothing is left but changes that are meant to be held.
	Deployed bool `json:"-"`
	// Holder is the Application at the head of its queue, if that has given it its Standing. See FollowQueues.
	Holder *Answer `json:"-"`
}

// Read answers for an Application whose target's policy has the digest. It looks at no other Application, so one
// that waits for another is under way until FollowQueues says otherwise.
func Read(application *observed.Application, policyDigest string) Answer {
	current, _ := Current(application, policyDigest)
	return current.Answer(application)
}

// Answer is Read for a status that is known to be current, such as the one that the agent is about to write.
func (s Status) Answer(application *observed.Application) Answer {
	a := Answer{
		Name: application.Name.Name, Application: application.Name, Reported: s.Version == Version,
		Wave: s.Wave, State: s.State, Reason: s.Reason, Explanation: s.Explanation,
		Pending: s.Pending, Removal: s.Removal, Drift: s.Drift, DriftUnchecked: s.DriftUnchecked, Health: s.healthOf(application),
		Failure: s.Failure, Paused: s.Paused, Stalled: s.IsStalled(), Blocker: s.Blocker, Soak: s.Soak, Group: s.Group, LeftBehind: s.LeftBehind,
	}
	if a.Health == rule.Healthy && a.HealthCause != "" { // The agent takes its time to reword a status.
		a.HealthCause = ""
		a.Explanation = a.Rendered()
	}
	a.Deployed = application.SpecCompared && s.isDeployed()
	switch {
	case !a.Reported:
		a.Standing = StandingUnreported
	case !application.SpecCompared && s.Removal == nil: // The new spec may be about to end a hold or a failure.
		a.Standing = StandingUnderWay
	case a.Deployed && len(a.Pending) == 0:
		a.Standing = standingAtRest(a.Health)
	default:
		a.Standing = s.standingInRollout()
	}
	return a
}

func (s Status) isDeployed() bool {
	if s.Unfinished || s.HasFailed() {
		return false
	}
	return s.Reason.MayBeRolledOut() && !slices.ContainsFunc(s.Pending, PendingChange.isAutomatic)
}

// HasFailed reports whether a failure stands, in whatever state.
func (s Status) HasFailed() bool { return s.Failure != "" }

// IsStalled is true of a failure, and of a wait that only a fix ends.
func (s Status) IsStalled() bool { return s.HasFailed() || s.Overdue || s.Reason.needsFix() }

// EndsInFailure reports whether the status tells of a failure that no other try has followed.
// A class can roll a failure back too soon for a reader to see the state Failed.
func (s Status) EndsInFailure() bool {
	return s.State == Failed || s.Reason == RolledBack && s.HasFailed()
}

func (s Status) standingInRollout() Standing {
	switch {
	case s.EndsInFailure():
		return StandingFailed
	case s.Reason == RolledBack:
		return StandingRolledBack
	case s.State == Held, s.Reason == WouldSync:
		return StandingNeedsPerson
	case s.Reason == Frozen:
		return StandingFrozen
	case s.Blocker != nil && (s.Blocker.Needs == NeedsResuming || s.Blocker.Needs == NeedsPerson):
		return StandingNeedsPerson
	}
	return StandingUnderWay
}

func standingAtRest(health rule.Health) Standing {
	switch health {
	case rule.Healthy:
		return StandingRolledOut
	case rule.Suspended:
		return StandingNeedsPerson
	default:
		return StandingNotHealthy
	}
}

// IsRolledOut reports whether it has nothing left to deploy, held or not, whatever its health.
func (a Answer) IsRolledOut() bool { return a.Deployed && len(a.Pending) == 0 }

// HasHeldChange reports whether a pending change waits for a person's release, sync or resume.
func (a Answer) HasHeldChange() bool {
	return slices.ContainsFunc(a.Pending, func(c PendingChange) bool { return c.Held })
}

// HasAutomaticChange reports whether a pending change needs no release.
func (a Answer) HasAutomaticChange() bool {
	return slices.ContainsFunc(a.Pending, PendingChange.isAutomatic)
}

func (c PendingChange) isAutomatic() bool { return !c.Held }
