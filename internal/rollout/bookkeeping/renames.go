package bookkeeping

import (
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
)

// keptWaveNames bounds ledger.Wave.EarlierNames.
const keptWaveNames = 8

// takeWaves brings the list of waves up to date, and carries over all that is entered under the name of one that is renamed.
func (b *Book) takeWaves() {
	var waves []ledger.Wave
	for _, w := range b.target.Policy.Waves() {
		waves = append(waves, ledger.Wave{Name: w.Name, Selector: ledger.Checksum(document.Digest(w.Selector))})
	}
	isRenamed := false
	for i, before := range predecessors(b.Waves, waves) {
		if waves[i].EarlierNames = before.EarlierNames; before.Name != waves[i].Name {
			waves[i].EarlierNames, isRenamed = list.Last(list.With(before.EarlierNames, before.Name), keptWaveNames), true
		}
	}
	if b.Waves = waves; isRenamed {
		b.rename()
	}
}

// predecessors finds what each wave was before, by its position: the one with its name, or else with its selector.
// Those that are left are paired in order if as many have gone as have come.
func predecessors(before, after []ledger.Wave) map[int]ledger.Wave {
	found, gone := map[int]ledger.Wave{}, slices.Clone(before)
	for _, fits := range []func(was, is ledger.Wave) bool{
		func(was, is ledger.Wave) bool { return was.Name == is.Name },
		func(was, is ledger.Wave) bool { return was.Selector == is.Selector },
		func(_, _ ledger.Wave) bool { return len(before) == len(after) },
	} {
		for i, is := range after {
			_, isFound := found[i]
			if j := slices.IndexFunc(gone, func(was ledger.Wave) bool { return fits(was, is) }); !isFound && j >= 0 {
				found[i] = gone[j]
				gone = slices.Delete(gone, j, j+1)
			}
		}
	}
	return found
}

func (b *Book) rename() {
	b.Members, b.Passes, b.isNews = maps.Clone(b.Members), maps.Clone(b.Passes), true
	for name, m := range b.Members {
		m.Wave = b.PresentName(m.Wave)
		b.Members[name] = m
	}
	for key, waves := range b.Passes {
		b.Passes[key] = renamed(b, waves, func(name *string) *string { return name })
	}
	b.Vacancies = renamed(b, b.Vacancies, func(v *ledger.Vacancy) *string { return &v.Wave })
	b.Proven = renamed(b, b.Proven, func(p *ledger.Proven) *string { return &p.Wave })
	b.Positions = renamed(b, b.Positions, func(p *ledger.Position) *string { return &p.Wave })
	b.Verdicts = slices.Clone(b.Verdicts)
	for i := range b.Verdicts {
		b.Verdicts[i].Causes = renamed(b, b.Verdicts[i].Causes, func(c *ledger.Cause) *string { return &c.Wave })
	}
}

// renamed returns a copy of some entries in which each has its wave's present name.
func renamed[Entry any](b *Book, entries []Entry, waveOf func(*Entry) *string) []Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		name := waveOf(&entries[i])
		*name = b.PresentName(*name)
	}
	return entries
}
