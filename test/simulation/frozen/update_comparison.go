package frozen

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// comparison follows Argo CD's comparisons of one Application with the same desired inputs.
type comparison struct {
	// version is the Application's resourceVersion, and desired and outcome are digests as of then.
	version, desired, outcome string
	comparedAt                time.Time
	hardRefresh               string
	outOfSync                 []manifest.Object

	// since is when those inputs were first seen, and repeated says whether Argo CD has compared with them again.
	since    passNumber
	repeated bool
	// turnedAt says when each object turned OutOfSync, if the render has had no reason to change since it was Synced.
	turnedAt map[manifest.Object]time.Time
}

// noteComparison is for an Application that is Compared.
func (u update) noteComparison() {
	c := &u.memory.comparison
	reportedTruly := u.reportsTruly()
	c.repeated = c.repeated || c.since > 0 && u.memory.refreshedAt >= c.since && !u.Refreshing
	if c.version == u.ResourceVersion && c.desired != "" {
		return
	}
	next := comparison{
		version: u.ResourceVersion, desired: u.Desired.Digest(), outcome: document.Digest(u.OutOfSync, u.LeftOver, u.Objects, u.Synced),
		comparedAt: u.ComparedAt, hardRefresh: u.HardRefresh, outOfSync: u.OutOfSync, since: u.pass.memory.now,
	}
	if next.desired == c.desired {
		next.since, next.repeated = c.since, c.repeated || next.outcome != c.outcome || !next.comparedAt.Equal(c.comparedAt)
		if next.hardRefresh == c.hardRefresh && !u.memory.rerendering && reportedTruly {
			next.turnedAt = c.turnedSince(u.OutOfSync, u.now)
		}
	}
	u.memory.rerendering = u.Refreshing && (u.memory.rerendering || next.hardRefresh != c.hardRefresh)
	*c = next
}

func (c *comparison) turnedSince(outOfSync []manifest.Object, now time.Time) map[manifest.Object]time.Time {
	turnedAt := maps.Clone(c.turnedAt)
	for _, object := range outOfSync {
		if !slices.Contains(c.outOfSync, object) {
			if turnedAt == nil {
				turnedAt = map[manifest.Object]time.Time{}
			}
			turnedAt[object] = now
		}
	}
	return turnedAt
}

// reportsTruly tells whether the last comparison is known to have rendered the revisions that it reports. Argo CD
// resolves a ref source once for the render and once for the report, so one that has just moved may be reported unrendered.
func (a *app) reportsTruly() bool {
	hasMoved := func(s change.Source) bool {
		return s.Ref != "" && (a.record.Baseline == nil || !slices.Contains(a.record.Baseline.Revisions(), s.Revision))
	}
	return a.memory.comparison.repeated || !slices.ContainsFunc(a.Desired.Sources, hasMoved)
}

const (
	// A comparison that is dated this long after a sync cannot have begun before the sync ended.
	comparisonSlack = 5 * time.Second
	// settleTime lets Argo CD's view of the cluster catch up with a sync, or a refresh could report the old objects' health.
	settleTime = 2 * time.Second
)

// checkFreshness finds out whether the status was computed after the last operation, and asks for that if not.
func (u update) checkFreshness() {
	op := u.Operation
	switch {
	case op == nil || op.DryRun:
		u.fresh = true
	case op.Active():
	case u.memory.reflects == op.Key || !u.ComparedAt.Before(u.effectiveAt().Add(comparisonSlack)):
		u.fresh = true
	case (u.isSyncedAtLastSync() && !u.mayAwaitCRD() || u.pass.own.Policy.Observe) && !u.ComparedAt.Before(op.FinishedAt):
		u.fresh, u.memory.reflects = true, op.Key
	case u.now.Before(u.effectiveAt().Add(settleTime)):
		u.pass.wakeAt(u.effectiveAt().Add(settleTime))
	default:
		u.pass.refresh(u.app)
	}
}

// isSyncedAtLastSync shows that the health is that of the objects which the last operation deployed.
func (a *app) isSyncedAtLastSync() bool {
	op := a.Operation
	return op.Full() && op.Phase == observed.Succeeded && a.Compared && a.Synced && a.desiresSources(op.Sources)
}

func (a *app) desiresSources(sources []change.Source) bool {
	return a.Desired.WithSources(sources).Equal(a.Desired)
}
