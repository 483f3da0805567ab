package bookkeeping

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// enterPasses adds the passes of this pass, and drops those of changes that are neither pending nor being rolled out.
func (b *Book) enterPasses(o Outcome) {
	if len(b.Passes)+len(o.Passes) == 0 {
		return
	}
	passes := map[string][]string{}
	keep := func(key string) {
		for _, wave := range slices.Concat(b.Passes[key], o.Passes[key]) {
			passes[key] = list.With(passes[key], wave)
		}
	}
	for key := range o.Passes {
		keep(key)
	}
	if slices.ContainsFunc(o.Target.Members, func(m *waves.Member) bool { return !m.Compared && m.Error == "" }) { // It may have any pending.
		for key := range b.Passes {
			keep(key)
		}
	}
	for _, r := range b.History.Rollouts {
		if r.IsOpen() && r.Key.Revision != "" {
			keep(ledger.PassKey(r.Group, r.Key, nil))
		}
	}
	b.Passes = passes
}

// enterProven notes what each wave runs once all of it is proven with that, for a later wave that has no Application yet.
func (b *Book) enterProven(t *waves.Target) {
	all := t.Policy.Waves()
	if len(all) < 2 {
		b.Proven = nil
		return
	}
	type place struct{ group, wave, origin string }
	proven, members := map[place]ledger.Proven{}, t.ByPlace()
	for _, p := range b.Proven {
		wave := t.Policy.WaveNamed(p.Wave)
		if len(members[waves.Place{Group: p.Group, Wave: wave}]) > 0 {
			proven[place{p.Group, p.Wave, p.Origin}] = p
		}
	}
	for at, wave := range members {
		if at.Wave < len(all)-1 && !slices.ContainsFunc(wave, func(m *waves.Member) bool { return !m.IsProven() }) {
			baselines := make([]*change.Inputs, len(wave))
			for i, m := range wave {
				baselines[i] = m.Syncs.Baseline
			}
			p := ledger.Proven{Group: at.Group, Wave: all[at.Wave].Name, Settings: ledger.SettingsOf(baselines)}
			for p.Origin, p.Revision = range revisionsOf(wave) {
				proven[place{p.Group, p.Wave, p.Origin}] = p
			}
		}
	}
	b.Proven = list.Where(slices.Collect(maps.Values(proven)), func(p ledger.Proven) bool { return p.Revision != "" })
	slices.SortFunc(b.Proven, func(x, y ledger.Proven) int {
		return cmp.Or(cmp.Compare(x.Group, y.Group), cmp.Compare(x.Wave, y.Wave), cmp.Compare(x.Origin, y.Origin))
	})
}

// revisionsOf has the revision of each chart or repository that a wave runs. It is empty for a split, which no revision
// stands for. Members run different commits where some change nothing for them, so the last to be deployed counts, unless one is behind.
func revisionsOf(members []*waves.Member) map[string]string {
	revisions, isMixed := map[string]string{}, map[string]bool{}
	syncedAt, isRolling := map[string]time.Time{}, false
	for _, m := range members {
		isRolling = isRolling || !m.Compared || m.Plan.Has((*pending.Item).MayShip)
		for _, source := range m.Syncs.Baseline.Sources {
			origin, revision := source.Name(), source.Revision
			if source.Overlay != "" {
				revision = ""
			}
			other, isListed := revisions[origin]
			if isListed && other != revision {
				isMixed[origin] = source.IsChart()
			}
			if at := m.Syncs.Attempt.StartedAt; !isListed || at.After(syncedAt[origin]) {
				revisions[origin], syncedAt[origin] = revision, at
			}
		}
	}
	for origin, isChart := range isMixed {
		if isChart || isRolling {
			delete(revisions, origin)
		}
	}
	return revisions
}
