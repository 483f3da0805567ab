package drift

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/content"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// A repair from the render applies whatever Argo CD renders when the sync runs. Argo CD's cached render can expire
// at any moment, and the next can have other random values or be of a republished chart. So such a repair follows
// straight on a refresh, and a Secret's needs two renders that agree on its values.

const (
	// refreshLasts is how long a refresh is good for starting a repair from the render.
	refreshLasts = 30 * time.Second
	// renderExpiresWithin is a little more than the day for which Argo CD caches a render, unless it is set otherwise.
	renderExpiresWithin = 25 * time.Hour
)

// followHardRefreshes notes any that has come after the deployment.
func followHardRefreshes(state State, memory *Memory, f Facts) State {
	switch {
	case memory.deployment != f.Syncs.Deployment || f.IsSyncing():
		*memory = Memory{f.HardRefresh, f.Syncs.Deployment}
	case memory.hardRefresh != f.HardRefresh && f.Compared && !f.Refreshing:
		memory.hardRefresh, state.RenderedAgain = f.HardRefresh, sourcesDigest(f)
	}
	return state
}

func sourcesDigest(f Facts) string { return change.Inputs{Sources: f.Desired.Sources}.Digest() }

// confirmComparison has new inputs compared a second time, since a Secret's repair may have to rest on the comparison
// before its edit.
func confirmComparison(f Facts) evidence.Need {
	mayRepairSecret := Corrects(f.Facts) && f.Content.HasSecrets && f.Inspection.Stage != content.NotDue
	if mayRepairSecret && f.NeedsSecondComparison(f.Syncs.Baseline) {
		return evidence.Compare{Of: f.Facts}
	}
	return nil
}

// needsHardRefresh reports whether only a new render can show that a repair applies the object as it was deployed.
func needsHardRefresh(d snapshot.Drifted, state *State, f Facts) bool {
	return syncHasOwnRender(f) || d.IsSecret() && !hasRenderedAgain(state, f)
}

// syncHasOwnRender reports whether a repair would not get the render that Argo CD has compared with.
// Under auto-sync a repair pins no source, and so gets it on every release of Argo CD.
func syncHasOwnRender(f Facts) bool {
	return f.Inspection.Live.Answer.SeparatesPinnedRefs && f.Desired.HasRef() && !f.AutoSync
}

// hasRenderedAgain reports whether Argo CD now compares with another render than the one that was deployed.
// A value on which the two agree is not random.
func hasRenderedAgain(state *State, f Facts) bool {
	if state.RenderedAgain == sourcesDigest(f) {
		return true
	}
	if n := len(f.History); n > 0 && !f.History[n-1].FinishedAt.IsZero() && f.Now.Sub(f.History[n-1].FinishedAt) > renderExpiresWithin {
		return true
	}
	return !f.ReusesRenders && allRenderAnew(f.Syncs.Baseline.Sources, f.Desired.Sources)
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
		isAsBefore := source.Revision == before[i].Revision && source.Inline == before[i].Inline
		if isAsBefore && !isOnlyRef && !readsMovedRef {
			return false
		}
	}
	return true
}

// doubtAboutRender says why the render may not have the object as it was deployed, or returns "".
func doubtAboutRender(d snapshot.Drifted, state *State, f Facts) string {
	switch {
	case d.Render == snapshot.Same:
		return ""
	case d.Render == snapshot.Differs || !f.Now.Before(f.EditedAt(d.Object).Add(content.RenderLasts)):
		return "Argo CD's render of it is not known to be what was deployed"
	// The rest is about a Secret that was Synced until just now, and whose deployed values can no longer be compared.
	case syncHasOwnRender(f):
		return "Argo CD before 3.6 would render the chart anew for its repair"
	case !hasRenderedAgain(state, f):
		return "its values may be random, since Argo CD is not known to have rendered them twice"
	}
	return ""
}
