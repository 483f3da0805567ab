package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// reportLasts is how long a report on the live objects is good for starting a repair.
const reportLasts = 15 * time.Second

// orRepair makes an idle state repairDue if drifted objects can be put back now.
// A repair takes the objects of one origin. Those from the render go first, since their evidence does not last.
func (s *survey) orRepair(a *app, idle state) state {
	autoSyncDue := a.AutoSync && a.has((*pendingChange).isAutomatic)
	if len(a.drift.repairable) == 0 || a.Refreshing || autoSyncDue {
		return idle
	}
	due, reportAfter, followUps := s.dueRepairs(a)
	why := idle.then(followUps...)
	intent := record.Intent{Purpose: record.Repair, Inputs: *a.record.Baseline, Objects: due[fromSnapshot], FromSnapshot: true}
	if len(due[fromRender]) > 0 {
		intent = record.Intent{Purpose: record.Repair, Inputs: a.record.Baseline.WithSources(a.Desired.Sources), Objects: due[fromRender], OwnRender: a.syncHasOwnRender()}
	}
	if len(intent.Objects) == 0 {
		return idle.name.with(why)
	}
	if intent = a.withNamespace(intent); intent.Manifest != nil {
		if turn := nextRepair(repairsOf(&a.record.Drift, intent.Objects[0])); s.Now.Before(turn) {
			return idle.name.with(why.then(lookAgainAt(turn)))
		}
	}
	intent.Summary = a.nameObjects(intent.Objects)

	if !intent.FromSnapshot {
		hard := slices.ContainsFunc(a.drift.repairable, func(d repairable) bool {
			return slices.Contains(intent.Objects, d.Object) && a.needsHardRefresh(d.Drifted, s.Now)
		})
		checkedAt, refresh := a.renderCheckedAt(s.Now, hard)
		if refresh != nil {
			return idle.name.with(why.then(refresh))
		}
		reportAfter = latest(reportAfter, checkedAt)
	}
	if a.live.at.Before(reportAfter) {
		forgetReport := func(*pass) { a.memory.queries[Live].response = nil }
		return idle.name.with(why.then(forgetReport, lookAgainAt(s.Now)))
	}
	return repairDue.starting(intent, why)
}

// dueRepairs sorts the objects whose turn it is by origin, and says how recent a report on them has to be.
func (s *survey) dueRepairs(a *app) (due map[origin][]manifest.Object, reportAfter time.Time, followUps []followUp) {
	due, reportAfter = map[origin][]manifest.Object{}, s.Now.Add(-reportLasts)
	room := maxRepairBytes
	for _, d := range a.drift.repairable {
		repairs := repairsOf(&a.record.Drift, d.Object)
		// Argo CD's view of the cluster may not have caught up with the last repair.
		settled := repairs.At.Add(settleTime)
		if turn := latest(nextRepair(repairs), settled); s.Now.Before(turn) {
			followUps = append(followUps, lookAgainAt(turn))
			continue
		}
		if d.from == fromSnapshot {
			if d.Bytes > room {
				continue
			}
			room -= d.Bytes
		}
		due[d.from], reportAfter = append(due[d.from], d.Object), latest(reportAfter, settled)
	}
	return due, reportAfter, followUps
}
