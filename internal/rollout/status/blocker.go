package status

import (
	"maps"
	"slices"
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
	// NeedsHealth and NeedsStatus may end at any time, whatever the blocker's status says.
	NeedsHealth Need = "Health"
	NeedsStatus Need = "Status"
	// NeedsResuming has an object that is Suspended.
	NeedsResuming Need = "Resuming"
)

// NeedingPerson names the Applications that go nowhere until a person acts: those that are Held or Frozen, and those that
// queue behind one. The keys are "namespace/name". lookUp finds the status of a blocker that is not among them, or gives an empty one.
func NeedingPerson(statuses map[string]Status, lookUp func(application string) Status) map[string]bool {
	anyHeld := slices.ContainsFunc(slices.Collect(maps.Values(statuses)), func(s Status) bool { return s.State == Held })
	known := map[string]bool{}
	var needs func(name string) bool
	needs = func(name string) bool {
		if answer, found := known[name]; found {
			return answer
		}
		known[name] = false // Statuses from different moments can form a circle.
		s, isOwn := statuses[name]
		if !isOwn {
			s = lookUp(name)
		}
		switch blocker := s.Blocker; {
		case s.State == Held, s.Reason == Frozen:
			known[name] = true
		case blocker == nil: // An earlier release names none.
			isQueued := s.Reason == EarlierWave || s.Reason == RequirementNotMet || s.Reason == RolloutHalted
			known[name] = isOwn && anyHeld && isQueued
		case blocker.Needs == NeedsSync && blocker.Application != "":
			known[name] = needs(blocker.Application)
		default:
			known[name] = blocker.Needs == NeedsResuming
		}
		return known[name]
	}

	needing := map[string]bool{}
	for name := range statuses {
		if needs(name) {
			needing[name] = true
		}
	}
	return needing
}
