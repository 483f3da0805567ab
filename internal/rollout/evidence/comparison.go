package evidence

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// comparison follows Argo CD's comparisons of one Application with the same desired inputs.
type comparison struct {
	// version is the Application's resourceVersion, and desired and outcome are digests as of then.
	version, desired, outcome string
	comparedAt                time.Time
	hardRefresh               string
	outOfSync                 []manifest.Object
	// since is when those inputs were first seen, and repeated says whether Argo CD has compared with them again.
	since    PassNumber
	repeated bool
	// turnedAt says when each object turned OutOfSync, if the render has had no reason to change since it was Synced.
	turnedAt map[manifest.Object]time.Time
}

// noteComparison is for an Application that is Compared.
func (f *Facts) noteComparison(baseline *change.Inputs) {
	o, c := f.memory, &f.memory.comparison
	reportedTruly := f.ReportsTruly(baseline)
	if isRefreshed := c.since > 0 && o.refreshedAt >= c.since; isRefreshed && !f.Refreshing {
		c.repeated = true
	}
	if c.version == f.ResourceVersion && c.desired != "" {
		return
	}
	next := comparison{
		version: f.ResourceVersion, desired: f.Desired.Digest(), outcome: document.Digest(f.OutOfSync, f.LeftOver, f.Objects, f.Synced),
		comparedAt: f.ComparedAt, hardRefresh: f.HardRefresh, outOfSync: f.OutOfSync, since: f.PassNumber(),
	}
	mayRenderAnew := o.rendering || next.hardRefresh != c.hardRefresh
	if next.desired == c.desired {
		next.since, next.repeated = c.since, c.repeated || next.outcome != c.outcome || !next.comparedAt.Equal(c.comparedAt)
		if !mayRenderAnew && reportedTruly {
			next.turnedAt = c.turnedSince(f.OutOfSync, f.Now)
		}
	}
	o.rendering, *c = f.Refreshing && mayRenderAnew, next
}

func (c *comparison) turnedSince(outOfSync []manifest.Object, now time.Time) map[manifest.Object]time.Time {
	turnedAt := maps.Clone(c.turnedAt)
	for _, object := range list.Without(outOfSync, c.outOfSync) {
		if turnedAt == nil {
			turnedAt = map[manifest.Object]time.Time{}
		}
		turnedAt[object] = now
	}
	return turnedAt
}

// ReportsTruly tells whether the last comparison is known to have rendered the revisions that it reports. Argo CD
// resolves a ref source once for the render and once for the report, so one that has just moved may be reported unrendered.
func (f *Facts) ReportsTruly(baseline *change.Inputs) bool {
	hasMoved := func(s change.Source) bool {
		return s.Ref != "" && (baseline == nil || !slices.Contains(baseline.Revisions(), s.Revision))
	}
	return f.memory.comparison.repeated || !slices.ContainsFunc(f.Desired.Sources, hasMoved)
}

// NeedsSecondComparison is true where that is not known, and the inputs are new. So a restart refreshes no whole fleet.
func (f *Facts) NeedsSecondComparison(baseline *change.Inputs) bool {
	return f.memory.comparison.since > FirstPass && !f.ReportsTruly(baseline)
}

// DesiredSince has the digest of the desired inputs of the last comparison, and when they were first seen.
func (f *Facts) DesiredSince() Sighting {
	return Sighting{f.memory.comparison.desired, f.memory.comparison.since}
}

// ComparisonID changes with the desired inputs, with what Argo CD finds of the objects, and with each hard refresh.
func (f *Facts) ComparisonID() string {
	c := &f.memory.comparison
	return c.desired + c.outcome + c.hardRefresh
}

// EditedAt returns when an object was seen to turn OutOfSync while its render had no reason to change, or the zero time.
func (f *Facts) EditedAt(object manifest.Object) time.Time {
	return f.memory.comparison.turnedAt[object]
}

// NotEdited is the need to forget the EditedAt of an object that has turned OutOfSync by its render, as after a rollback.
type NotEdited struct {
	Of     *Facts
	Object manifest.Object
}

func (n NotEdited) meet(*Pass) { delete(n.Of.memory.comparison.turnedAt, n.Object) }
