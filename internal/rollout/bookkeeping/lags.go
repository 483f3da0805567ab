package bookkeeping

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// maxOrphanLags bounds the lags of waves that have no deployed Application.
const maxOrphanLags = 1000

// enterLags notes what each wave lacks. A lag ends only once the wave has deployed Applications, and all are known to lack nothing.
func (b *Book) enterLags(t *waves.Target) {
	type wave struct{ group, name string }
	type place struct {
		wave
		origin string
	}
	lags, isKnown := map[place]ledger.Lag{}, map[wave]bool{}
	for _, members := range t.ByPlace() {
		for _, m := range members {
			if m.Syncs.Baseline == nil || m.Unreadable {
				continue
			}
			of := wave{m.Group, m.WaveName}
			othersAreKnown, isListed := isKnown[of]
			isKnown[of] = (othersAreKnown || !isListed) && m.Compared && !m.Syncs.New && !m.Plan.Has((*pending.Item).IsUnjudged)
			for _, lag := range lagsOf(m) {
				if first, isListed := lags[place{of, lag.Origin}]; !isListed || first.Revision != "" && lag.Revision == "" {
					lags[place{of, lag.Origin}] = lag
				}
			}
		}
	}
	orphans := 0
	for _, lag := range b.Lags {
		of := wave{lag.Group, lag.Wave}
		isSettled, hasMembers := isKnown[of]
		if !hasMembers {
			orphans, lag.LeftAt = orphans+1, cmp.Or(lag.LeftAt, b.target.Now.UTC().Truncate(time.Second))
		}
		if _, isListed := lags[place{of, lag.Origin}]; !isListed && !isSettled && (hasMembers || orphans <= maxOrphanLags) {
			lags[place{of, lag.Origin}] = lag
		}
	}
	b.Lags = slices.SortedFunc(maps.Values(lags), func(x, y ledger.Lag) int {
		return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Wave, y.Wave), cmp.Compare(x.Origin, y.Origin))
	})
}

// lagsOf has the revisions that an Application's last good deployment lacks, and the other changes that wait there for a person.
func lagsOf(m *waves.Member) (lags []ledger.Lag) {
	items := m.Plan.Where(func(c *pending.Item) bool { return !c.IsInert() && !c.IsUnjudged() && !c.Cosmetic })
	if len(items) == 0 && m.Failure == nil {
		return nil
	}
	good, _ := m.LastGood()
	add := func(key change.Key, summary string, needsPerson bool) {
		for i, desired := range m.Desired.Sources {
			lag := ledger.Lag{Group: m.Group, Wave: m.WaveName, Origin: desired.Name(), Change: summary}
			switch {
			case key.Origin != desired.Name():
				continue
			case key.Revision != "" && i < len(good.Sources) && good.Sources[i].Name() == desired.Name() && good.Sources[i].Overlay == "":
				lag.Follows, lag.Revision, lag.TargetRevision = desired.TargetRevision, good.Sources[i].Revision, good.Sources[i].TargetRevision
			case !needsPerson || key.Revision == "" && key.Part != change.Inline:
				continue
			}
			lags = append(lags, lag)
		}
	}
	for _, c := range items {
		add(c.Key(), c.Summary, c.NeedsPerson())
	}
	if m.Failure != nil {
		for _, c := range m.FailedChanges() {
			add(c.Key, c.Summary, false)
		}
	}
	return lags
}
