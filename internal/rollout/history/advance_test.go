package history_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const toTwo, toThree = "chart 1 -> 2", "chart 2 -> 3"

var stories = map[string]struct {
	tell func(*fleet)
	want string
}{
	"an approval": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		f.tell(record.Approve, "CHG-1", "prod")
		f.deploy("prod")
	}, `#1 ["chart 1 -> 2"] Finished 0-4, dev 1-2, prod 3-4; 3 Approved prod ann CHG-1`},

	"a sync from before the history": {func(f *fleet) {
		dev := f.app("dev")
		dev.Synced, dev.Sync = f.change(toTwo), history.Sync{ID: "old", Phase: history.Deployed, StartedAt: start.Add(-time.Hour)}
		f.pass()
	}, ""},

	"a sync that ended while the agent was down": {func(f *fleet) {
		f.app("dev").Pending = f.change(toTwo)
		f.begin(f.app("dev"))
		succeed(f.app("dev"))
		f.now = f.now.Add(9 * time.Minute)
		f.pass()
	}, `#1 ["chart 1 -> 2"] Finished 0-9, dev 0-9`},

	"an Application that finds the change late": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.want("chart 0 -> 2", "prod")
	}, `#1 ["chart 1 -> 2" "chart 0 -> 2"] UnderWay 0-, dev 1-2`},

	"a first deployment that Argo CD compares late": {func(f *fleet) {
		f.app("prod").CreatedAt = f.now
		f.want("create", "dev")
		f.deploy("dev")
		f.want("create", "prod")
	}, `#1 ["create"] UnderWay 0-, dev 1-2`},

	"a cluster that joins after the first deployment": {func(f *fleet) {
		f.want("create", "dev")
		f.deploy("dev")
		f.app("prod").CreatedAt = f.now
		f.want("create", "prod")
	}, `#1 ["create"] Finished 0-2, dev 1-2
#2 ["create"] UnderWay 3-`},

	"the same version much later": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.now = f.now.Add(10 * time.Minute)
		f.want(toTwo, "prod")
	}, `#1 ["chart 1 -> 2"] UnderWay 0-, dev 1-2`},

	"an edit of the same setting much later": {func(f *fleet) {
		f.want("values (message)", "dev")
		f.deploy("dev")
		f.now = f.now.Add(10 * time.Minute)
		f.want("values (message)", "prod")
	}, `#1 ["values (message)"] Finished 0-2, dev 1-2
#2 ["values (message)"] UnderWay 13-`},

	"one commit that is another thing to each": {func(f *fleet) {
		f.app("dev").Pending = f.change("values 1111111 -> abcdef0 in dev.yaml")
		f.want("image and values 2222222 -> abcdef0", "prod")
	}, `#1 ["values 1111111 -> abcdef0 in dev.yaml" "image and values 2222222 -> abcdef0"] UnderWay 0-`},

	"an image whose tag is a commit": {func(f *fleet) {
		f.app("dev").Pending = f.change("image 1111111 -> abcdef0")
		f.want("values 1111111 -> abcdef0", "prod")
	}, `#1 ["image 1111111 -> abcdef0"] UnderWay 0-
#2 ["values 1111111 -> abcdef0"] UnderWay 0-`},

	"two charts with one version": {func(f *fleet) {
		f.app("prod").Pending = f.change(toTwo)
		f.app("prod").Pending[0].Key.Origin = "db"
		f.want(toTwo, "dev")
	}, `#1 ["chart 1 -> 2"] UnderWay 0-
#2 ["chart 1 -> 2"] UnderWay 0-`},

	"an approval of one of two changes": {func(f *fleet) {
		f.app("prod").Pending = append(f.change(toTwo), f.change("values (message)")...)
		f.pass()
		approval := f.command(record.Approve, "CHG-1", "prod")
		approval.Keys = keyOf(toTwo)
		f.facts.Journal = f.facts.Journal.With(approval)
		f.pass()
	}, `#1 ["chart 1 -> 2"] UnderWay 0-; 1 Approved prod ann CHG-1
#2 ["values (message)"] UnderWay 0-`},

	"a renamed class": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		f.nameClass("renamed")
		f.deploy("prod")
	}, `#1 ["chart 1 -> 2"] Finished 0-4, dev 1-2, prod 3-4`},

	"groups": {func(f *fleet) {
		f.app("dev").Group, f.app("prod").Group = "addon=dns", "addon=logs"
		f.want(toTwo, "dev", "prod")
		f.deploy("prod")
	}, `#1 addon=dns["chart 1 -> 2"] UnderWay 0-
#2 addon=logs["chart 1 -> 2"] Finished 0-2, prod 1-2`},

	"a newer change": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		f.app("dev").Pending = f.change(toThree)
		f.want("chart 1 -> 3", "prod")
	}, `#1 ["chart 1 -> 2"] Superseded 0-3 by #2, dev 1-2
#2 ["chart 2 -> 3" "chart 1 -> 3"] UnderWay 3-`},

	"a newer change that reads the same": {func(f *fleet) {
		f.want("values (message)", "dev", "prod")
		f.deploy("dev")
		f.want("values (message)", "dev")
		f.deploy("dev", "prod")
	}, `#1 ["values (message)"] Superseded 0-3 by #2, dev 1-2
#2 ["values (message)"] Finished 3-7, dev 4-5, prod 6-7`},

	"two at once, as on_newer finish has": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		prod := f.app("prod")
		prod.Pending = f.change("chart 1 -> 3")
		prod.Pending[0].Deferred = true
		f.want(toThree, "dev")
		f.deploy("dev")
		deferred := prod.Pending
		prod.Pending = f.change(toTwo)
		f.begin(prod)
		succeed(prod)
		prod.Pending = deferred
		f.pass()
	}, `#1 ["chart 1 -> 2"] Finished 0-6, dev 1-2, prod 6-6
#2 ["chart 2 -> 3" "chart 1 -> 3"] UnderWay 3-, dev 4-5`},

	"a wave that waits while many revisions pass the one before": {func(f *fleet) {
		for _, summary := range []string{toTwo, toThree, "chart 3 -> 4"} {
			f.app("prod").Pending = f.change(summary)
			f.app("prod").Pending[0].Deferred = true
			f.want(summary, "dev")
			f.deploy("dev")
		}
	}, `#1 ["chart 1 -> 2"] Superseded 0-7 by #2, dev 1-2
#2 ["chart 2 -> 3"] UnderWay 3-, dev 4-5
#3 ["chart 3 -> 4"] UnderWay 6-, dev 7-8`},

	"a rollback of something else": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.app("dev").Undoing = keyOf("image 1 -> 2")
		f.pass()
	}, `#1 ["chart 1 -> 2"] Finished 0-2, dev 1-2`},

	"a failure, a retry and a fix": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.fail("dev", "no such kind")
		f.tell(record.Resume, "flaky", "dev")
		f.app("dev").Failure = ""
		f.pass()
		f.fail("dev", "no such kind")
		f.want("chart 1 -> 3", "dev", "prod")
		f.deploy("dev")
	}, `#1 ["chart 1 -> 2"] Failed 0-5, dev 1-5; 1 Failed dev no such kind; 2 Retried dev ann flaky; 3 Failed dev no such kind
#2 ["chart 1 -> 3"] UnderWay 4-, dev 5-6`},

	"a rollback that fails": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		dev := f.app("dev")
		dev.Rejection, dev.Undoing, dev.Known = f.tell(record.RollBack, "errors", "dev"), keyOf(toTwo), false
		f.pass()
		dev.Sync, dev.Failure = history.Sync{ID: "back", Phase: history.Reverting}, "denied"
		f.pass()
	}, `#1 ["chart 1 -> 2"] RollingBack 0-, dev 1-; 3 RollbackRequested dev ann errors; 4 Failed dev denied`},

	"a rollback that has failed, with its change pending": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.askRollback(toTwo, "dev")
		dev := f.app("dev")
		dev.Undoing, dev.Known, dev.Sync, dev.Failure = nil, true, history.Sync{ID: "back", Phase: history.Reverting}, "denied"
		dev.Pending = f.change(toTwo)
		dev.Pending[0].Rejected = true
		f.pass()
	}, `#1 ["chart 1 -> 2"] RollingBack 0-, dev 1-; 3 RollbackRequested dev ann errors; 4 Failed dev denied`},

	"a rollback that runs": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.askRollback(toTwo, "dev")
		f.app("dev").Undoing, f.app("dev").Sync = nil, history.Sync{ID: "back", Phase: history.Reverting}
		f.pass()
	}, `#1 ["chart 1 -> 2"] RollingBack 0-, dev 1-; 3 RollbackRequested dev ann errors`},

	"a rollback that one has yet to carry out": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev", "prod")
		f.askRollback(toTwo, "dev", "prod")
		f.revert("prod")
	}, `#1 ["chart 1 -> 2"] RollingBack 0-, dev 1-, prod 3-6; 5 RollbackRequested dev,prod ann errors; 6 RolledBack prod ann errors`},

	"a rollback that all have carried out": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev", "prod")
		f.askRollback(toTwo, "dev", "prod")
		f.revert("prod")
		f.revert("dev")
	}, `#1 ["chart 1 -> 2"] RolledBack 0-7, dev 1-7, prod 3-6; 5 RollbackRequested dev,prod ann errors; 6 RolledBack prod,dev ann errors`},

	"a rollback that is called off": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.deploy("dev")
		f.askRollback(toTwo, "dev")
		dev := f.app("dev")
		dev.Rejection, dev.Undoing, dev.Known = nil, nil, true
		f.pass()
	}, `#1 ["chart 1 -> 2"] Finished 0-4, dev 1-4; 3 RollbackRequested dev ann errors`},

	"a rollback that is first seen when it is over, and a resume": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		dev := f.app("dev")
		dev.Rejection, dev.Sync = &record.Stamp{By: "argosync", At: f.now, Reason: "check"}, history.Sync{ID: "back", Phase: history.Reverted}
		dev.Pending = f.change(toTwo)
		dev.Pending[0].Rejected = true
		f.pass()
		f.tell(record.Resume, "", "dev")
		dev.Rejection = nil
		f.want(toTwo, "dev")
	}, `#1 ["chart 1 -> 2"] UnderWay 0-, dev 1-; 3 RolledBack dev argosync check; 4 Retried dev ann`},

	"a skip": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.tell(record.Skip, "dead cluster", "dev")
		f.app("dev").LeftBehind = true
		f.deploy("prod")
	}, `#1 ["chart 1 -> 2"] Finished 0-2, prod 1-2, without [dev]; 1 LeftBehind dev; 1 Skipped dev ann dead cluster`},

	"catching up": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.app("dev").LeftBehind = true
		f.deploy("prod")
		f.now = f.now.Add(20 * time.Minute)
		f.app("dev").LeftBehind = false
		f.deploy("dev")
	}, `#1 ["chart 1 -> 2"] Finished 0-2, prod 1-2; 1 LeftBehind dev; 24 CaughtUp dev`},

	"a deleted Application": {func(f *fleet) {
		f.want(toTwo, "dev", "prod")
		f.deploy("dev")
		f.facts.Members = f.facts.Members[:1]
		f.pass()
	}, `#1 ["chart 1 -> 2"] Finished 0-3, dev 1-2`},

	"a status that is not current": {func(f *fleet) {
		f.want(toTwo, "dev")
		f.app("dev").Known, f.app("dev").Pending = false, nil
		f.pass()
	}, `#1 ["chart 1 -> 2"] UnderWay 0-`},

	"pauses before and during a rollout": {func(f *fleet) {
		f.facts.JournalOfAll = record.Journal{f.command(record.EndPause, "long ago")}
		f.app("dev").Pause = &record.Pause{Stamp: *f.tell(record.BeginPause, "lunch")}
		f.pass()
		f.want(toTwo, "dev")
		f.tell(record.EndPause, "")
		f.facts.JournalOfAll = f.facts.JournalOfAll.With(f.command(record.BeginPause, "year end"))
		f.pass()
	}, `#1 ["chart 1 -> 2"] UnderWay 1-; 0 Paused ann lunch; 2 Resumed ann; 2 Paused ann year end
other; 0 Paused ann lunch`},

	"a release": {func(f *fleet) {
		f.class = "release:charts"
		stamp := f.tell(record.Ship, "CHG-2", "dev", "prod")
		f.app("dev").Release, f.app("prod").Release = stamp, stamp
		f.want("values (message)", "dev", "prod")
	}, `#1 ["values (message)"] UnderWay 0-; 0 Released dev,prod ann CHG-2`},

	"a person's sync of a held change": {func(f *fleet) {
		prod := f.app("prod")
		f.begin(prod)
		prod.Synced, prod.Sync.By = held("values (message)"), "bob"
		succeed(prod)
		f.pass()
	}, `#1 ["values (message)"] Finished 0-0; 0 Synced prod bob`},
}

func TestAdvance(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "dev", "prod")
			if story.tell(f); f.String() != story.want {
				t.Errorf("got:\n%s\nwant:\n%s", f, story.want)
			}
		})
	}
}
