package decide

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// quickRepairs is how many repairs of one object go without a pause, before it counts as contested.
	quickRepairs = 3
	firstBackOff = time.Minute
	maxDoublings = 6
	// repairLasts is how long an object must stay as repaired for its count to start again.
	repairLasts = 5 * time.Minute
	// reportLasts is how long a report is good for starting a repair.
	reportLasts = 15 * time.Second
)

// repair reports the drift that the record has, and starts to repair those of the inspected objects that are due.
func (p *pass) repair(a *app, inspected []snapshot.Drifted) {
	drift := &a.record.Drift
	drift.Repairs = where(drift.Repairs, func(r record.Repairs) bool {
		hasDrifted := slices.ContainsFunc(drift.Objects, func(d record.DriftedObject) bool { return d.Object == r.Object })
		return hasDrifted || p.Now.Before(nextRepair(r).Add(repairLasts))
	})
	if drift.Error != "" {
		a.notes = append(a.notes, drift.Error)
	}
	wanted := a.policy().Drift.Mode == rule.DriftCorrect && !a.policy().Observe
	// A Secret's repair may have to rest on the comparison before its edit. A restart must not refresh a whole fleet for that.
	if wanted && a.record.Content.HasSecrets && a.inspection != notDue && a.memory.comparison.since > firstPass {
		p.confirmReport(a)
	}
	if len(drift.Objects) == 0 {
		return
	}
	corrects := wanted && p.pauseOf(a) == nil && p.checkWindow(a, false) == nil
	for _, d := range drift.Objects {
		action := status.DriftRepairing
		if !corrects || d.Obstacle != "" {
			action = status.DriftReported
		} else if repairsOf(drift, d.Object).Count >= quickRepairs {
			action = status.DriftContested
		}
		a.drift = append(a.drift, reportDrift(d, action))
	}
	autoSyncDue := a.AutoSync && slices.ContainsFunc(a.changes, (*pendingChange).isAutomatic)
	if corrects && a.action == None && !a.Refreshing && !autoSyncDue {
		p.startRepair(a, inspected)
	}
}

// startRepair takes the objects of one source. Those from the render go first, since their evidence does not last.
func (p *pass) startRepair(a *app, inspected []snapshot.Drifted) {
	due, bytes, notBefore := map[origin][]manifest.Object{}, 0, p.Now.Add(-reportLasts)
	for _, d := range inspected {
		from, _ := p.originOf(a, d)
		repairs := repairsOf(&a.record.Drift, d.Object)
		// Argo CD's view of the cluster may not have caught up with the last repair.
		settled := repairs.At.Add(settleTime)
		if from == nowhere || !p.reached(latest(nextRepair(repairs), settled)) || from == fromSnapshot && bytes+d.Bytes > maxRepairBytes {
			continue
		}
		if due[from], notBefore = append(due[from], d.Object), latest(notBefore, settled); from == fromSnapshot {
			bytes += d.Bytes
		}
	}
	if len(due) == 0 {
		return
	}
	if a.live.at.Before(notBefore) {
		a.memory.queries[Live].response, p.out.Wake = nil, p.Now
		return
	}
	intent := record.Intent{Purpose: record.Repair, Inputs: *a.record.Baseline, Objects: due[fromSnapshot], FromSnapshot: true}
	if len(due[fromRender]) > 0 {
		if !p.confirmReport(a) {
			return
		}
		intent = record.Intent{Purpose: record.Repair, Inputs: a.record.Baseline.WithSources(a.Desired.Sources), Objects: due[fromRender]}
	}
	intent.Summary = enumerate(intent.Objects)
	p.start(a, intent)
}

func (p *pass) absorbRepair(a *app, intent *record.Intent) {
	drift := &a.record.Drift
	repairs := where(drift.Repairs, func(r record.Repairs) bool { return !slices.Contains(intent.Objects, r.Object) })
	for _, object := range intent.Objects {
		repairs = append(repairs, record.Repairs{Object: object, Count: repairsOf(drift, object).Count + 1, At: p.Now})
	}
	drift.Repairs, drift.Error = repairs, ""
	if a.memory.repairs++; a.Operation.Phase == observed.Failed {
		drift.Error = "the drift repair failed: " + a.Operation.Message
	}
}

func repairsOf(drift *record.Drift, object manifest.Object) record.Repairs {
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
