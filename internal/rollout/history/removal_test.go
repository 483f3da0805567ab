package history_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// drop has the set stop generating some Applications.
func (f *fleet) drop(reason status.Reason, names ...string) {
	f.t.Helper()
	for _, name := range names {
		f.facts.Leaving = append(f.facts.Leaving, history.Leaver{Removal: history.Removal{Name: name, Wave: f.app(name).Wave, Reason: reason, Effect: "with Service web"}})
		f.facts.Members = slices.DeleteFunc(f.facts.Members, func(m history.Member) bool { return m.Name == name })
	}
	f.pass()
}

// startDeletion is for the first Application that is leaving, and so is endRemoval.
func (f *fleet) startDeletion() {
	f.t.Helper()
	f.facts.Leaving[0].StartedAt, f.facts.Leaving[0].Reason = f.now, status.Removing
	f.pass()
}

// endRemoval may leave a member in its place.
func (f *fleet) endRemoval(members ...history.Member) {
	f.t.Helper()
	f.facts.Leaving, f.facts.Members = f.facts.Leaving[1:], append(f.facts.Members, members...)
	f.pass()
}

// A notice goes on an Application that is not about to be deleted, if there is one.
func TestHistoryOfARemoval(t *testing.T) {
	for name, c := range map[string]struct {
		play          func(*fleet)
		want, notices string
	}{
		"through the waves": {func(f *fleet) {
			f.drop(status.RemovalGrace, "dev", "prod")
			f.startDeletion()
			f.endRemoval()
			f.startDeletion()
			f.endRemoval()
		}, `#1 ["remove"] Finished 0-4, dev 1-2, prod 3-4; 0 NoLongerGenerated dev,prod; 1 Deleted dev with Service web; 3 Deleted prod with Service web`, "removing dev, rolled-out dev"},
		"held": {func(f *fleet) {
			f.drop(status.RemovalHeld, "dev")
			f.drop(status.Guarded, "prod")
		}, `#1 ["remove"] UnderWay 0-; 0 NoLongerGenerated dev; 1 NoLongerGenerated prod`, "held dev, held prod"},
		"generated again": {func(f *fleet) {
			dev := *f.app("dev")
			f.drop(status.RemovalGrace, "dev")
			f.endRemoval(dev)
		}, `#1 ["remove"] Withdrawn 0-1; 0 NoLongerGenerated dev; 1 GeneratedAgain dev`, "removing prod"},
		"made again after its deletion": {func(f *fleet) {
			dev := *f.app("dev")
			f.drop(status.RemovalGrace, "dev")
			f.startDeletion()
			dev.CreatedAt = f.now
			f.endRemoval(dev)
		}, `#1 ["remove"] Finished 0-2, dev 1-2; 0 NoLongerGenerated dev; 1 Deleted dev with Service web`, "removing prod, rolled-out dev"},
		"deleted by a person": {func(f *fleet) {
			f.drop(status.RemovalHeld, "dev")
			f.endRemoval()
		}, `#1 ["remove"] Finished 0-1; 0 NoLongerGenerated dev`, "held dev"},
		"drained": {func(f *fleet) {
			f.drop(status.Refreshing, "dev")
			f.facts.Leaving[0].IsDrained = true
			f.startDeletion()
			f.endRemoval()
		}, `#1 ["remove"] Finished 0-2, dev 1-2; 0 NoLongerGenerated dev; 1 Released dev the enrollment of its cluster; 1 Deleted dev with Service web`, "rolled-out prod"},
		"no rollout waits for it": {func(f *fleet) {
			f.want(toTwo, "dev", "prod")
			f.deploy("dev")
			f.drop(status.RemovalHeld, "prod")
		}, `#1 ["chart 1 -> 2"] Finished 0-3, dev 1-2` + "\n" + `#2 ["remove"] UnderWay 3-; 3 NoLongerGenerated prod`, "rolled-out dev, held prod"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "dev", "prod")
			if c.play(f); f.String() != c.want {
				t.Errorf("the history is\n%s\nwant\n%s", f, c.want)
			}
			f.expectNotices(c.notices)
		})
	}
}

func TestReleasesWithinOneSecondKeepTheirOwnSummaries(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	f.drop(status.RemovalHeld, "dev", "prod")
	want := map[string]string{"dev": "remove, with Service web", "prod": "remove the Application, and keep its objects"}
	for _, name := range []string{"dev", "prod"} {
		command := f.command(record.Ship, "", name)
		command.ID, command.Summary = name, want[name]
		f.facts.Journal = f.facts.Journal.With(command)
	}
	f.pass()
	got := map[string]string{}
	for _, e := range f.history.Rollouts[0].Entries {
		if e.Kind == history.Release {
			got[strings.Join(e.Applications, " ")] = e.Summary
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
