// Package cache keeps a current, slim copy of everything that decisions rest on: Applications, sets,
// sync windows, records, ledgers and commands. The agent and package operate read the cluster through it.
// A reader never sees an object from before a write that was reported to Wrote or Saved.
//
// It may import agent/store, kube, rollout and what rollout may.
package cache

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/migrate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// Fleet is safe for concurrent use.
type Fleet struct {
	*watcher
	// changed is told which sets and Applications have changed. The zero Ref means that any may have.
	changed func(refs ...observed.Ref)

	mu           sync.RWMutex
	sets         table[observed.Name, observed.Set]
	applications table[observed.Name, observed.Application]
	entries      table[string, store.Entry]
	// members has the Applications of each set, by the name that their owner reference gives.
	members map[observed.Name]map[observed.Name]bool
	// windows and subscriptions are by project. They are replaced, never edited.
	windows       map[string]window.Windows
	subscriptions map[string][]observed.Subscription

	ledgerChanges atomic.Uint64
}

func newFleet(changed func(refs ...observed.Ref)) *Fleet {
	return &Fleet{
		changed: changed,
		sets:    table[observed.Name, observed.Set]{}, applications: table[observed.Name, observed.Application]{}, entries: table[string, store.Entry]{},
		members: map[observed.Name]map[observed.Name]bool{}, windows: map[string]window.Windows{}, subscriptions: map[string][]observed.Subscription{},
	}
}

// Governed lists the targets that have a policy, in order of name.
func (f *Fleet) Governed() []observed.Ref {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var refs []observed.Ref
	for name, set := range f.sets {
		if set.value.Policy != "" {
			refs = append(refs, observed.Ref{Name: name, IsSet: true})
		}
	}
	for name, application := range f.applications {
		if application.value.Policy != "" {
			refs = append(refs, observed.Ref{Name: name})
		}
	}
	slices.SortFunc(refs, observed.Ref.Compare)
	return refs
}

// Meta returns what a set and an Application have in common, or nil.
func (f *Fleet) Meta(ref observed.Ref) *observed.Meta {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.meta(ref)
}

func (f *Fleet) meta(ref observed.Ref) *observed.Meta {
	if set := f.sets[ref.Name].value; ref.IsSet && set != nil {
		return &set.Meta
	}
	if application := f.applications[ref.Name].value; !ref.IsSet && application != nil {
		return &application.Meta
	}
	return nil
}

// IsGenerated reports whether ref names an Application that a set owns.
func (f *Fleet) IsGenerated(ref observed.Ref) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	application := f.applications[ref.Name].value
	return !ref.IsSet && application != nil && application.Set != ""
}

// View is a target as of one moment.
type View struct {
	decide.Target
	// Meta is that of the set or the standalone Application.
	Meta *observed.Meta
	// Stored has the entry of each member's record that exists.
	Stored   map[observed.Name]*store.Entry
	Windows  map[string]window.Windows
	PauseAll *record.Pause
	// StoredLedger is nil if there is none.
	StoredLedger *store.Entry
	// JournalOfAll has the commands to every target, and Subscriptions those of each project.
	JournalOfAll  record.Journal
	Subscriptions map[string][]observed.Subscription
}

// TargetOf implements decide.Fleet.
func (f *Fleet) TargetOf(ref observed.Ref) (decide.Target, bool) {
	target, found := f.View(ref)
	return target.Target, found
}

// View returns the set that ref names, or the target that the Application belongs to.
func (f *Fleet) View(ref observed.Ref) (View, bool) {
	s, found := f.view(ref)
	if found && s.Meta.Policy != "" { // A large policy or ledger takes a while, so it is decoded outside the lock.
		if s.StoredLedger != nil {
			s.Ledger, s.LedgerError = s.StoredLedger.Ledger()
		}
		s.PolicyDigest = policy.Digest(s.Meta.Policy)
		if s.Policy, s.PolicyError = policy.Decode(s.Meta.Policy); s.Set != nil && s.Meta.TooLarge {
			s.Policy, s.PolicyError = nil, errLargeSet
		} else if s.isDisowned() {
			s.Policy, s.PolicyError = nil, errDisowned
		} else if s.PolicyError != nil {
			s.PolicyError = fmt.Errorf("%w; upgrade argosync, or apply the rules again", s.PolicyError)
		}
		for i, member := range s.Members {
			if member.RecordError == nil {
				s.Members[i].Record = migrate.Record(member.Record, member.Application, s.Policy)
			}
		}
	}
	if found {
		s.Target = s.WithCommands(s.Commands)
	}
	return s, found
}

var (
	errLargeSet         = errors.New("the set is too large to read; move its inline values and its generators' lists to files")
	errLargeApplication = fmt.Errorf("the Application is too large to read; move its inline values to a value file, and give it at most %d sources", observed.MaxSources)
)

func (f *Fleet) view(ref observed.Ref) (View, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if application := f.applications[ref.Name].value; !ref.IsSet && application != nil {
		ref = application.Owner()
	}
	meta := f.meta(ref)
	if meta == nil {
		return View{}, false
	}
	s := View{Target: decide.Target{Ref: ref}, Meta: meta, Stored: map[observed.Name]*store.Entry{}, Windows: f.windows, Subscriptions: f.subscriptions}
	s.StoredLedger = f.entries[store.LedgerName(ref)].value
	if all := f.entries[store.CommandsName(store.Everything)].value; all != nil {
		s.PauseAll, s.JournalOfAll, s.CommandsError = all.Commands.Pause, all.Commands.Journal, all.Err
	}
	if own := f.entries[store.CommandsName(ref)].value; own != nil && s.CommandsError == nil {
		s.Commands, s.CommandsError = own.Commands, own.Err
	}

	names := []observed.Name{ref.Name}
	if ref.IsSet {
		s.Set, names = f.sets[ref.Name].value, slices.SortedFunc(maps.Keys(f.members[ref.Name]), observed.Name.Compare)
	}
	for _, name := range names {
		member := decide.Member{Application: f.applications[name].value}
		if ref.IsSet && member.SetUID != meta.UID {
			continue
		}
		if entry := f.entries[store.RecordName(name)].value; entry != nil {
			member.Record, member.RecordError, s.Stored[name] = entry.Record, entry.Err, entry
		}
		if member.TooLarge {
			member.RecordError = errLargeApplication
		}
		s.Members = append(s.Members, member)
	}
	return s, true
}

// JournalOfAll returns the commands to every target.
func (f *Fleet) JournalOfAll() record.Journal {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if all := f.entries[store.CommandsName(store.Everything)].value; all != nil {
		return all.Commands.Journal
	}
	return nil
}

// Renderers implements decide.Fleet.
func (f *Fleet) Renderers(object manifest.Object) []*observed.Application {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var found []*observed.Application
	for _, application := range f.applications {
		if application.value.Renders(object) {
			found = append(found, application.value)
		}
	}
	slices.SortFunc(found, func(a, b *observed.Application) int { return a.Name.Compare(b.Name) })
	return found
}

// Where implements decide.Fleet.
func (f *Fleet) Where(test func(*observed.Application) bool) []decide.Neighbour {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var found []decide.Neighbour
	for name, application := range f.applications {
		if !test(application.value) {
			continue
		}
		neighbour := decide.Neighbour{Application: application.value, IsLeaving: application.value.Deleting}
		if application.value.Probe != "" && !neighbour.IsLeaving {
			entry := f.entries[store.RecordName(name)].value
			neighbour.IsLeaving = entry != nil && neighbour.IsSubjectOf(entry.Record.Removal)
		}
		found = append(found, neighbour)
	}
	slices.SortFunc(found, func(a, b decide.Neighbour) int { return a.Name.Compare(b.Name) })
	return found
}

// Mentioning implements decide.Fleet.
func (f *Fleet) Mentioning(names []string) []observed.Ref {
	return list.Where(f.Governed(), func(ref observed.Ref) bool {
		meta := f.Meta(ref)
		return meta != nil && policy.MayRequire(meta.Policy, names)
	})
}

// FailingSets implements decide.Fleet.
func (f *Fleet) FailingSets() (failing []*observed.Set) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, set := range f.sets {
		if set.value.Error != "" {
			failing = append(failing, set.value)
		}
	}
	slices.SortFunc(failing, func(a, b *observed.Set) int { return a.Name.Compare(b.Name) })
	return failing
}

// Record returns the entry of an Application's record, or nil.
func (f *Fleet) Record(application observed.Name) *store.Entry {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.entries[store.RecordName(application)].value
}

// Ledgers lists the entry of each, those of targets that are gone included.
func (f *Fleet) Ledgers() []*store.Entry {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var entries []*store.Entry
	for _, entry := range f.entries {
		if entry.value.Ledger != nil {
			entries = append(entries, entry.value)
		}
	}
	return entries
}

// LedgerChanges counts the changes to any ledger.
func (f *Fleet) LedgerChanges() uint64 { return f.ledgerChanges.Load() }

// Orphan is a record or a ledger whose Application or target is gone, or no longer has a policy.
type Orphan struct {
	*store.Entry
	Namespace string
	// MayReturn is false only for the record of a standalone Application that is gone. A set may generate its own again,
	// or be restored from a backup.
	MayReturn bool
}

// Orphans lists them.
func (f *Fleet) Orphans() []Orphan {
	f.mu.RLock()
	defer f.mu.RUnlock()
	isGoverned := func(target observed.Ref) bool { return f.meta(target) != nil && f.meta(target).Policy != "" }
	var orphans []Orphan
	for _, row := range f.entries {
		entry := row.value
		switch application := f.applications[entry.Application].value; {
		case entry.Ledger != nil && !isGoverned(entry.Target):
			orphans = append(orphans, Orphan{entry, entry.Target.Name.Namespace, true})
		case entry.Application.Name != "" && (application == nil || !isGoverned(application.Owner())):
			orphans = append(orphans, Orphan{entry, entry.Application.Namespace, application != nil || entry.Record.SetUID != ""})
		}
	}
	return orphans
}

// Wrote shows an Application or a set as a write returned it, ahead of the watch.
func (f *Fleet) Wrote(object document.Document) {
	if object.IsSet() {
		f.putSet(observed.SetOf(object), true)
	} else {
		f.putApplication(observed.ApplicationOf(object), true)
	}
}

// Saved shows an entry as a write returned it, ahead of the watch.
func (f *Fleet) Saved(entry *store.Entry) { f.putEntry(entry, true) }

// Lost drops an entry that a write found to be gone.
func (f *Fleet) Lost(entry *store.Entry) { f.deleteEntry(entry) }
