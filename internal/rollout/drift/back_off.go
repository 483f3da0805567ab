package drift

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const (
	// quickRepairs is how many repairs of one object go without a pause, before it counts as contested.
	quickRepairs = 3
	firstBackOff = time.Minute
	maxDoublings = 6
	// maxRefusalDoublings bounds the wait for a namespace that is being deleted, which starts at evidence.SettleTime.
	maxRefusalDoublings = 7
	// repairLasts is how long an object must stay as repaired for its count to start again.
	repairLasts = 5 * time.Minute
)

// countRepair is for one that has ended. One that has only shown the state of the namespace is no lost contest.
func countRepair(state State, intent *record.Intent, baseline *change.Inputs, f *evidence.Facts) State {
	namespace := namespaceStateOf(f.Operation, baseline)
	isRefused := namespace == record.NamespaceTerminating
	hasFoundItGone := namespace == record.NamespaceGone && state.Namespace != record.NamespaceGone
	repairs := list.Where(state.Repairs, func(r record.Repairs) bool { return !slices.Contains(intent.Objects, r.Object) })
	for _, object := range intent.Objects {
		before := repairsOf(&state, object)
		next := record.Repairs{Object: object, Count: before.Count, At: f.Now}
		if isRefused {
			next.Refusals = before.Refusals + 1
		} else if !hasFoundItGone {
			next.Count++
		}
		repairs = append(repairs, next)
	}
	hasFailed := f.Operation.Phase == observed.Failed
	if state.Repairs, state.Error = repairs, ""; hasFailed && !isRefused && !hasFoundItGone {
		state.Error = "the drift repair failed: " + f.Operation.Message
	}
	if intent.Manifest == nil || !hasFailed {
		state.Namespace = namespace
	}
	return state
}

// recentRepairs leaves out the counts of the objects that have stayed as they were repaired.
func recentRepairs(state *State, now time.Time) []record.Repairs {
	return list.Where(state.Repairs, func(r record.Repairs) bool {
		hasDrifted := slices.ContainsFunc(state.Objects, func(d record.DriftedObject) bool { return d.Object == r.Object && !d.Added })
		return hasDrifted || now.Before(nextTurn(r).Add(repairLasts))
	})
}

func repairsOf(state *State, object manifest.Object) record.Repairs {
	for _, r := range state.Repairs {
		if r.Object == object {
			return r
		}
	}
	return record.Repairs{}
}

// nextTurn is when an object may be repaired again.
func nextTurn(r record.Repairs) time.Time {
	switch {
	case r.Refusals > 0:
		return r.At.Add(evidence.SettleTime << min(r.Refusals-1, maxRefusalDoublings))
	case r.Count < quickRepairs:
		return r.At
	}
	return r.At.Add(firstBackOff << min(r.Count-quickRepairs, maxDoublings))
}
