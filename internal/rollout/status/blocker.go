package status

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Blocker is the first of the Applications that another waits for.
type Blocker struct {
	// Application is "namespace/name". It is empty for a requirement that matches nothing.
	Application string `json:"application,omitempty"`
	Needs       Need   `json:"needs"`
}

// Need is what a Blocker lacks.
type Need string

// The needs.
const (
	// NeedsSync goes on when the blocker does, so its own status says whether that takes a person.
	NeedsSync Need = "Sync"
	// NeedsHealth and NeedsStatus may end at any time, even where the blocker is held. queuesBehind has the exceptions.
	NeedsHealth Need = "Health"
	NeedsStatus Need = "Status"
	// NeedsResuming has an object that is Suspended.
	NeedsResuming Need = "Resuming"
	// NeedsPerson is an entry of the ledger, or an error of the set's, that only a person ends. It names no Application.
	NeedsPerson Need = "Person"
)

// FollowQueues gives each Application that cannot go on before another does the Standing that follows from the head of
// that queue: it needs a person, or is frozen, if the head is. lookUp finds an Application that is not among the answers,
// as Read gives it, and is asked once for each. For one that it cannot find, it returns the zero Answer.
func FollowQueues(answers []Answer, lookUp func(observed.Name) Answer) {
	known, followed := make(map[observed.Name]*Answer, len(answers)), map[*Answer]bool{}
	for i, a := range answers {
		known[a.Application] = &answers[i]
	}
	var follow func(a *Answer)
	follow = func(a *Answer) {
		if a.Standing != StandingUnderWay || !a.hasBlocker() || followed[a] {
			return
		}
		followed[a] = true // Statuses from different moments can form a circle.
		name := observed.ParseName(a.Blocker.Application, a.Application.Namespace)
		if known[name] == nil {
			known[name] = new(lookUp(name))
		}
		blocker := known[name]
		follow(blocker)
		switch {
		case !a.queuesBehind(blocker):
		case blocker.Standing == StandingFrozen:
			a.Standing, a.Holder = StandingFrozen, cmp.Or(blocker.Holder, blocker)
		case blocker.awaitsPerson():
			a.Standing, a.Holder = StandingNeedsPerson, cmp.Or(blocker.Holder, blocker)
		}
	}
	for i := range answers {
		follow(&answers[i])
	}
}

// awaitsPerson is true of a failure only once that is rolled back, since an Application may recover by itself.
func (a Answer) awaitsPerson() bool {
	if a.Standing == StandingFailed {
		return a.Reason == RolledBack
	}
	return a.Standing == StandingNeedsPerson || a.Standing == StandingRolledBack
}

func (a Answer) hasBlocker() bool { return a.Blocker != nil && a.Blocker.Application != "" }

// queuesBehind reports whether the Application goes on only when its blocker does.
func (a Answer) queuesBehind(blocker *Answer) bool {
	switch a.Blocker.Needs {
	case NeedsStatus: // Only a person's sync ends that.
		return blocker.Reason == UnknownBaseline
	case NeedsHealth: // It has failed, and its rollback or its fix is held.
		return a.Reason == RolloutHalted && blocker.Standing == StandingNeedsPerson
	default:
		return a.Blocker.Needs == NeedsSync
	}
}
