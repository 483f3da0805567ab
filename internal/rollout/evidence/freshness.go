package evidence

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

const (
	// A comparison that is dated this long after a sync cannot have begun before the sync ended.
	comparisonSlack = 5 * time.Second
	// SettleTime lets Argo CD's view of the cluster catch up with a sync, or a refresh could report the old objects' health.
	SettleTime = 2 * time.Second
	// establishTime is how long Kubernetes waits to establish a CRD where there are several API servers.
	establishTime = 5 * time.Second
)

// ReadStatus takes note of Argo CD's last comparison, and finds out whether that is Fresh.
func ReadStatus(f *Facts, baseline *change.Inputs) Need {
	if f.Compared {
		f.noteComparison(baseline)
	}
	f.memory.followLastRefresh(f.Now)
	switch op := f.Operation; {
	case op == nil || op.DryRun:
		f.Fresh = true
	case op.Active():
	case f.memory.reflects == op.Key || !f.ComparedAt.Before(f.effectiveAt().Add(comparisonSlack)):
		f.Fresh = true
	case !f.ComparedAt.Before(op.FinishedAt) && (f.showsLastSync() || f.pass.readOnly):
		f.Fresh, f.memory.reflects = true, op.Key
	case f.Now.Before(f.effectiveAt().Add(SettleTime)):
		return WakeAt(f.effectiveAt().Add(SettleTime))
	default:
		return Compare{f}
	}
	return nil
}

// showsLastSync reports whether the health is that of the objects which the last operation has deployed.
func (f *Facts) showsLastSync() bool {
	op := f.Operation
	if !op.Full() || op.Phase != observed.Succeeded || f.mayAwaitCRD() {
		return false
	}
	return f.Compared && f.Synced && f.DesiresSources(op.Sources)
}

// IsLongAfterOperation reports whether Argo CD has compared the Application well after its last operation, if it had one.
func (f *Facts) IsLongAfterOperation() bool {
	op := f.Operation
	return op == nil || !op.Active() && f.ComparedAt.After(op.FinishedAt.Add(comparisonSlack))
}

func (f *Facts) hasEndedOperation() bool {
	return f.Operation != nil && !f.Operation.Active() && !f.Operation.DryRun
}

// mayAwaitCRD is true where bad health may be that of a CRD which was not established yet. Argo CD 3.1 does not notice when it is.
func (f *Facts) mayAwaitCRD() bool { return f.HasCRD && !f.IsWell() }

// effectiveAt is when the last operation, which has ended, has had its effect on the cluster.
func (f *Facts) effectiveAt() time.Time {
	if f.mayAwaitCRD() {
		return f.Operation.FinishedAt.Add(establishTime)
	}
	return f.Operation.FinishedAt
}

// followCRD asks for a few more refreshes after a sync or a repair, since a busy Argo CD learns late of a CRD's status.
func (f *Facts) followCRD() (needs Needs) {
	o := f.memory
	if f.hasEndedOperation() {
		o.appliedAt = clock.Latest(o.appliedAt, f.Operation.FinishedAt)
	}
	if !f.Compared || f.Operation.Active() || f.Now.After(o.appliedAt.Add(eagerFor)) {
		return nil
	}
	// Argo CD does notice when any other object turns Healthy.
	if awaitsOther := f.Cause.Object.Kind != "" && !f.Cause.Object.IsCRD(); awaitsOther || !f.mayAwaitCRD() {
		return nil
	}
	if needs.HasPassed(clock.Latest(o.appliedAt, f.ComparedAt, o.followedCRDAt).Add(causeInterval), f.Now) {
		o.followedCRDAt = f.Now
		needs.Add(Compare{f})
	}
	return needs
}
