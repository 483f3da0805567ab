package decide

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
		return record.Record{UID: a.UID}
	}
	r.UID, r.History, r.HealthySince, r.Soaks = a.UID, 0, time.Time{}, nil
	r.Intent, r.Timers, r.SavedResult, r.PendingApprovals = nil, record.Timers{}, nil, nil
	// A deletion spares some objects, such as definitions, so only Synced shows that none is missing.
	if r.New = a.Operation == nil && !a.Synced; r.New {
		r.ToPrune = nil
	}
	switch r.Attempt.Outcome {
	case record.Running:
		r.Attempt.Outcome = record.Interrupted
	case record.Applied:
		r.Attempt.Outcome = record.Closed
	default:
	}
	return r
}

// distrustHistory guards a first record against what history cannot tell.
func (a *app) distrustHistory() {
	r := &a.record
	if a.Compared && a.Absent && r.Baseline != nil && !r.New && a.fromLongAgo() { // It may have been deployed elsewhere.
		r.Baseline, r.Previous, r.Attempt = nil, nil, record.Attempt{Key: r.Attempt.Key, Outcome: record.Closed}
	}
	if r.Attempt.Purpose == record.Rollback && a.Operation != nil {
		a.reject(change.Diff(r.Attempt.Inputs, a.Desired, nil), record.Stamp{At: a.Operation.StartedAt})
	}
}

// fromLongAgo reports whether Argo CD has compared the Application well after its last operation.
func (a *app) fromLongAgo() bool {
	op := a.Operation
	return op == nil || !op.Active() && a.ComparedAt.After(op.FinishedAt.Add(comparisonSlack))
}

// adoptSynced gives a first baseline to an Application that no known sync has deployed. Synced never moves one.
func (p *pass) adoptSynced(a *app) {
	if !a.trustsSynced() && !a.policy().Observe && (a.target != p.own || !p.confirmReport(a)) {
		a.adopting = because(status.Refreshing, "waiting for Argo CD to confirm that it is Synced")
		return
	}
	r, desired := &a.record, a.Desired
	r.Baseline, r.New, r.Deployment = &desired, false, "adopted-"+desired.Digest()
}
