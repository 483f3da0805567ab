package deployment

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// A sync that cannot be trusted to prune defers that. The objects that it leaves are then ToPrune, for a partial sync of
// their own. Those that a guard holds move on to Guards.Kept, and stay until a person releases them.

// MustPrune reports whether a sync has deferred its pruning, and that does not have to wait for a person.
func MustPrune(s *State, f *evidence.Facts) bool {
	mayAct := f.Pause == nil && !f.Mode.Observes
	return len(s.ToPrune) > 0 && mayAct && !s.Attempt.HasFailed() && !f.IsSyncing()
}

// Keep takes the objects that a guard holds out of the deferred prune.
func Keep(state State, verdict guard.Verdict) State {
	if len(state.Guards.Kept) > 0 {
		verdict.Objection = state.Guards.Objection + "; " + verdict.Objection
	}
	state.ToPrune = list.Without(state.ToPrune, verdict.Held)
	state.Guards.Kept, state.Guards.Objection = slices.Concat(state.Guards.Kept, verdict.Held), verdict.Objection
	return state
}

func keepingOnly(guards record.Guards, isKept func(manifest.Object) bool) record.Guards {
	if guards.Kept = list.Where(guards.Kept, isKept); len(guards.Kept) == 0 {
		guards.Objection = ""
	}
	return guards
}

// followKept forgets the kept objects that are gone, or that no sync would prune.
func followKept(state State, f *evidence.Facts) State {
	if len(state.Guards.Kept) == 0 || !f.Fresh || !f.Compared || f.IsSyncing() {
		return state
	}
	prunes := f.Policy.Prune && f.Mode.AgentDecides()
	// After a rollback, the change that was rolled back is still desired, and renders them.
	runsDesired := state.Baseline != nil && state.Baseline.Equal(f.Desired)
	state.Guards = keepingOnly(state.Guards, func(object manifest.Object) bool {
		return prunes && (slices.Contains(f.LeftOver, object) || f.Renders(object) && !runsDesired)
	})
	return state
}

// KeptDeletion returns the prune of the kept objects, or nil if there are none or another operation has to come first.
func KeptDeletion(s *State, rollbackIsDue bool, application *observed.Application) *record.Deletion {
	kept := s.Guards.Kept
	if len(kept) == 0 || !s.RunsBaseline() || len(s.ToPrune) > 0 || rollbackIsDue {
		return nil
	}
	return &record.Deletion{ID: document.Digest(s.Deployment, kept), Summary: "prune " + application.NameObjects(kept), Objection: s.Guards.Objection}
}

// DeletionID names one operation after the last full sync, so that a release of it lapses with the next.
func DeletionID(s *State, inputs change.Inputs, objection string) string {
	return document.Digest(s.Attempt.Key, inputs.Digest(), s.ToPrune, objection)
}

// AllowDeletion lets go of an operation that a person has released. kept is the KeptDeletion, which may be the same.
func AllowDeletion(state State, released, kept *record.Deletion) State {
	state.Guards.Allowed = released.ID
	if kept != nil && kept.ID == released.ID {
		state.ToPrune, state.Guards.Kept, state.Guards.Objection = state.Guards.Kept, nil, ""
		state.Guards.Allowed = DeletionID(&state, *state.Baseline, "")
	}
	return state
}

// NoteObjection ends the release of a deletion, since a guard now objects to something that the person has not seen.
func NoteObjection(state State) State {
	state.Guards.Allowed = ""
	return state
}

// NoteEmptyRender remembers inputs that render no objects. Once something has to be pinned, no comparison shows that.
func NoteEmptyRender(state State, inputs change.Inputs) State {
	state.RendersNothing = inputs.Digest()
	return state
}

// fragileKept bounds the record. With more, a rollback that cannot be rendered is taken to delete any object.
const fragileKept = 200

// RememberFragile keeps the objects that a return to the baseline could delete, which the verdict on a rollout has found.
func RememberFragile(state State, verdict guard.Verdict) State {
	if state.RunsBaseline() && len(verdict.Fragile) <= fragileKept {
		state.Guards.Fragile, state.Guards.FragileAt = verdict.Fragile, sourcesDigest(*state.Baseline)
	}
	return state
}

// FragileOf returns what RememberFragile has kept for a return to some inputs, or nil if that is not known.
func FragileOf(s *State, inputs change.Inputs) *[]manifest.Object {
	if s.Guards.FragileAt != sourcesDigest(inputs) {
		return nil
	}
	return new(s.Guards.Fragile)
}

func sourcesDigest(inputs change.Inputs) string {
	inputs.Settings = change.Settings{}
	return inputs.Digest()
}
