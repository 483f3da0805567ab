package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// firstRecord is for an Application that has none of its own. One that its set or its parent has made again
// keeps what it ran before, or deleting it would release what is held. A new set starts afresh.
func (a *app) firstRecord() record.Record {
	r := a.record
	sameOwner := r.SetUID == a.SetUID || r.Version == 1
	if !sameOwner || r.Baseline == nil {
		return record.Record{Syncs: record.Syncs{UID: a.UID}}
	}
	r.UID, r.History, r.HealthySince, r.Soaks = a.UID, 0, time.Time{}, nil
	r.Unhealthy, r.Unreachable = nil, ""
	r.Intent, r.Timers, r.SavedResult, r.PendingApprovals = nil, record.Timers{}, nil, nil
	// A deletion spares some objects, such as definitions, so only Synced shows that none is missing.
	r.New = a.Operation == nil && !a.Synced
	if r.New {
		r.ToPrune = nil
	}
	r.Attempt = r.Attempt.After(record.Recreated)
	r.Offer, r.Readings = nil, nil
	if release := r.Release; release != nil { // It covers no create, and later waves must still wait for what it has not shipped.
		if r.Release = nil; !release.Deployed {
			r.Release = &record.Release{Stamp: release.Stamp, Terms: release.Terms, Void: true}
		}
	}
	return r
}

// distrustHistory guards a first record against what history cannot tell.
func (u update) distrustHistory() {
	r := &u.record
	if u.Compared && u.Absent && r.Baseline != nil && !r.New && u.fromLongAgo() { // It may have been deployed elsewhere.
		r.Baseline, r.Previous, r.Attempt = nil, nil, record.Attempt{Key: r.Attempt.Key, Outcome: record.Closed}
	}
	if r.Attempt.Purpose == record.Rollback && u.Operation != nil {
		u.reject(change.Diff(r.Attempt.Inputs, u.Desired, nil), record.Stamp{At: u.Operation.StartedAt})
	}
}

// fromLongAgo reports whether Argo CD has compared the Application well after its last operation.
func (a *app) fromLongAgo() bool {
	op := a.Operation
	return op == nil || !op.Active() && a.ComparedAt.After(op.FinishedAt.Add(comparisonSlack))
}

// adoptSynced gives a first baseline to an Application that no known sync has deployed. Synced never moves one.
func (u update) adoptSynced() {
	isOwn := u.target == u.pass.own
	if !u.trustsSynced() && !u.policy().Observe && (!isOwn || !u.reportsTruly()) {
		if isOwn {
			u.pass.refresh(u.app)
		}
		u.adopting = because(status.Refreshing, "waiting for Argo CD to confirm that it is Synced")
		return
	}
	r, desired := &u.record, u.Desired
	r.Baseline, r.New, r.Deployment = &desired, false, "adopted-"+desired.Digest()
}
