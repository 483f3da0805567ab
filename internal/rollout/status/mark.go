package status

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A Mark is something that Applications are counted and filtered by. Each Application that is reported has the
// mark of its State, and may have others beside it.
type Mark string

// The marks.
const (
	// MarkFailed stays while a retry or a fix waits or runs.
	MarkFailed Mark = "Failed"
	// MarkUnhealthy leaves out the health that is to be expected during a sync, and before the first.
	MarkUnhealthy Mark = "Unhealthy"
	// MarkStalled is that of a failure, and of a wait that only a fix ends.
	MarkStalled Mark = "Stalled"
	// MarkHeld is also that of a held change, while an automatic one waits or runs.
	MarkHeld    Mark = "Held"
	MarkDrifted Mark = "Drifted"
	MarkRolling Mark = "Rolling"
	MarkWaiting Mark = "Waiting"
	MarkSettled Mark = "Settled"
)

// Marks has the most pressing first.
var Marks = []Mark{MarkFailed, MarkUnhealthy, MarkStalled, MarkHeld, MarkDrifted, MarkRolling, MarkWaiting, MarkSettled}

// Has reports whether the Application has a mark.
func (a Answer) Has(mark Mark) bool {
	if Mark(a.State) == mark {
		return true
	}
	switch mark {
	case MarkFailed:
		return a.Failure != ""
	case MarkUnhealthy:
		return a.isUnhealthy()
	case MarkStalled:
		return a.Stalled
	case MarkHeld:
		return a.HasHeldChange()
	case MarkDrifted:
		return len(a.Drift) > 0
	default:
		return false
	}
}

// OtherMarks lists what a row must show beside the State. It leaves out that a failure or a halt stalls.
func (a Answer) OtherMarks() []Mark {
	var others []Mark
	isStopped := a.Has(MarkFailed) || a.Reason == RolloutHalted
	for _, mark := range Marks {
		isImplied := mark == Mark(a.State) || mark == MarkStalled && isStopped
		if a.Has(mark) && !isImplied {
			others = append(others, mark)
		}
	}
	return others
}

func (a Answer) isUnhealthy() bool {
	if a.Health == rule.Healthy || a.Health == "" || a.Removal != nil && a.Health != rule.Degraded {
		return false
	}
	isNew := slices.ContainsFunc(a.Pending, func(c PendingChange) bool { return slices.Contains(c.Kinds, rule.ChangeCreate) })
	mayBeComingUp := isNew || !a.Reported || a.State == Rolling
	return a.Health == rule.Degraded || !mayBeComingUp
}

// NeedsAttention is true of what only a person ends, of ill health, and of drift that is not being repaired.
// It is false of an Application that only waits for such a one.
func (a Answer) NeedsAttention() bool { return a.Urgency() < urgencyOfNone }

const urgencyOfNone = 5

// Urgency is lowest for what to look at first.
func (a Answer) Urgency() int {
	driftStays := slices.ContainsFunc(a.Drift, func(d DriftedObject) bool { return d.Action != DriftRepairing })
	switch {
	case a.Has(MarkFailed):
		return 0
	case a.Stalled, a.LeftBehind:
		return 1
	case a.Has(MarkUnhealthy), driftStays:
		return 2
	case a.Reason == ManualChange, a.Reason == Paused: // Someone has chosen these.
		return 4
	case a.State == Held:
		return 3
	}
	return urgencyOfNone
}
