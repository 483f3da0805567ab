package decide

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
)

// openBook leaves the ledger as it is while anything that it rests on cannot be read.
func (p *pass) openBook() {
	t := &p.Target
	if t.Policy == nil || cmp.Or(t.CommandsError, t.LedgerError) != nil {
		p.book = bookkeeping.Shut(t.Ledger)
		p.own.read(p.book.Ledger)
		return
	}
	given := bookkeeping.Target{Meta: t.Head(), Policy: t.Policy, Commands: &t.Commands, Stored: t.Ledger, EarlierUIDs: t.EarlierUIDs, Now: p.Now}
	given.JournalOfAll, given.AllArePaused = p.JournalOfAll, p.PauseAll.InForce(p.Now)
	given.WipesProbes = p.census != nil && p.census.WipesProbes
	given.Members = make([]bookkeeping.Member, len(t.Members))
	apps := p.own.apps
	for i := range t.Members {
		m, entry := &t.Members[i], &given.Members[i]
		if entry.Application, entry.IsLeaving = m.Application, len(apps) == 0 || apps[0].Name != m.Name; !entry.IsLeaving {
			entry.Place, apps = apps[0].Place, apps[1:]
		}
		if m.RecordError == nil {
			entry.Record = &m.Record
		}
	}
	if t.Ledger == nil {
		known := make([]migrate.Member, len(t.Members))
		for i := range t.Members {
			known[i] = migrate.Member{Application: t.Members[i].Application, Record: &t.Members[i].Record}
		}
		given.First = migrate.FirstLedger(p.Archive, known, t.Policy)
	}
	p.book = bookkeeping.Open(given)
	p.own.read(p.book.Ledger)
}

// closeBook returns the next ledger, or nil.
func (p *pass) closeBook(s *survey, progress []history.Member, leaving []history.Leaver) *ledger.Ledger {
	found := bookkeeping.Outcome{Target: &p.own.Target, Passes: passesOf(s, p.own), History: history.Facts{
		Target: p.Target.Ref.Name.String(), Policy: p.Target.Policy, Members: progress, Leaving: leaving,
		Journal: p.Target.Commands.Journal, JournalOfAll: p.JournalOfAll,
	}}
	next, needs := p.book.Close(found, &p.memory.book)
	p.evidence.Meet(needs...)
	return next
}

// passesOf has an entry for each change that a later wave has pending, with the waves that are seen to have passed it now.
func passesOf(s *survey, t *target) map[string][]string {
	passes := map[string][]string{}
	for _, a := range t.apps {
		if !a.IsPlaced() || a.Wave() == 0 || !a.Mode.AgentDecides() {
			continue
		}
		for _, c := range a.plan.Where((*pending.Item).MayShip) {
			key := passKeyOf(a, c)
			passed := passes[key]
			for i, wave := range a.Policy.Waves()[:a.Wave()] {
				isKnown := slices.Contains(passed, wave.Name) || slices.Contains(a.Ledger.Passes[key], wave.Name)
				if !isKnown && c.IsAutomatic() && isPassedBy(s, a, c, i) {
					passed = append(passed, wave.Name)
				}
			}
			passes[key] = passed
		}
	}
	for _, a := range t.leavers { // One that comes back has its changes pending again.
		if baseline := a.record.Baseline; baseline != nil && len(a.Ledger.Passes) > 0 && a.Desired.IsResolved() {
			for _, c := range change.Diff(*baseline, a.Desired, a.Policy.ImageKeys()) {
				key := ledger.PassKey(a.Group, c.Key(), c.IDs)
				passes[key] = append(passes[key], list.Without(a.Ledger.Passes[key], passes[key])...)
			}
		}
	}
	return passes
}
