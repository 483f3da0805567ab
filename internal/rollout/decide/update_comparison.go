package decide

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// comparison follows Argo CD's comparisons of one Application with one target.
type comparison struct {
	// version is the Application's resourceVersion, and target and outcome are digests as of then.
	version, desired, outcome string
	comparedAt                time.Time
	hardRefresh               string
	outOfSync                 []manifest.Object

	// since is when the target was first seen, and repeated says whether Argo CD has compared with it again.
	since    passNumber
	repeated bool
	// turnedAt says when each object turned OutOfSync, if the render has had no reason to change since it was Synced.
	turnedAt map[manifest.Object]time.Time
}

// noteComparison is for an Application that is Compared.
func (p *pass) noteComparison(a *app) {
	c := &a.memory.comparison
	reportedTruly := a.reportsTruly()
	c.repeated = c.repeated || c.since > 0 && a.memory.refreshedAt >= c.since && !a.Refreshing
	if c.version == a.ResourceVersion && c.desired != "" {
		return
	}
	next := comparison{
		version: a.ResourceVersion, desired: a.Desired.Digest(), outcome: document.Digest(a.OutOfSync, a.LeftOver, a.Objects, a.Synced),
		comparedAt: a.ComparedAt, hardRefresh: a.HardRefresh, outOfSync: a.OutOfSync, since: p.memory.now,
	}
	if next.desired == c.desired {
		next.since, next.repeated = c.since, c.repeated || next.outcome != c.outcome || !next.comparedAt.Equal(c.comparedAt)
		if next.hardRefresh == c.hardRefresh && !a.memory.rerendering && reportedTruly {
			next.turnedAt = c.turnedSince(a.OutOfSync, p.Now)
		}
	}
	a.memory.rerendering = a.Refreshing && (a.memory.rerendering || next.hardRefresh != c.hardRefresh)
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

// confirmReport is reportsTruly, and has Argo CD compare again if it is false.
func (p *pass) confirmReport(a *app) bool {
	if !a.reportsTruly() {
		p.refresh(a)
	}
	return a.reportsTruly()
}
