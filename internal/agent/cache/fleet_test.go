package cache

import (
	"errors"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const governed = `{"version":1,"agentStarts":true}`

func nameOf(name string) observed.Name { return observed.Name{Namespace: "argocd", Name: name} }

var web = observed.Ref{Name: nameOf("web"), IsSet: true}

func set(uid string) *observed.Set {
	return &observed.Set{Meta: observed.Meta{Name: web.Name, UID: uid, Policy: governed}}
}

// generated belongs to the set whose UID is "web".
func generated(name string, version int) *observed.Application {
	return &observed.Application{Meta: observed.Meta{Name: nameOf(name), ResourceVersion: strconv.Itoa(version)}, Set: "web", SetUID: "web"}
}

func recordOf(name, setUID string) *store.Entry {
	return &store.Entry{Name: store.RecordName(nameOf(name)), Application: nameOf(name), Record: record.Record{Syncs: record.Syncs{SetUID: setUID}}}
}

func fleetOf(applications ...*observed.Application) *Fleet {
	f := newFleet(func(...observed.Ref) {})
	f.putSet(set("web"), false)
	for _, application := range applications {
		f.putApplication(application, false)
	}
	return f
}

// members reads like "dev@1 prod@2", with resource versions.
func members(f *Fleet, ref observed.Ref) string {
	view, _ := f.View(ref)
	var texts []string
	for _, member := range view.Members {
		texts = append(texts, member.Name.Name+"@"+member.ResourceVersion)
	}
	return strings.Join(texts, " ")
}

func TestAPassNeverSeesAnObjectFromBeforeTheAgentsWrite(t *testing.T) {
	const byWatch, byWrite = false, true
	f := fleetOf(generated("dev", 1))
	for _, step := range []struct {
		name    string
		version int
		written bool
		want    string
	}{
		{"a write", 5, byWrite, "dev@5"},
		{"a late event", 3, byWatch, "dev@5"},
		{"a later event", 8, byWatch, "dev@8"},
		{"the late answer to a write", 7, byWrite, "dev@8"},
		{"a listing after etcd was restored", 2, byWatch, "dev@2"},
	} {
		f.putApplication(generated("dev", step.version), step.written)
		if got := members(f, web); got != step.want {
			t.Errorf("after %s: %s, want %s", step.name, got, step.want)
		}
	}
	f.deleteApplication(generated("dev", 2))
	if f.putApplication(generated("dev", 9), byWrite); members(f, web) != "" {
		t.Error("the answer to a write has brought back a deleted Application")
	}
}

// The informer keeps the entry that it has delivered, so keeping the written one too would hold every record twice.
func TestTheEventOfAWriteReplacesTheWrittenRecord(t *testing.T) {
	f, written, delivered := fleetOf(generated("dev", 1)), recordOf("dev", "web"), recordOf("dev", "web")
	f.Saved(written)
	if f.putEntry(delivered, false); f.Record(nameOf("dev")) != delivered {
		t.Error("the fleet keeps the written copy")
	}
}

func TestASetHasOnlyWhatItOwnsNow(t *testing.T) {
	leftOver, released := generated("old", 1), generated("staging", 2)
	leftOver.SetUID = "an earlier set of the same name"
	released.Set, released.SetUID = "", ""
	f := fleetOf(generated("prod", 1), generated("dev", 1), generated("staging", 1), leftOver, released)
	for ref, want := range map[observed.Ref]string{
		web:                       "dev@1 prod@1",
		{Name: nameOf("dev")}:     "dev@1 prod@1",
		{Name: nameOf("staging")}: "staging@2",
		{Name: nameOf("none")}:    "",
	} {
		if got := members(f, ref); got != want {
			t.Errorf("the target of %s has %q, want %q", ref, got, want)
		}
	}
}

func TestAHardRefreshIsRememberedAfterArgoCDHasTakenIt(t *testing.T) {
	requested := generated("dev", 2)
	requested.HardRefresh = "2"
	view, _ := fleetOf(requested, generated("dev", 3)).View(web)
	if got := view.Members[0]; got.HardRefresh != "2" || got.ResourceVersion != "3" {
		t.Errorf("got %+v", got.Application)
	}
}

func TestCommandsThatCannotBeReadReachEveryTarget(t *testing.T) {
	f, damage := fleetOf(), errors.New("damaged")
	f.putEntry(&store.Entry{Name: store.CommandsName(web)}, false)
	f.putEntry(&store.Entry{Name: store.CommandsName(store.Everything), Err: damage}, false)
	if view, _ := f.View(web); !errors.Is(view.CommandsError, damage) {
		t.Errorf("got %v", view.CommandsError)
	}
}

func TestOrphans(t *testing.T) {
	ungoverned := generated("free", 1)
	ungoverned.Set = ""
	f := fleetOf(generated("dev", 1), ungoverned)
	ledgerOf := func(target observed.Ref) *store.Entry {
		return &store.Entry{Name: store.LedgerName(target), Target: target, Ledger: func() (*ledger.Ledger, error) { return ledger.Empty(), nil }}
	}
	for _, entry := range []*store.Entry{
		recordOf("dev", "web"), recordOf("deleted", "web"), recordOf("of-a-deleted-set", "gone"), recordOf("free", ""), recordOf("standalone", ""),
		{Name: store.CommandsName(web)},
		ledgerOf(web), ledgerOf(observed.Ref{Name: nameOf("a-deleted-set"), IsSet: true}),
	} {
		f.putEntry(entry, false)
	}
	mayReturn := map[string]bool{}
	for _, orphan := range f.Orphans() {
		mayReturn[orphan.Namespace+"/"+orphan.Application.Name+orphan.Target.Name.Name] = orphan.MayReturn
	}
	want := map[string]bool{"argocd/deleted": true, "argocd/of-a-deleted-set": true, "argocd/free": true, "argocd/standalone": false, "argocd/a-deleted-set": true}
	if !maps.Equal(mayReturn, want) {
		t.Errorf("got %v, want %v", mayReturn, want)
	}
}
