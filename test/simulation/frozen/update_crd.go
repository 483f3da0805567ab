package frozen

import "time"

// establishTime is how long Kubernetes waits to establish a CRD where there are several API servers.
const establishTime = 5 * time.Second

// mayAwaitCRD is true where bad health may be that of a CRD which was not established yet. Argo CD 3.1 does not notice when it is.
func (a *app) mayAwaitCRD() bool { return a.HasCRD && !a.isWell() }

// effectiveAt is when the last operation, which has ended, has had its effect on the cluster.
func (a *app) effectiveAt() time.Time {
	if a.mayAwaitCRD() {
		return a.Operation.FinishedAt.Add(establishTime)
	}
	return a.Operation.FinishedAt
}

// followCRD asks for a few more refreshes after a sync or a repair, since a busy Argo CD learns late of the CRD's status.
func (u update) followCRD() {
	m := u.memory
	if op := u.Operation; op != nil && !op.Active() && !op.DryRun {
		m.appliedAt = latest(m.appliedAt, op.FinishedAt)
	}
	// Argo CD does notice when any other object turns Healthy.
	awaitsOther := u.cause.Object.Kind != "" && !u.cause.Object.IsCRD()
	if !u.mayAwaitCRD() || awaitsOther || !u.Compared || u.Operation.Active() || u.now.After(m.appliedAt.Add(eagerFor)) {
		return
	}
	if u.hasPassed(latest(latest(m.appliedAt, u.ComparedAt), m.followedCRDAt).Add(causeInterval)) {
		m.followedCRDAt = u.now
		u.pass.refresh(u.app)
	}
}
