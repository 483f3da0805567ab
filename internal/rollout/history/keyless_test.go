package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// forgetKeys leaves the history as a release without keys would have stored it.
func (f *fleet) forgetKeys() {
	for _, r := range f.history.Rollouts {
		r.Key = change.Key{}
	}
	f.restart()
}

func TestARolloutWithoutAKeyStaysOneRollout(t *testing.T) {
	long := "1.4.0-main." + strings.Repeat("a", 40)
	for _, c := range []struct{ stored, dev, prod string }{
		{"", toTwo, "chart 0 -> 2"},
		{"chart 1 -> 1.4.0-m", "chart 1 -> " + long, "chart 1 -> " + long},
		{"", "values 1111111 -> abcdef0 in dev.yaml", "image and values 2222222 -> abcdef0 in prod.yaml"},
		{"", "image 1111111 -> abcdef0", "image 2222222 -> abcdef0"},
		{"", "values (message)", "values (message)"},
	} {
		f := newFleet(t, "dev", "prod")
		f.app("prod").Pending = f.change(c.prod)
		f.want(c.dev, "dev")
		f.deploy("dev")
		if c.stored != "" {
			f.history.Rollouts[0].Changes = []string{c.stored}
		}
		f.forgetKeys()
		f.deploy("prod")
		if got := f.String(); len(f.history.Rollouts) != 1 || !strings.HasSuffix(got, "Finished 0-4, dev 1-2, prod 3-4") {
			t.Errorf("%s gives:\n%s", c.dev, got)
		}
	}
}

func TestARolloutWithoutAKeyKeepsApplicationsWhoseSummariesItLacks(t *testing.T) {
	names := []string{"prod1", "prod2", "prod3", "prod4", "prod5", "prod6"}
	f := newFleet(t, names...)
	for i, name := range names {
		f.app(name).Pending = f.change(fmt.Sprintf("image %d -> 9", i))
	}
	f.pass()
	f.forgetKeys()
	if f.deploy(names...); len(f.history.Rollouts) != 1 {
		t.Errorf("got:\n%s", f)
	}
}

func TestANewerChangeSupersedesARolloutWithoutAKey(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	f.want(toTwo, "dev", "prod")
	f.forgetKeys()
	f.want("chart 1 -> 3", "dev", "prod")
	if want := "#1 [\"chart 1 -> 2\"] Superseded 0-1 by #2\n#2 [\"chart 1 -> 3\"] UnderWay 1-"; f.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", f, want)
	}
	if old := f.history.Rollouts[0]; !old.Brings("", "2") || old.Brings("", "3") || old.Brings("web", "2") {
		t.Error("the earlier rollout is not known by its version alone")
	}
}

func TestAHeldChangeThatWasToldWithoutAKeyIsNoNews(t *testing.T) {
	f := newFleet(t, "dev", "prod")
	f.history.HeldTold = map[string]string{
		" from values 755c5f2 -> ": "dev", " to commit 441e339": "dev", " from values (a)": "dev", " to values (a)": "dev",
	}
	for _, name := range []string{"dev", "prod"} {
		f.app(name).Held = held("values 755c5f2 -> 441e339", "values (a)")
	}
	f.app("dev").Known = false
	f.pass()
	f.app("dev").Known = true
	f.pass()
	f.expectNotices("")
	f.app("prod").Held = held("values (b)")
	f.pass()
	f.expectNotices("held prod")
}
