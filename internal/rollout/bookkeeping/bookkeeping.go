// Package bookkeeping works out a target's next ledger, and is the only package that does.
//
// Open comes before the steps of a pass. It takes in what can be told without them: whether the target is still the one of
// the ledger, what people have ended, who has left, and whether anything that the agent has stored is lost.
// Close comes after the gates, and enters the verdicts, the passes and the history. The agent stores the ledger before
// any record or action of the pass, so whatever those rest on is in it.
//
// It is pure, and may import waves, ledger and what those do.
package bookkeeping

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"
	"weak"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// Target is what Open goes by.
type Target struct {
	Meta     *observed.Meta
	Policy   *policy.Policy
	Commands *record.Commands
	// JournalOfAll has the commands to every target, and AllArePaused is true while one of them pauses it.
	JournalOfAll record.Journal
	AllArePaused bool
	// Stored is nil if there is no ledger, and First is then what the next one starts from.
	Stored, First *ledger.Ledger
	EarlierUIDs   []string
	// Members includes those that are leaving.
	Members []Member
	// WipesProbes is the census's.
	WipesProbes bool
	Now         time.Time
}

// Member is an Application with its stored record, which is nil if it cannot be read.
type Member struct {
	*observed.Application
	policy.Place
	Record *record.Record
	// IsLeaving is true of one that is no longer generated, or is being deleted.
	IsLeaving bool
}

// Book is a ledger during a pass. Its fields are replaced and never edited, since they may be the stored one's.
type Book struct {
	*ledger.Ledger
	target Target
	// isShut is true if the stored ledger has to stay as it is.
	isShut bool
	// isFresh is true if the target is another than that of the stored ledger.
	isFresh bool
	// isNews is true once the pass has entered something whose loss must not go unnoticed.
	isNews bool
	needs  evidence.Needs
}

// Memory spares a pass the history's work while nothing happens. The zero value is ready for use.
type Memory struct {
	seed maphash.Seed
	// facts is the digest of those that have left the history of that ledger as it was.
	facts   uint64
	history weak.Pointer[history.History]
}

// Open begins a pass over a target whose policy, commands and ledger can be read.
func Open(t Target) *Book {
	b := &Book{Ledger: new(*cmp.Or(t.Stored, t.First)), target: t}
	applications := make([]*observed.Application, len(t.Members))
	for i, m := range t.Members {
		applications[i] = m.Application
	}
	switch ledger.ContinuityOf(t.Stored, t.Meta, applications) {
	case ledger.Unclear:
		return Shut(nil)
	case ledger.Fresh:
		b.Ledger, b.isFresh = &ledger.Ledger{Version: ledger.Version, Edition: b.Edition, History: b.History}, true
	case ledger.Same, ledger.Restored:
	}
	b.UID, b.EarlierUIDs, b.WipesProbes = t.Meta.UID, t.EarlierUIDs, b.WipesProbes || t.WipesProbes
	b.regroup()
	b.takeEnded()
	b.takeWaves()
	before := b.Members
	loss := b.takeMembers()
	b.takeRollbacksOfGone(before)
	b.findLoss(loss)
	return b
}

// Shut returns a book that enters nothing. It reads as a ledger, which may be nil.
func Shut(l *ledger.Ledger) *Book { return &Book{Ledger: cmp.Or(l, ledger.Empty()), isShut: true} }

// takeEnded drops what people have ended, and enters what they have released to replacements.
func (b *Book) takeEnded() {
	ended := b.target.Commands.Ended
	if len(ended) == 0 {
		return
	}
	if b.Loss != nil && slices.Contains(ended, b.Loss.ID()) {
		b.Loss = nil
	}
	b.Verdicts = list.Where(b.Verdicts, func(v ledger.Verdict) bool { return !slices.Contains(ended, v.ID) })
	b.Vacancies = list.Where(b.Vacancies, func(v ledger.Vacancy) bool { return !slices.Contains(ended, v.ID()) })
	b.Positions = slices.Clone(b.Positions)
	for i := range b.Positions {
		if p := &b.Positions[i]; !p.LeftAt.IsZero() {
			prefix := p.ID() + ":"
			p.Releases = list.Last(list.Where(ended, func(id string) bool { return strings.HasPrefix(id, prefix) }), maxReleases)
		}
	}
}

// Outcome is what a pass has found.
type Outcome struct {
	Target *waves.Target
	// Passes has the waves that have passed each pending change, by its ledger.PassKey.
	Passes  map[string][]string
	History history.Facts
}

// Close returns the next ledger, or nil if that is the stored one.
func (b *Book) Close(o Outcome, memory *Memory) (*ledger.Ledger, evidence.Needs) {
	if b.isShut {
		return nil, nil
	}
	b.noteLeftBehind(o.Target)
	if b.target.Policy.AgentStarts {
		b.enterVerdicts(o.Target)
		b.enterPasses(o)
		b.enterProven(o.Target)
		b.enterPositions(o.Target)
	}
	b.endVacancies(o.Target)
	hasAdvanced := b.advance(o.History, memory)
	stored := b.target.Stored
	if b.isNews || stored == nil {
		b.Edition = max(b.Edition, status.ClaimOn(b.target.Meta).Edition) + 1
	} else if !hasAdvanced && b.isStored() {
		return nil, b.needs
	}
	return b.Ledger, b.needs
}

func (b *Book) isStored() bool {
	next, stored := *b.Ledger, *b.target.Stored
	if !maps.Equal(next.Members, stored.Members) {
		return false
	}
	next.Members, next.History, stored.Members, stored.History = nil, nil, nil, nil
	return document.Digest(&next) == document.Digest(&stored)
}

// advance reports whether the facts have changed the history.
func (b *Book) advance(facts history.Facts, memory *Memory) bool {
	if memory.seed == (maphash.Seed{}) {
		memory.seed = maphash.MakeSeed()
	}
	digest := facts.Digest(memory.seed)
	if facts.IsFresh = b.isFresh; !b.isFresh && digest == memory.facts && memory.history.Value() == b.History {
		return false
	}
	next := b.History.Clone()
	if hasChanged := history.Advance(next, facts, b.target.Now); hasChanged || b.History.Since.IsZero() {
		b.History, b.isNews = next, b.isNews || next.LastID != b.History.LastID
		return true
	}
	memory.facts, memory.history = digest, weak.Make(b.History)
	return false
}
