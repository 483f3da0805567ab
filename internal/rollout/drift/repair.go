package drift

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// reportLasts is how long a report on the live objects is good for starting a repair.
const reportLasts = 15 * time.Second

// NextRepair returns the repair that can start now, or nil. It is for an idle Application that may be repaired.
// A repair takes the objects of one origin. Those from the render go first, since their evidence does not last.
func NextRepair(state *State, found Finding, f Facts) (_ *record.Intent, needs evidence.Needs) {
	autoSyncIsDue := f.AutoSync && f.Plan.Has((*pending.Item).IsAutomatic)
	if len(found.repairable) == 0 || f.Refreshing || autoSyncIsDue {
		return nil, nil
	}
	due, reportAfter := dueRepairs(state, found, f.Now, &needs)
	baseline := f.Syncs.Baseline
	intent := record.Intent{Purpose: record.Repair, Inputs: *baseline, Objects: due[fromSnapshot], FromSnapshot: true}
	if len(due[fromRender]) > 0 {
		intent = record.Intent{Purpose: record.Repair, Inputs: baseline.WithSources(f.Plan.Desired.Sources), Objects: due[fromRender], OwnRender: syncHasOwnRender(f)}
	}
	if len(intent.Objects) == 0 {
		return nil, needs
	}
	intent = withNamespace(intent, state, f)
	if intent.Manifest != nil && !needs.HasPassed(nextTurn(repairsOf(state, intent.Objects[0])), f.Now) {
		return nil, needs
	}
	if !intent.FromSnapshot {
		hard := slices.ContainsFunc(found.repairable, func(d repairable) bool {
			return slices.Contains(intent.Objects, d.Object) && needsHardRefresh(d.Drifted, state, f)
		})
		refreshedAt := f.RefreshedAt(hard)
		if !f.Now.Before(refreshedAt.Add(refreshLasts)) || !f.ReportsTruly(baseline) {
			return nil, append(needs, evidence.RefreshNow{Of: f.Facts, Hard: hard})
		}
		reportAfter = clock.Latest(reportAfter, refreshedAt)
	}
	if f.Inspection.Live.AskedAt.Before(reportAfter) {
		return nil, append(needs, evidence.Live.Drop(f.Facts), evidence.WakeAt(f.Now))
	}
	intent.Summary = f.NameObjects(intent.Objects)
	return &intent, needs
}

// dueRepairs sorts the objects whose turn it is by origin, and says how recent a report on them has to be.
func dueRepairs(state *State, found Finding, now time.Time, needs *evidence.Needs) (due map[origin][]manifest.Object, reportAfter time.Time) {
	due, reportAfter = map[origin][]manifest.Object{}, now.Add(-reportLasts)
	room := maxRepairBytes
	for _, d := range found.repairable {
		repairs := repairsOf(state, d.Object)
		// Argo CD's view of the cluster may not have caught up with the last repair.
		settled := repairs.At.Add(evidence.SettleTime)
		if !needs.HasPassed(clock.Latest(nextTurn(repairs), settled), now) {
			continue
		}
		if d.from == fromSnapshot {
			if d.Bytes > room {
				continue
			}
			room -= d.Bytes
		}
		due[d.from], reportAfter = append(due[d.from], d.Object), clock.Latest(reportAfter, settled)
	}
	return due, reportAfter
}
