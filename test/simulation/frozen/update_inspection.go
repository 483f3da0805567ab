package frozen

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// inspection is how far the comparison with the snapshot has come in this pass.
type inspection int

const (
	// notDue: the cluster is between two deployments, or something else has to be learnt first.
	notDue inspection = iota
	// notNeeded: Argo CD's own status shows that there is nothing to find.
	notNeeded
	awaited
	unavailable
	inspected
)

// inspect takes the snapshot of a new deployment, and compares the cluster and the desired render with it.
// It asks Argo CD only when the Application's status, a watch or a poll shows that something may have changed.
func (u update) inspect() {
	r := &u.record
	idle := u.fresh && !u.Operation.Active() && !r.Attempt.Unfinished() && r.Rollback == nil
	if u.target != u.pass.own || r.Baseline == nil || r.New || !idle || !deploysTo(u.Application, *r.Baseline) {
		return
	}
	if u.Synced && u.judging != nil && !u.lacksSnapshot() && !u.memory.polling.changed { // An inert commit needs no inspection.
		return
	}
	if !u.needsInspection() {
		u.inspection = notNeeded
		if u.hasSameInputs() {
			u.readRenders(snapshot.Report{})
		}
		delete(u.memory.queries, Live)
		return
	}
	if u.pass.Offline {
		u.inspection, u.inspectionError = unavailable, noAccount
		return
	}
	u.live = u.askLive()
	switch {
	case u.live == nil:
		u.inspection = awaited
	case u.live.Err != nil:
		u.inspection, u.inspectionError, u.live = unavailable, u.live.Err.Error(), nil
	default:
		report, followsSync := u.live.Report, u.hasJustDeployed(u.now)
		for _, object := range report.Rerendered { // It has turned OutOfSync by its render, as after a rollback, and not by an edit.
			delete(u.memory.comparison.turnedAt, object.Object)
		}
		if u.Synced && !u.lacksSnapshot() && r.Content.Render == "" { // To look for drift must bring no change that Argo CD does not show.
			report.Rerendered = nil
		}
		r.Content.Snapshot, r.Content.Whole = r.Deployment, u.policy().Drift != nil
		r.Content.TooLarge, r.Content.HasSecrets, r.Content.IgnoresSecrets = report.TooLarge, report.HasSecrets, report.IgnoresSecrets
		u.inspection = inspected
		if u.hasSameInputs() {
			u.readRenders(report)
			if followsSync {
				u.acceptRender()
			}
		}
	}
}

func (a *app) lacksSnapshot() bool {
	content := a.record.Content
	return content.Snapshot != a.record.Deployment || content.Whole != (a.policy().Drift != nil)
}

// awaitsFirstSnapshot is true for the moment after a sync in which an edit could not yet be told from what was deployed.
func (a *app) awaitsFirstSnapshot() bool {
	r := &a.record
	return a.inspection == awaited && r.Deployment == r.Attempt.Key && r.Content.Snapshot != r.Deployment
}

// hasSameInputs reports whether the desired inputs should render what was deployed.
func (a *app) hasSameInputs() bool {
	return !a.has(func(c *pendingChange) bool {
		return !c.inert && !c.masked && c.Part != change.Content && c.Part != change.Options
	})
}

func (a *app) needsInspection() bool {
	r := &a.record
	if a.policy().Drift != nil && (!a.Synced || !a.hasSameInputs() || len(r.Drift.Objects) > 0 || a.memory.polling.changed) {
		return true
	}
	return a.lacksSnapshot() || a.hasSameInputs() && (!a.Synced || r.Content.Render != "")
}

// askLive returns the report on the present comparison, once it has come.
func (u update) askLive() *Response {
	c, r := &u.memory.comparison, &u.record
	subject := fmt.Sprint(r.Deployment, c.desired, c.outcome, c.hardRefresh, u.pass.Target.PolicyDigest, u.hasSameInputs(), u.memory.repairs, u.memory.failedComparisons)
	if u.Refreshing { // Argo CD is about to replace what it would answer.
		return u.memory.responseOn(Live, subject)
	}
	if w := &u.memory.watching; w.signalledAt.IsZero() {
		w.signalledAt = u.now
	}
	if p := &u.memory.polling; p.changedAt.IsZero() {
		p.changedAt = u.now
	}
	return u.pass.ask(u.app, Live, subject, u.reportMaxAge(), func(q *Query) {
		// After a restart or a commit, a whole fleet asks at once. An edit or a sync must not wait behind that.
		q.Urgent = c.since < u.pass.memory.now || r.Attempt.Outcome == record.Applied
		q.Deployment = u.deployment()
	})
}

func (a *app) deployment() snapshot.Deployment {
	r, op := &a.record, a.Operation
	d := snapshot.Deployment{
		Key: r.Deployment, SameInputs: a.hasSameInputs(), Drift: a.policy().Drift, Options: r.Baseline.Settings.Options,
		Renders: len(a.Objects) > 0, Exists: len(a.Objects) > 0 && !a.Absent && !a.MayBePartial,
	}
	for _, repairs := range r.Drift.Repairs {
		d.Repaired = append(d.Repaired, repairs.Object)
	}
	if op.Full() && op.Key == r.Attempt.Key && op.Phase == observed.Succeeded && r.Attempt.Inputs.Equal(*r.Baseline) {
		d.Applied = op.Objects(func(result observed.Result) bool { return result.Applied })
		d.Left = op.Objects(func(result observed.Result) bool { return result.Left })
		d.Complete = !op.SkipsSynced
	}
	return d
}

// otherOwner returns the Application that Argo CD tracks an object for, unless it is this one.
func (a *app) otherOwner(object manifest.Object) string {
	for _, shared := range a.Shared {
		if shared.Kind == object.Kind && shared.Name == object.Name {
			return shared.Owner
		}
	}
	return ""
}

// mayHideChange reports whether an inspection that is under way, or has failed, could find a change that a later wave waits for.
func (a *app) mayHideChange() bool {
	isOpen := a.inspection == awaited || a.inspection == unavailable && a.inspectionError != noAccount
	if !isOpen || a.Synced || !a.hasSameInputs() {
		return false
	}
	return a.shipsRenders() || a.has(func(c *pendingChange) bool { return c.inert && !c.manual })
}
