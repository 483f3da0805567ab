package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestReleaseShipsExactlyWhatItShowsInWaves(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.useValuesRepo()
	s.Rules = []string{class("first", "create", "hold", ""), class("charts", "chart_version", "split", "approval: true")}
	s.deploy()
	hold := func(message string) string {
		commit := s.commit("values.yaml", "message: "+message)
		s.notify("dev")
		s.notify("prod")
		s.awaitAll(status.ManualChange, commit[:7])
		return commit
	}

	second := hold("second")
	viewer, operator := s.as("viewer"), s.as("operator")
	for _, c := range []struct {
		got  result
		code int
		want string
	}{
		{viewer("release", s.Name, "--dry-run"), 0, "Would release in " + s.Name + ", through the waves of class charts"},
		{viewer("release", s.Name), 1, "need the role argosync-operator"},
		{operator("release"), 2, "or pass --selector"},
		{operator("release", s.Name, "--through-freeze"), 2, "say why with --reason"},
		{operator("release", s.Name, "--class", "chart"), 1, `Did you mean "charts"?`},
		{operator("release", s.Name, "--revision", "0123456"), 1, "is not at revision 0123456"},
		{operator("release", s.Name, "-l", "env=staging"), 1, "has anything to release"},
		{operator("release", s.Name, "--revision", second[:7], "--reason", "CHG-1"), 0, "-prod (prod): values"},
	} {
		if c.got.code != c.code || !strings.Contains(c.got.stdout+c.got.stderr, c.want) {
			t.Errorf("want exit code %d and %q, got %+v", c.code, c.want, c.got)
		}
	}
	s.await("prod", status.AwaitingApproval)
	must(t, errors.Join(s.runs("dev", "1.0.0", "second"), s.runs("prod", "1.0.0", "first")))

	s.commit("README.md", "for someone else")
	s.notify("prod")
	sandboxtest.Eventually(t, func() error {
		return errors.Join(containsAll(s.recordText("prod"), `"sameAs"`), s.is("prod", status.AwaitingApproval))
	})
	s.argosync(t, "approve", s.Name, "--wave", "prod")
	s.awaitRuns("1.0.0", "second", "prod")
	s.expectWaves(second)

	hold("third")
	s.argosync(t, "release", s.Name, "-l", "env in (dev, prod)")
	s.await("prod", status.AwaitingApproval)
	hold("fourth")
	s.await("prod", status.ManualChange, "does not cover what is pending now")
	s.stays(func() error { return errors.Join(s.runs("dev", "1.0.0", "third"), s.runs("prod", "1.0.0", "second")) })
	must(t, containsAll(s.argosync(t, "history", s.Name), "CHG-1", s.Name+"-operator"))
}

func TestFreezeLetsOnlyAnUrgentFixThrough(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{class("charts", "create, chart_version", "hold", "")}
	s.deploy()
	freeze := func(until time.Time) string {
		return ruleOf("Freeze", "holidays", fmt.Sprintf(`from: "2020-01-01T00:00:00Z", until: %q, waves: [prod], reason: Year end`, until.UTC().Format(time.RFC3339)))
	}
	s.Rules = append(s.Rules, freeze(time.Now().Add(time.Hour)))

	s.upgrade("1.1.0")
	s.await("prod", status.Frozen, "Year end", "--through-freeze")
	awaitMetric(t, s.agent, "argosync_applications", `reason="Frozen"`, s.Name)
	if r := s.try(t, "release", s.Name); r.code != 1 {
		t.Errorf("a plain release gives %+v", r)
	}
	s.stays(func() error { return s.runs("prod", "1.0.0", "first") })
	s.argosync(t, "release", s.Name, "--through-freeze", "--reason", "checkout outage")
	s.awaitRuns("1.1.0", "first", "prod")
	sandboxtest.Eventually(t, func() error {
		return containsAll(s.argosync(t, "history", s.Name), "through any freeze", "checkout outage")
	})

	s.upgrade("1.2.0")
	s.await("prod", status.Frozen)
	end := time.Now().Add(10 * time.Second).Truncate(time.Second)
	s.Rules[1] = freeze(end)
	s.apply()
	s.awaitRuns("1.2.0", "first", "prod")
	if started := s.timeline.matching(`"1.2.0"`)[1].requestedAt; started.Before(end) {
		t.Errorf("prod was synced at %s, and the freeze lasted until %s", started, end)
	}
}
