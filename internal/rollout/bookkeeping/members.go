package bookkeeping

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

const (
	// Doubt is how long after an Application has left a wave a change has to be deployed by one that remains.
	// The one that left may have been the only one that the change is for.
	Doubt = 10 * time.Minute
	// emptyFor is how long a wave must have been empty, with nothing waiting for it, to count as one that never had members.
	emptyFor = 24 * time.Hour
	// maxVacant bounds the names in a vacancy.
	maxVacant = 20
)

// takeMembers brings the list of members up to date, and enters those that have left a wave. It returns the first new loss of a record.
func (b *Book) takeMembers() (loss string) {
	before := b.Members
	b.Members = make(map[string]ledger.Member, len(b.target.Members))
	for _, m := range b.target.Members {
		if m.IsLeaving {
			continue
		}
		name, uid := m.Name.Name, ledger.Checksum(m.UID)
		known := before[name]
		if known.UID != uid {
			known = ledger.Member{}
			if m.WasSyncedByAgent() || m.Record != nil && m.Record.UID == m.UID { // It is restored or has come back, and was not made anew.
				b.setGone(name, false)
			}
		}
		lost := b.lossOf(m, known)
		if lost != "" && !known.Lost {
			loss = cmp.Or(loss, lost)
		}
		next := ledger.Member{UID: uid, Group: m.Group, LeftBehind: known.LeftBehind, Lost: lost != ""}
		if next.HasRecord = m.Record == nil && known.HasRecord || m.Record != nil && m.Record.UID == m.UID; m.IsPlaced() {
			next.Wave = m.WaveName
		} else {
			next.Group = cmp.Or(m.Group, known.Group)
		}
		b.Members[name] = next
	}
	b.followGroups(before)
	b.takeDepartures(before)
	return loss
}

func (b *Book) takeDepartures(before map[string]ledger.Member) {
	var left []string
	for name, was := range before {
		if is, exists := b.Members[name]; !exists || is.UID != was.UID || is.Group != was.Group || is.Wave != was.Wave {
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		open, isRestored := b.History.OpenWith(), map[string]bool{}
		for _, m := range b.target.Members {
			isRestored[m.Name.Name] = m.WasSyncedByAgent()
		}
		slices.Sort(left)
		b.Vacancies, b.isNews = slices.Clone(b.Vacancies), true
		for _, name := range left {
			if is, exists := b.Members[name]; !exists || is.UID != before[name].UID && !isRestored[name] {
				b.setGone(name, true)
			}
			b.vacate(name, before[name], open[name])
		}
	}
	var vacancies []ledger.Vacancy
	for _, v := range b.Vacancies {
		v.Applications = list.Where(v.Applications, func(name string) bool { return b.Members[name].Group != v.Group || b.Members[name].Wave != v.Wave })
		if len(v.Applications) > 0 || v.More {
			vacancies = append(vacancies, v)
		}
	}
	b.Vacancies = vacancies
}

func (b *Book) setGone(application string, isGone bool) {
	b.editCauses(application, func(_ *ledger.Verdict, c *ledger.Cause) bool {
		c.Gone = isGone
		return true
	})
}

// vacate enters an Application that has left a wave which others wait for. open are the changes that it was rolling out.
func (b *Book) vacate(name string, was ledger.Member, open []change.Key) {
	is, all := b.Members[name], b.target.Policy.Waves()
	wave := b.target.Policy.WaveNamed(was.Wave)
	isAwaited := wave >= 0 && wave < len(all)-1 && !was.LeftBehind && b.target.Policy.AgentStarts
	if !isAwaited || is.Group == was.Group && is.Wave == was.Wave {
		return
	}
	if b.VacancyOf(was.Group, was.Wave) == nil {
		b.Vacancies = append(b.Vacancies, ledger.Vacancy{Group: was.Group, Wave: was.Wave})
	}
	v := b.VacancyOf(was.Group, was.Wave)
	if v.At = b.target.Now.UTC().Truncate(time.Second); len(v.Applications) < maxVacant {
		v.Applications = list.With(v.Applications, name)
	} else {
		v.More = true
	}
	for _, key := range open {
		v.Unproven = list.With(v.Unproven, key.Subject())
	}
}

func (b *Book) noteLeftBehind(t *waves.Target) {
	for _, m := range t.Members {
		if entry := b.Members[m.Name.Name]; !m.Unreadable && entry.LeftBehind != m.IsLeftBehind() {
			entry.LeftBehind = m.IsLeftBehind()
			b.Members[m.Name.Name] = entry // Open has made the map.
		}
	}
}

// endVacancies drops those that have lasted, and that nothing waits for. So time alone lets no waiting change through an empty wave.
func (b *Book) endVacancies(t *waves.Target) {
	b.Vacancies = list.Where(b.Vacancies, func(v ledger.Vacancy) bool {
		wave := t.Policy.WaveNamed(v.Wave)
		group := list.Where(t.Members, func(m *waves.Member) bool { return m.IsPlaced() && m.Group == v.Group })
		isEmpty, lasts := !slices.ContainsFunc(group, func(m *waves.Member) bool { return m.Wave() == wave }), Doubt
		if isEmpty {
			lasts = emptyFor
		}
		waits := func(c *pending.Item) bool {
			return c.MayShip() && (isEmpty || slices.Contains(v.Unproven, c.Key().Subject()))
		}
		mayWait := func(m *waves.Member) bool { return m.Wave() > wave && (!m.Compared || m.Plan.Has(waits)) }
		return wave >= 0 && (!b.needs.HasPassed(v.At.Add(lasts), b.target.Now) || slices.ContainsFunc(group, mayWait))
	})
}
