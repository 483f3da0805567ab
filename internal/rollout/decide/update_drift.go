package decide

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

// controlDrift reports how the cluster differs from the snapshot, and repairs that if the policy says so.
func (p *pass) controlDrift(a *app) {
	r := &a.record
	if a.policy().Drift == nil || r.Baseline == nil || r.New {
		r.Drift, a.driftUnchecked = record.Drift{}, a.policy().Drift != nil && !r.New
		return
	}
	if a.Compared && a.hasSameInputs() && r.Content.Render == "" {
		r.Drift.Released = nil
	}
	p.keepWatch(a)
	if limit := a.driftLimit(); limit != "" {
		a.notes, a.driftUnchecked = append(a.notes, limit), true
	}
	a.driftUnchecked = a.driftUnchecked || a.Error != "" || r.Attempt.HasFailed() || a.lacksSnapshot()

	var drifted []snapshot.Drifted
	switch {
	case a.inspection == inspected:
		drifted = where(a.live.Report.Drifted, func(d snapshot.Drifted) bool { return !a.leavesAlone(d.Object) })
		r.Drift.Objects = nil
		for _, d := range drifted {
			r.Drift.Objects = append(r.Drift.Objects, p.describeDrift(a, d))
		}
	case a.inspection == unavailable && a.hasSameInputs() && r.Content.Render == "":
		r.Drift.Objects = a.driftByStatus()
	}
	if a.inspection != notDue && a.inspection != awaited && len(r.Drift.Objects) == 0 {
		r.Drift.Error = ""
	}
	p.repair(a, drifted)
}

// driftLimit says what keeps the agent from seeing all drift, if anything does.
func (a *app) driftLimit() string {
	switch {
	case !a.deploysTo(*a.record.Baseline):
		return "drift is not checked while the destination or the project is about to change"
	case a.inspection == unavailable:
		return "drift control is limited, because " + a.inspectionError
	case a.memory.watching.latest.Err != nil:
		return "drift control is limited, because " + a.memory.watching.latest.Err.Error()
	case a.record.Content.TooLarge && !a.lacksSnapshot():
		return "drift control is limited and nothing is repaired, because " + snapshot.ErrTooLarge.Error() + "; divide the Application"
	}
	return ""
}

func (p *pass) describeDrift(a *app, d snapshot.Drifted) record.DriftedObject {
	described := record.DriftedObject{Object: d.Object, Deleted: d.Version == ""}
	for _, field := range d.Fields[:min(len(d.Fields), reportedFields)] {
		described.Fields = append(described.Fields, field.Pointer)
	}
	if a.policy().Drift.Mode == rule.DriftCorrect {
		_, described.Obstacle = p.originOf(a, d)
	}
	return described
}

// driftByStatus is all that can be told without the Argo CD API: the objects that are OutOfSync with nothing pending.
func (a *app) driftByStatus() []record.DriftedObject {
	var drifted []record.DriftedObject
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
func (a *app) noteReleases() {
	op, drift := a.Operation, &a.record.Drift
	if a.policy().Drift == nil || op == nil || !op.Partial || op.DryRun || op.Automated || op.Active() || op.Key == drift.ReleasedBy {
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
func (a *app) forgetDrift() {
	drift := a.record.Drift
	a.record.Drift = record.Drift{Repairs: drift.Repairs, ReleasedBy: drift.ReleasedBy}
}

func reportDrift(d record.DriftedObject, action status.DriftAction) status.DriftedObject {
	return status.DriftedObject{Object: d.Object, Action: action, Fields: d.Fields, Deleted: d.Deleted, Message: d.Obstacle}
}
