package history_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// expectNotices takes each as its event and the Application that carries it.
func (f *fleet) expectNotices(want string) {
	f.t.Helper()
	var got []string
	for _, n := range f.history.Notices {
		got = append(got, fmt.Sprint(n.Event, " ", n.Application))
	}
	if strings.Join(got, ", ") != want {
		f.t.Fatalf("the notices are %+v, want %s", f.history.Notices, want)
	}
}

func TestARolloutHasOneNoticeForEachEvent(t *testing.T) {
	f := newFleet(t, "dev", "prod1", "prod2")
	f.want(toTwo, "dev", "prod1", "prod2")
	f.fail("dev", "the hook has failed")
	f.expectNotices("failed dev")
	f.fail("dev", "the hook has failed again")
	f.deploy("dev")
	for _, name := range []string{"prod1", "prod2"} {
		f.app(name).Reason, f.app(name).Pending[0].NeedsApproval = status.AwaitingApproval, true
		f.pass()
	}
	f.deploy("prod1")
	f.expectNotices("failed dev, awaiting-approval prod1")
	f.deploy("prod2")
	f.expectNotices("failed dev, awaiting-approval prod1, rolled-out prod1")
}

func TestTheCommandOfANoticeApprovesNothingNewer(t *testing.T) {
	byID := record.ChangeID([]record.PendingApproval{{ID: "prod1"}, {ID: "prod2"}})
	// The third is the group.
	for c, want := range map[[3]string]string{
		{toTwo, toTwo, "addon=dns"}:              byID,
		{toTwo, toTwo}:                           `"chart 1 -> 2"`,
		{toTwo, "chart 0 -> 2"}:                  byID,
		{"image 1 -> 2", "image 1 -> 2"}:         byID,
		{"values (message)", "values (message)"}: byID,
	} {
		f := newFleet(t, "prod1", "prod2")
		for i, summary := range c[:2] {
			m := &f.facts.Members[i]
			m.Group, m.Pending = c[2], f.change(summary)
			m.Reason, m.Pending[0].NeedsApproval = status.AwaitingApproval, true
			m.Approvals = []record.PendingApproval{{ID: m.Name, Class: f.class, Wave: m.Wave, Keys: keyOf(summary), Summary: summary}}
		}
		if f.pass(); !strings.HasSuffix(f.history.Notices[0].Command, "--wave prod --change "+want) {
			t.Errorf("for %q the command is %s, want --change %s", c, f.history.Notices[0].Command, want)
		}
	}
}

func TestAFailureAfterARetryIsNews(t *testing.T) {
	f := newFleet(t, "dev", "dev2")
	f.want(toTwo, "dev", "dev2")
	f.fail("dev", "the hook has failed")
	f.fail("dev2", "the hook has failed")
	f.app("dev").Failure = ""
	f.tell(record.Resume, "", "dev")
	f.pass()
	f.expectNotices("failed dev")
	f.fail("dev", "the hook has failed")
	f.expectNotices("failed dev, failed dev")
}

func TestRolledOutWaitsForAnApplicationThatHasNotFoundTheChange(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	at := func(version string) []change.Source {
		return []change.Source{{Chart: "web", TargetRevision: "*", Revision: version}}
	}
	f.app("dev").Desired, f.app("prod").Desired = at("2"), at("1")
	f.want(toTwo, "dev")
	f.deploy("dev")
	f.expectNotices("")
	f.app("prod").Desired = at("2")
	f.want(toTwo, "prod")
	f.deploy("prod")
	f.expectNotices("rolled-out prod")
}

func TestRolledBackWaitsForTheRollback(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	f.want(toTwo, "dev", "prod")
	f.fail("dev", "the hook has failed")
	dev := f.app("dev")
	dev.Undoing, dev.Known = keyOf(toTwo), false
	f.pass()
	f.expectNotices("failed dev")

	dev.Undoing, dev.Known, dev.Sync, dev.Failure = nil, true, history.Sync{ID: "back", Phase: history.Reverting}, "the hook fails again"
	dev.Pending[0].Rejected = true
	f.pass()
	f.expectNotices("failed dev, failed dev")
	dev.Failure = ""
	f.pass()
	f.expectNotices("failed dev, failed dev")
	dev.Sync.Phase = history.Reverted
	f.pass()
	f.expectNotices("failed dev, failed dev, rolled-back dev")
}

func TestAHeldChangeIsNewsOnce(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	hold := func(name string, summaries ...string) {
		f.app(name).Held = held(summaries...)
		f.pass()
	}
	hold("dev", "values aaaaaaa -> bbbbbbb")
	hold("prod", "values 9999999 -> bbbbbbb")
	hold("prod", "values 9999999 -> ccccccc") // It may be unrelated.
	hold("dev", "values aaaaaaa -> ccccccc")
	f.app("dev").Known, f.app("prod").Known = false, false
	hold("dev")
	hold("prod")
	f.app("dev").Known, f.app("prod").Known = true, true
	f.app("prod").Held = held("values 9999999 -> ccccccc")
	hold("dev", "values aaaaaaa -> ccccccc")
	f.expectNotices("held dev")

	hold("dev")
	hold("prod", "values 9999999 -> ddddddd")
	f.expectNotices("held dev")
	hold("dev", "values ccccccc -> ddddddd")
	f.expectNotices("held dev, held dev")
}

func TestDriftIsNewsAgainAfterAQuietSpell(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	drift := func(name string, kinds ...string) {
		f.app(name).Drift = nil
		for _, kind := range kinds {
			f.app(name).Drift = append(f.app(name).Drift, status.DriftedObject{Object: manifest.Object{Kind: kind, Name: name + "-web"}})
		}
		f.pass()
	}
	drift("dev", "ConfigMap")
	drift("prod", "ConfigMap")
	drift("prod")
	drift("dev")
	drift("dev", "ConfigMap")
	f.expectNotices("drifted dev")
	drift("dev")
	drift("prod", "Service")
	f.now = f.now.Add(10 * time.Minute)
	drift("dev", "ConfigMap")
	f.expectNotices("drifted dev, drifted prod, drifted dev")
}

func TestRolledOutNamesWhatArgoCDCannotCompare(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	f.app("prod").Known, f.app("prod").Reason = false, status.ComparisonFailed
	f.want(toTwo, "dev")
	f.deploy("dev")
	if n := f.history.Notices[0]; !strings.HasSuffix(n.Title, "in part") || !strings.Contains(n.Detail, "cannot compare prod") {
		t.Errorf("got %+v", n)
	}
}

func TestEveryGroupGetsItsNotice(t *testing.T) {
	f := newFleet(t)
	for i := range 200 {
		f.facts.Members = append(f.facts.Members, history.Member{State: history.State{Name: fmt.Sprint(i), Group: fmt.Sprint(i), Known: true}, Held: held("values (a)")})
	}
	if f.pass(); len(f.history.Notices) != 200 {
		t.Errorf("there are %d notices", len(f.history.Notices))
	}
}

func TestANoticeIsCarriedByAnApplicationWithASubscriber(t *testing.T) {
	for subscribed, want := range map[string]string{"": "dev", "prod2": "prod2", "prod1 dev": "dev"} {
		f := newFleet(t, "dev", "prod1", "prod2")
		f.app("prod1").Subscriptions = []observed.Subscription{{Trigger: status.EventHeld.Trigger()}}
		for name := range strings.FieldsSeq(subscribed) {
			f.app(name).Subscriptions = []observed.Subscription{{Trigger: status.EventFailed.Trigger()}}
		}
		f.want(toTwo, "dev", "prod1", "prod2")
		f.fail("dev", "the hook has failed")
		f.expectNotices("failed " + want)
		if n := f.history.Notices[0]; cmp.Or(n.About, n.Application) != "dev" {
			t.Errorf("the notice is %+v, and should be about dev", n)
		}
	}
}
