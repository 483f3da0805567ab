package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// reportedFields bounds the fields that a status names for one object.
const reportedFields = 5

// driftControl is what a pass has found out about an Application's drift.
type driftControl struct {
	objects []status.DriftedObject
	// unchecked is true while something keeps the agent from seeing all drift.
	unchecked bool
	notes     []string
	// repairable has the objects that the agent may put back now.
	repairable []repairable
}

type repairable struct {
	snapshot.Drifted
	from origin
}

// controlDrift records how the cluster differs from the snapshot, and what of that can be repaired.
func (u update) controlDrift() {
	r := &u.record
	if u.Error != "" { // What Argo CD has said of the objects meanwhile may be of the comparison that failed.
		u.memory.failedComparisons++
	}
	if u.policy().Drift == nil || r.Baseline == nil || r.New {
		r.Drift, u.drift.unchecked = record.Drift{}, u.policy().Drift != nil && !r.New
		return
	}
	nothingPending := u.hasSameInputs() && r.Content.Render == ""
	if u.Compared && nothingPending {
		r.Drift.Released = nil
	}
	u.keepWatch()
	u.keepPoll()
	u.keepNamespaceMetadata()
	u.followRefreshes()
	if limit := u.driftLimit(); limit != "" {
		u.drift.notes, u.drift.unchecked = []string{limit}, true
	}
	u.drift.unchecked = u.drift.unchecked || u.Error != "" || r.Attempt.HasFailed() || u.lacksSnapshot()

	var found []repairable
	switch {
	case u.inspection == inspected:
		r.Drift.Objects, found = u.driftByInspection()
	case u.inspection == unavailable && nothingPending:
		r.Drift.Objects = u.driftByStatus()
	}
	if u.inspection != notDue && u.inspection != awaited && len(r.Drift.Objects) == 0 {
		r.Drift.Error, r.Drift.Namespace = "", ""
	}
	if note := u.explainNamespace(); note != "" {
		u.drift.notes = append(u.drift.notes, note)
	}
	if r.Drift.Error != "" {
		u.drift.notes = append(u.drift.notes, r.Drift.Error)
	}
	u.planRepairs(found)
}

// driftLimit says what keeps the agent from seeing all drift, if anything does.
func (a *app) driftLimit() string {
	switch {
	case !deploysTo(a.Application, *a.record.Baseline):
		return "drift is not checked while the destination or the project is about to change"
	case a.inspection == unavailable:
		return "drift control is limited, because " + a.inspectionError
	case a.memory.watching.latest.Err != nil:
		return "drift control is limited, because " + a.memory.watching.latest.Err.Error()
	case a.memory.polling.err != nil:
		return "drift control is limited, because " + a.memory.polling.err.Error()
	case a.record.Content.TooLarge && !a.lacksSnapshot():
		return "drift control is limited and nothing is repaired, because " + snapshot.ErrTooLarge.Error() + "; divide the Application"
	}
	return ""
}

func (u update) driftByInspection() (drifted []record.DriftedObject, found []repairable) {
	for _, d := range u.live.Report.Drifted {
		if u.leavesAlone(d.Object) {
			continue
		}
		described, from := record.DriftedObject{Object: d.Object, Deleted: d.Version == "", Added: d.OnlyAdded}, nowhere
		for _, field := range d.Fields[:min(len(d.Fields), reportedFields)] {
			described.Fields = append(described.Fields, field.Pointer)
		}
		if u.policy().Drift.Mode == rule.DriftCorrect {
			from, described.Obstacle = u.originOf(d)
		}
		if from != nowhere {
			found = append(found, repairable{d, from})
		}
		drifted = append(drifted, described)
	}
	return drifted, found
}

// driftByStatus is all that can be told without the Argo CD API: the objects that are OutOfSync with nothing pending.
// The status says nothing of added fields, so what was known of those stays.
func (a *app) driftByStatus() []record.DriftedObject {
	drifted := where(a.record.Drift.Objects, func(d record.DriftedObject) bool { return d.Added && !slices.Contains(a.OutOfSync, d.Object) })
	for _, object := range a.OutOfSync {
		excluded := slices.ContainsFunc(a.policy().Drift.Exclude, func(e rule.Exclusion) bool { return len(e.Labels) == 0 && e.Matches(object) })
		if !excluded && !a.leavesAlone(object) {
			drifted = append(drifted, record.DriftedObject{Object: object, Obstacle: "it cannot be compared with its snapshot at present"})
		}
	}
	return drifted
}

func (a *app) leavesAlone(object manifest.Object) bool {
	return slices.ContainsFunc(a.record.Drift.Released, object.Is) || a.otherOwner(object) != ""
}

// noteReleases exempts what a person has synced ahead of the baseline, until the next deployment.
func (u update) noteReleases() {
	op, drift := u.Operation, &u.record.Drift
	if u.policy().Drift == nil || op == nil || !op.Partial || op.DryRun || op.Automated || op.Active() || op.Key == drift.ReleasedBy {
		return
	}
	drift.ReleasedBy = op.Key
	for _, object := range op.Objects(func(result observed.Result) bool { return result.Applied || result.Pruned }) {
		// Without this, the snapshot would take the person's sync for the repair before it.
		drift.Repairs = where(drift.Repairs, func(r record.Repairs) bool { return !r.Is(object) })
		if !slices.Contains(drift.Released, object) {
			drift.Released = append(slices.Clip(drift.Released), object)
		}
	}
}

// forgetDrift is for a new baseline.
func (u update) forgetDrift() {
	drift := u.record.Drift
	u.record.Drift = record.Drift{Repairs: drift.Repairs, ReleasedBy: drift.ReleasedBy, NamespaceMetadata: drift.NamespaceMetadata}
}
