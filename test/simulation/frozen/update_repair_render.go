package frozen

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// A repair from the render applies whatever Argo CD renders when the sync runs. Argo CD's cached render can expire
// at any moment, and the next can have other random values or be of a republished chart. So such a repair follows
// straight on a refresh, and a Secret's needs two renders that agree on its values.

const (
	// renderCheckLasts is how long a refresh is good for starting a repair from the render.
	renderCheckLasts = 30 * time.Second
	// renderExpiresWithin is a little more than the day for which Argo CD caches a render, unless it is set otherwise.
	renderExpiresWithin = 25 * time.Hour
)

// renderCheck is the memory of the refresh that goes before a repair from the render.
type renderCheck struct {
	// requestedAt is zero if none is wanted. finishedAt is zero until Argo CD has compared.
	requestedAt passNumber
	finishedAt  time.Time
	hard        bool
	// hardRefresh is the Application's HardRefresh, and deployment its last one, as of the last pass.
	hardRefresh, deployment string
}

// followRefreshes notes the end of a renderCheck, and any hard refresh that has come after the deployment.
func (u update) followRefreshes() {
	check, m := &u.memory.renderCheck, u.memory
	done := m.refreshedAt
	if check.hard {
		done = m.rerenderedAt
	}
	if check.requestedAt > 0 && check.finishedAt.IsZero() && done >= check.requestedAt {
		check.finishedAt = u.now
	}

	switch {
	case check.deployment != u.record.Deployment || u.isSyncing():
		check.hardRefresh, check.deployment = u.HardRefresh, u.record.Deployment
	case check.hardRefresh != u.HardRefresh && u.Compared && !u.Refreshing:
		check.hardRefresh, u.record.Drift.RenderedAgain = u.HardRefresh, u.sourcesDigest()
	}
}

func (a *app) sourcesDigest() string { return change.Inputs{Sources: a.Desired.Sources}.Digest() }

// renderCheckedAt returns when the refresh ended that a repair from the render can rest on now, or the follow-up that requests one.
func (a *app) renderCheckedAt(now time.Time, hard bool) (time.Time, followUp) {
	check := &a.memory.renderCheck
	if now.Before(check.finishedAt.Add(renderCheckLasts)) && (check.hard || !hard) && a.reportsTruly() {
		return check.finishedAt, nil
	}
	return time.Time{}, func(p *pass) {
		check.requestedAt, check.finishedAt, check.hard = p.memory.now, time.Time{}, hard
		if hard {
			p.request(&a.Meta, Refresh{Ref: observed.Ref{Name: a.Name}, Hard: true})
		} else {
			p.refresh(a)
		}
	}
}

// needsHardRefresh reports whether only a new render can show that a repair applies the object as it was deployed.
func (a *app) needsHardRefresh(d snapshot.Drifted, now time.Time) bool {
	return a.syncHasOwnRender() || d.IsSecret() && !a.hasRenderedAgain(now)
}

// syncHasOwnRender reports whether a repair would not get the render that Argo CD has compared with.
// Under auto-sync a repair pins no source, and so gets it on every release.
func (a *app) syncHasOwnRender() bool {
	return a.live.SeparatesPinnedRefs && a.Desired.HasRef() && !a.AutoSync
}

// hasRenderedAgain reports whether Argo CD now compares with another render than the one that was deployed.
// A value on which the two agree is not random.
func (a *app) hasRenderedAgain(now time.Time) bool {
	if a.record.Drift.RenderedAgain == a.sourcesDigest() {
		return true
	}
	if n := len(a.History); n > 0 && !a.History[n-1].FinishedAt.IsZero() && now.Sub(a.History[n-1].FinishedAt) > renderExpiresWithin {
		return true
	}
	return !a.ReusesRenders && allRenderAnew(a.record.Baseline.Sources, a.Desired.Sources)
}

// allRenderAnew reports whether each source that renders objects has other inputs than it had. Argo CD caches each by itself.
func allRenderAnew(before, after []change.Source) bool {
	if len(before) != len(after) {
		return false
	}
	var movedRefs []string
	for i, source := range after {
		if source.Ref != "" && source.Revision != before[i].Revision {
			movedRefs = append(movedRefs, `"$`+source.Ref+"/")
		}
	}
	for i, source := range after {
		isOnlyRef := source.Ref != "" && source.Path == "" && source.Chart == ""
		readsMovedRef := slices.ContainsFunc(movedRefs, func(ref string) bool { return strings.Contains(source.Inline, ref) })
		if !isOnlyRef && !readsMovedRef && source.Revision == before[i].Revision && source.Inline == before[i].Inline {
			return false
		}
	}
	return true
}

// doubtAboutRender says why the render may not have the object as it was deployed, or returns "".
func (u update) doubtAboutRender(d snapshot.Drifted) string {
	turnedAt, turned := u.memory.comparison.turnedAt[d.Object]
	switch {
	case d.Render == snapshot.Same:
		return ""
	case d.Render == snapshot.Differs || !turned || !u.now.Before(turnedAt.Add(renderLasts)):
		return "Argo CD's render of it is not known to be what was deployed"
	// The rest is about a Secret that was Synced until just now, and whose deployed values can no longer be compared.
	case u.syncHasOwnRender():
		return "Argo CD before 3.6 would render the chart anew for its repair"
	case !u.hasRenderedAgain(u.now):
		return "its values may be random, since Argo CD is not known to have rendered them twice"
	}
	return ""
}
