package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// expectParts takes a line for each Application of a rollout, with times as minutes and seconds.
func (f *fleet) expectParts(id int, want ...string) {
	f.t.Helper()
	var got []string
	for _, p := range f.history.Parts(f.history.Rollouts[id-1]) {
		line := fmt.Sprintln(p.Application, p.Cluster, p.Wave, p.Result, p.Commit)
		if !p.DeployedAt.IsZero() {
			line += p.DeployedAt.Format("04:05")
		}
		for _, e := range p.AllowedBy {
			line += fmt.Sprint(", ", e.Kind, " ", e.By, " ", e.Reason)
		}
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		f.t.Errorf("#%d has the parts\n%q, want\n%q", id, got, want)
	}
}

func TestPartsSayWhenAndWhereAndWhoAllowedIt(t *testing.T) {
	f := newFleet(t, "prod3", "dev", "prod1", "prod2", "prod4", "staging")
	for i := range f.facts.Members {
		f.facts.Members[i].Cluster = "c-" + f.facts.Members[i].Name
	}
	sync := func(name string, edit func(*history.Member)) {
		m := f.app(name)
		f.begin(m)
		m.Sync.Commit, m.Sync.FinishedAt = "abc", f.now.Add(20*time.Second)
		edit(m)
		f.pass()
		succeed(m)
		f.pass()
	}
	plain := func(*history.Member) {}
	approve := func(by, name string) {
		approval := f.command(record.Approve, "CHG-"+by, name)
		approval.By, approval.Wave = by, "prod"
		f.facts.Journal = f.facts.Journal.With(approval)
		f.pass()
	}
	f.want(toTwo, "dev", "staging", "prod1", "prod2", "prod3", "prod4")
	sync("dev", plain)
	sync("staging", func(m *history.Member) {
		m.Synced[0].Approval = &rule.Approval{Meta: rule.Meta{Name: "ok"}, Reason: "PR-1"}
	})
	approve("ann", "prod1")
	approve("bob", "prod2")
	sync("prod1", plain)
	sync("prod2", plain)
	sync("prod3", func(m *history.Member) { m.Sync.By = "eve" })
	approve("late", "prod1")
	f.expectParts(1,
		"dev c-dev dev Deployed abc 01:20",
		"prod1 c-prod1 prod Deployed abc 07:20, Approved ann CHG-ann",
		"prod2 c-prod2 prod Deployed abc 09:20, Approved bob CHG-bob",
		"prod3 c-prod3 prod Deployed abc 11:20, Synced eve",
		"prod4 c-prod4 Waiting",
		"staging c-staging staging Deployed abc 03:20, Approved rule ok PR-1",
	)
}

func TestAPartKeepsTheClusterThatItWentTo(t *testing.T) {
	f := newFleet(t, "dev")
	for n, cluster := range []string{"a", "b", "a"} {
		f.app("dev").Cluster = cluster
		f.want(fmt.Sprint("chart ", n, " -> ", n+1), "dev")
		f.deploy("dev")
	}
	f.app("dev").Cluster = "c"
	f.want("chart 3 -> 4", "dev")
	f.fail("dev", "denied")
	f.expectParts(1, "dev a dev Deployed 02:00")
	f.expectParts(2, "dev b dev Deployed 05:00")
	f.expectParts(3, "dev a dev Deployed 08:00")
	f.expectParts(4, "dev c dev Failed")
}

func TestARollbackOfManyIsOneEntryThoughAFixHasEndedTheRejection(t *testing.T) {
	names := make([]string, 12)
	for i := range names {
		names[i] = fmt.Sprint("prod", i)
	}
	f := newFleet(t, names...)
	f.want(toTwo, names...)
	f.deploy(names...)
	f.askRollback(toTwo, names...)
	for _, name := range names {
		f.app(name).Rejection = nil
	}
	f.revert(names...)
	if log := f.history.Rollouts[0].Log; len(log.Entries) != 2 || log.Entries[1].By != "ann" || log.Entries[1].More != 2 {
		t.Errorf("the entries are %s", entries(log))
	}
}

func TestLastChange(t *testing.T) {
	both := func(f *fleet, summary string) {
		f.want(summary, "dev", "prod")
		f.deploy("dev", "prod")
	}
	for name, c := range map[string]struct {
		tell func(*fleet)
		want string
	}{
		"nothing is synced": {func(f *fleet) { f.want(toTwo, "dev") }, "none"},
		"all took it":       {func(f *fleet) { both(f, toTwo) }, "#1 [dev prod]"},
		"a newer one that only waits": {func(f *fleet) {
			both(f, toTwo)
			f.want(toThree, "dev", "prod")
		}, "#1 [dev prod]"},
		"only dev took it": {func(f *fleet) {
			both(f, toTwo)
			f.want(toThree, "dev", "prod")
			f.deploy("dev")
		}, "#2 [dev]"},
		"its sync has failed": {func(f *fleet) {
			both(f, toTwo)
			f.want(toThree, "dev", "prod")
			f.fail("dev", "denied")
		}, "#2 [dev]"},
		"a first deployment is none": {func(f *fleet) {
			f.want(toTwo, "dev")
			f.deploy("dev")
			f.app("prod").Pending = []history.Claimed{{Key: change.CreateKey, Summary: "create", Class: "first"}}
			f.deploy("prod")
		}, "#1 [dev]"},
		"prod catches up with what dev has left": {func(f *fleet) {
			f.want(toTwo, "dev", "prod")
			f.deploy("dev")
			f.want(toThree, "dev")
			f.deploy("dev", "prod")
		}, "#2 [dev]"},
		"prod fails with what dev has left": {func(f *fleet) {
			f.want(toTwo, "dev", "prod")
			f.deploy("dev")
			f.want(toThree, "dev")
			f.deploy("dev")
			f.fail("prod", "denied")
		}, "#1 [prod]"},
		"it is rolled back": {func(f *fleet) {
			both(f, toTwo)
			both(f, toThree)
			f.askRollback(toThree, "dev", "prod")
			f.revert("dev", "prod")
		}, "#2 []"},
		"one that does not count took a later one": {func(f *fleet) {
			both(f, toTwo)
			f.want("image 1 -> 2", "gone")
			f.deploy("gone")
		}, "#1 [dev prod]"},
	} {
		f, got := newFleet(t, "dev", "prod", "gone"), "none"
		c.tell(f)
		if last, took := f.history.LastChange(func(name string) bool { return name != "gone" }); last != nil {
			got = fmt.Sprint("#", last.ID, " ", took)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
