package frozen

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// quickRepairs is how many repairs of one object go without a pause, before it counts as contested.
	quickRepairs = 3
	firstBackOff = time.Minute
	maxDoublings = 6
	// maxRefusalDoublings bounds the wait for a namespace that is being deleted, which starts at settleTime.
	maxRefusalDoublings = 7
	// repairLasts is how long an object must stay as repaired for its count to start again.
	repairLasts = 5 * time.Minute
)

// planRepairs says what the agent does about each drifted object that the record has.
func (u update) planRepairs(found []repairable) {
	drift := &u.record.Drift
	drift.Repairs = where(drift.Repairs, func(r record.Repairs) bool {
		hasDrifted := slices.ContainsFunc(drift.Objects, func(d record.DriftedObject) bool { return d.Object == r.Object && !d.Added })
		return hasDrifted || u.now.Before(nextRepair(r).Add(repairLasts))
	})
	corrects := u.policy().Drift.Mode == rule.DriftCorrect && !u.policy().Observe
	// A Secret's repair may have to rest on the comparison before its edit. A restart must not refresh a whole fleet for that.
	mayRepairSecret := corrects && u.record.Content.HasSecrets && u.inspection != notDue
	if mayRepairSecret && u.memory.comparison.since > firstPass && !u.reportsTruly() {
		u.pass.refresh(u.app)
	}
	if len(drift.Objects) == 0 {
		return
	}

	if corrects = corrects && u.pause == nil; corrects {
		if closed := u.pass.closedWindow(u.app, automaticSync); closed != nil {
			corrects = false
			u.pass.run(closed.followUps)
		}
	}
	if corrects {
		u.drift.repairable = found
	}
	for _, d := range drift.Objects {
		action := status.DriftRepairing
		if !corrects || d.Obstacle != "" {
			action = status.DriftReported
		} else if repairsOf(drift, d.Object).Count >= quickRepairs {
			action = status.DriftContested
		}
		shown := status.DriftedObject{Object: d.Object, Action: action, Fields: d.Fields, Deleted: d.Deleted, Message: d.Obstacle}
		u.drift.objects = append(u.drift.objects, shown)
	}
}

// readRepair counts a repair that has ended. One that has only shown the state of the namespace is no lost contest.
func (u update) readRepair(intent *record.Intent) {
	drift, namespace := &u.record.Drift, u.namespaceState()
	hasFoundItGone := namespace == record.NamespaceGone && drift.Namespace != record.NamespaceGone
	repairs := where(drift.Repairs, func(r record.Repairs) bool { return !slices.Contains(intent.Objects, r.Object) })
	for _, object := range intent.Objects {
		before := repairsOf(drift, object)
		next := record.Repairs{Object: object, Count: before.Count, At: u.now}
		if namespace == record.NamespaceTerminating {
			next.Refusals = before.Refusals + 1
		} else if !hasFoundItGone {
			next.Count++
		}
		repairs = append(repairs, next)
	}
	failed := u.Operation.Phase == observed.Failed
	if drift.Repairs, drift.Error = repairs, ""; failed && namespace != record.NamespaceTerminating && !hasFoundItGone {
		drift.Error = "the drift repair failed: " + u.Operation.Message
	}
	if content := &u.record.Content; !failed {
		content.DoubtedSecrets = where(content.DoubtedSecrets, func(secret manifest.Object) bool { return !slices.Contains(intent.Objects, secret) })
	}
	if intent.Manifest == nil || !failed {
		drift.Namespace = namespace
	}
	u.memory.repairs++
	u.memory.renderCheck.requestedAt, u.memory.renderCheck.finishedAt = 0, time.Time{}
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
	switch {
	case r.Refusals > 0:
		return r.At.Add(settleTime << min(r.Refusals-1, maxRefusalDoublings))
	case r.Count < quickRepairs:
		return r.At
	}
	return r.At.Add(firstBackOff << min(r.Count-quickRepairs, maxDoublings))
}
