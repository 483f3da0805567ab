package cache

import (
	"maps"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// A write is not announced, since its event follows. Nor may it bring back what has been deleted meanwhile.

func (f *Fleet) putSet(set *observed.Set, written bool) {
	f.mu.Lock()
	before := f.sets[set.Name].value
	if before != nil && before.OthersRefresh != "" && set.OthersRefresh == "" {
		remembering := *set // A pass may not get to see the request itself.
		remembering.OthersRefresh, set = before.OthersRefresh, &remembering
	}
	if !written || before != nil {
		f.sets.put(set.Name, set, set.ResourceVersion, written)
	}
	f.mu.Unlock()
	if !written {
		f.changed(observed.Ref{Name: set.Name, IsSet: true})
	}
}

func (f *Fleet) deleteSet(set *observed.Set) {
	f.mu.Lock()
	delete(f.sets, set.Name)
	f.mu.Unlock()
	f.changed(observed.Ref{Name: set.Name, IsSet: true})
}

func (f *Fleet) putApplication(application *observed.Application, written bool) {
	refs := []observed.Ref{{Name: application.Name}, application.Owner()}
	f.mu.Lock()
	before := f.applications[application.Name].value
	if before != nil && before.HardRefresh != "" && application.HardRefresh == "" {
		remembering := *application // A pass may not get to see the request itself.
		remembering.HardRefresh, application = before.HardRefresh, &remembering
	}
	if (!written || before != nil) && f.applications.put(application.Name, application, application.ResourceVersion, written) {
		if before != nil {
			f.leaveSet(before)
			refs = append(refs, before.Owner())
		}
		if owner := application.Owner(); owner.IsSet {
			if f.members[owner.Name] == nil {
				f.members[owner.Name] = map[observed.Name]bool{}
			}
			f.members[owner.Name][application.Name] = true
		}
	}
	f.mu.Unlock()
	if !written {
		f.changed(refs...)
	}
}

func (f *Fleet) deleteApplication(application *observed.Application) {
	f.mu.Lock()
	if held := f.applications[application.Name].value; held != nil {
		application = held
	}
	f.leaveSet(application)
	delete(f.applications, application.Name)
	f.mu.Unlock()
	f.changed(observed.Ref{Name: application.Name}, application.Owner())
}

func (f *Fleet) leaveSet(application *observed.Application) {
	if owner := application.Owner(); owner.IsSet {
		if delete(f.members[owner.Name], application.Name); len(f.members[owner.Name]) == 0 {
			delete(f.members, owner.Name)
		}
	}
}

func (f *Fleet) putEntry(entry *store.Entry, written bool) {
	f.mu.Lock()
	if held := f.entries[entry.Name].value; entry.Ledger != nil && held != nil && held.ResourceVersion == entry.ResourceVersion {
		entry = held // Its ledger has been decoded already.
	}
	f.entries.put(entry.Name, entry, entry.ResourceVersion, written)
	f.mu.Unlock()
	if !written {
		f.announce(entry)
	}
}

func (f *Fleet) deleteEntry(entry *store.Entry) {
	f.mu.Lock()
	delete(f.entries, entry.Name)
	f.mu.Unlock()
	f.announce(entry)
}

func (f *Fleet) announce(entry *store.Entry) {
	f.mu.RLock()
	application := f.applications[entry.Application].value
	f.mu.RUnlock()
	switch {
	case entry.Ledger != nil:
		f.ledgerChanges.Add(1)
		f.changed(entry.Target)
	case application != nil:
		f.changed(observed.Ref{Name: application.Name}, application.Owner())
	case entry.Application.Name == "": // Commands are rare.
		f.changed(store.Everything)
	}
}

// project is what matters of an AppProject.
type project struct {
	name          string
	windows       window.Windows
	subscriptions []observed.Subscription
}

func (f *Fleet) putProject(p *project) {
	f.editProjects(func() { f.windows[p.name], f.subscriptions[p.name] = p.windows, p.subscriptions })
}

func (f *Fleet) deleteProject(p *project) {
	f.editProjects(func() {
		delete(f.windows, p.name)
		delete(f.subscriptions, p.name)
	})
}

// editProjects has the edit made to copies of the maps, since views hold the present ones.
func (f *Fleet) editProjects(edit func()) {
	f.mu.Lock()
	f.windows, f.subscriptions = maps.Clone(f.windows), maps.Clone(f.subscriptions)
	edit()
	f.mu.Unlock()
	f.changed(store.Everything)
}
