package drift

import (
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Follow returns the state after an event.
func Follow(state State, event deployment.Event, syncs *record.Syncs, f *evidence.Facts) (State, evidence.Need) {
	switch e := event.(type) {
	case deployment.Deployed:
		state = State{Repairs: state.Repairs, AheadBy: state.AheadBy, NamespaceMetadata: state.NamespaceMetadata}
	case deployment.Retried:
		state.Repairs = nil
	case deployment.Repaired:
		return countRepair(state, e.Intent, syncs.Baseline, f), evidence.ForgetRefresh{Of: f}
	}
	return state, nil
}

// ReadPartialSync exempts the objects that a person has synced ahead of the baseline, until the next deployment.
func ReadPartialSync(state State, f *evidence.Facts) State {
	op := f.Operation
	if f.Policy.Drift == nil || op == nil || op.Key == state.AheadBy {
		return state
	}
	if isByPerson := op.Partial && !op.DryRun && !op.Automated; !isByPerson || op.Active() {
		return state
	}
	state.AheadBy = op.Key
	for _, object := range op.Objects(func(result observed.Result) bool { return result.Applied || result.Pruned }) {
		// Without this, the snapshot would take the person's sync for the repair before it.
		state.Repairs = list.Where(state.Repairs, func(r record.Repairs) bool { return !r.Is(object) })
		state.Ahead = list.With(state.Ahead, object)
	}
	return state
}
