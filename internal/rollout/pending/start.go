package pending

import (
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Start is what a New Application deploys first. Whatever else it desires is pending only after that.
type Start struct {
	// Inputs are nil if there is nothing to start on.
	Inputs *change.Inputs
	// IsProven is true if all of them have come through the earlier waves, and IsOfWave if the Application's own wave runs them.
	IsProven, IsOfWave bool
}

// Begin gives a New Application its start. The plan is that of the start in its record, so isSettled is false if this is another.
// While a person's consent is asked for or given, later commits that deploy the same leave the start as it is.
func (s Start) Begin(state State, plan Plan, f Facts) (_ Result, isSettled bool) {
	d := draft{f, Result{State: state, Plan: plan}}
	if stored := state.Start; stored != nil && s.Inputs != nil && (len(state.PendingApprovals) > 0 || state.Release != nil) {
		changes := change.Diff(*stored, *s.Inputs, nil)
		if len(changes) > 0 && len(list.Where(changes, change.Change.IsCommit)) == len(changes) {
			switch found := d.compare(evidence.Pair{Purpose: "the first deployment", Before: *stored, After: *s.Inputs}); {
			case found.Likeness == manifest.Unknown:
				return d.Result, false
			case found.IsSame():
				s.Inputs = stored
			}
		}
	}
	if stored := state.Start; (stored == nil) != (s.Inputs == nil) || stored != nil && !stored.Equal(*s.Inputs) {
		d.State.Start = s.Inputs
		d.Needs.Add(evidence.WakeAt(f.Now))
		return d.Result, false
	}
	d.Plan.start.IsOfWave = s.IsOfWave
	for _, c := range d.Plan.Where(func(c *Item) bool { return c.Key() == change.CreateKey }) {
		proven := *c
		proven.proven, d.Plan = s.IsProven, d.Plan.with(c, &proven)
	}
	return d.Result, true
}

// isStart reports whether a sync of some inputs is the first deployment that the agent has picked.
func (f Facts) isStart(inputs change.Inputs) bool {
	if !f.Syncs.New {
		return false
	}
	attempt := &f.Syncs.Attempt
	isAttempted := attempt.Purpose == record.Rollout && inputs.Equal(attempt.Inputs)
	if f.Start == nil { // The record may be from an older backup.
		return isAttempted && f.Operation != nil && f.Operation.Key == attempt.Key
	}
	return isAttempted || inputs.Equal(*f.Start)
}
