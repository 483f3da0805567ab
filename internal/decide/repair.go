package decide

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// quickRepairs is how many repairs of one object go without a pause, before it counts as contested.
	quickRepairs = 3
	firstBackOff = time.Minute
	maxDoublings = 6
	// repairLasts is how long an object must stay as repaired for its count to start again.
	repairLasts = 5 * time.Minute
)

// repair reports the drifted objects and, if the list is certain, applies the baseline to those that are due.
func (p *pass) repair(a *app, certain bool) {
	drift := &a.record.Drift
	drift.Repairs = where(drift.Repairs, func(r record.Repairs) bool {
		return slices.Contains(drift.Objects, r.Object) || p.Now.Before(nextRepair(r).Add(repairLasts))
	})
	if drift.Error != "" {
		a.notes = append(a.notes, drift.Error)
	}
	if len(drift.Objects) == 0 {
		return
	}
	corrects := a.policy().Drift.Mode == rule.DriftCorrect && p.mayRunErrand(a)
	var due []rule.Object
	var names []string
	for _, object := range slices.SortedFunc(slices.Values(drift.Objects), compareObjects) {
		action, repairs := policy.DriftReported, repairsOf(drift, object)
		switch {
		case !corrects:
		case repairs.Count >= quickRepairs:
			action = policy.DriftContested
		default:
			action = policy.DriftRepairing
		}
		a.drift = append(a.drift, policy.DriftedObject{Object: object, Action: action})
		if corrects && certain && p.reached(nextRepair(repairs)) {
			due, names = append(due, object), append(names, object.String())
		}
	}
	if len(due) > 0 && a.action == None {
		p.start(a, record.Intent{Purpose: record.Repair, Inputs: *a.record.Baseline, Objects: due, Summary: problem.Enumerate(names)})
	}
}

func (p *pass) absorbRepair(a *app, intent *record.Intent) {
	drift := &a.record.Drift
	repairs := where(drift.Repairs, func(r record.Repairs) bool { return !slices.Contains(intent.Objects, r.Object) })
	for _, object := range intent.Objects {
		repairs = append(repairs, record.Repairs{Object: object, Count: repairsOf(drift, object).Count + 1, At: p.Now})
	}
	drift.Repairs, drift.Error = repairs, ""
	if a.Operation.Phase == observed.Failed {
		drift.Error = "the drift repair failed: " + a.Operation.Message
		return
	}
	// The same edit may be made again before the next inspection, so no digest can be relied on.
	drift.Objects, drift.Live = where(drift.Objects, func(o rule.Object) bool { return !slices.Contains(intent.Objects, o) }), ""
}

func repairsOf(drift *record.Drift, object rule.Object) record.Repairs {
	for _, r := range drift.Repairs {
		if r.Object == object {
			return r
		}
	}
	return record.Repairs{}
}

func nextRepair(r record.Repairs) time.Time {
	if r.Count < quickRepairs {
		return r.At
	}
	return r.At.Add(firstBackOff << min(r.Count-quickRepairs, maxDoublings))
}
