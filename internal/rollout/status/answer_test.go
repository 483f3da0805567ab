package status_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// read answers for an Application that Argo CD has compared, by way of its annotation.
func read(name string, s status.Status, health rule.Health) status.Answer {
	s.Version, s.State = status.Version, s.Reason.State()
	application := &observed.Application{SpecCompared: true, Health: health}
	application.Name, application.StatusText = observed.ParseName(name, "argocd"), s.Encode()
	return status.Read(application, "")
}

func TestStandingsAndMarks(t *testing.T) {
	held, automatic := []status.PendingChange{{Held: true}}, []status.PendingChange{{}}
	create := []status.PendingChange{{Kinds: []rule.Change{rule.ChangeCreate}}}
	for name, c := range map[string]struct {
		status status.Status
		health rule.Health
		want   string
	}{
		"up to date":                    {status.Status{Reason: status.UpToDate}, rule.Healthy, "RolledOut []"},
		"paused with nothing to do":     {status.Status{Reason: status.Paused}, rule.Healthy, "RolledOut []"},
		"paused before a rollback":      {status.Status{Reason: status.Paused, Unfinished: true}, rule.Healthy, "NeedsPerson []"},
		"a rollback behind a window":    {status.Status{Reason: status.SyncWindowClosed}, rule.Healthy, "UnderWay []"},
		"Degraded at rest":              {status.Status{Reason: status.UpToDate}, rule.Degraded, "NotHealthy [Unhealthy]"},
		"Suspended at rest":             {status.Status{Reason: status.UpToDate}, rule.Suspended, "NeedsPerson [Unhealthy]"},
		"crashing while held":           {status.Status{Reason: status.ManualChange, Pending: held}, rule.Progressing, "NeedsPerson [Unhealthy]"},
		"crashing while it waits":       {status.Status{Reason: status.EarlierWave, Pending: automatic}, rule.Progressing, "UnderWay [Unhealthy]"},
		"coming up":                     {status.Status{Reason: status.AwaitingHealth}, rule.Progressing, "UnderWay []"},
		"Degraded during a sync":        {status.Status{Reason: status.Syncing, Pending: automatic}, rule.Degraded, "UnderWay [Unhealthy]"},
		"never deployed":                {status.Status{Reason: status.AwaitingApproval, Pending: create}, rule.Missing, "NeedsPerson []"},
		"a held change beside a soak":   {status.Status{Reason: status.Soaking, Pending: held}, rule.Healthy, "UnderWay [Held]"},
		"drifted in a freeze":           {status.Status{Reason: status.Frozen, Drift: []status.DriftedObject{{}}}, rule.Healthy, "Frozen [Drifted]"},
		"a retry":                       {status.Status{Reason: status.Syncing, Failure: "the hook"}, rule.Healthy, "UnderWay [Failed]"},
		"rolled back by a person":       {status.Status{Reason: status.RolledBack, Pending: held}, rule.Healthy, "RolledBack []"},
		"rolled back after its failure": {status.Status{Reason: status.RolledBack, Pending: held, Failure: "a check"}, rule.Healthy, "Failed [Failed]"},
		"not comparable":                {status.Status{Reason: status.ComparisonFailed}, rule.Healthy, "UnderWay [Stalled]"},
	} {
		a := read("web", c.status, c.health)
		if got := fmt.Sprint(a.Standing, " ", a.OtherMarks()); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
		if a.Has(status.MarkUnhealthy) && !a.NeedsAttention() {
			t.Errorf("%s needs no attention", name)
		}
	}
}

func TestTheMessageIsMadeOfItsParts(t *testing.T) {
	parts := status.Explanation{
		Detail: "it was rolled back", HealthCause: "Deployment web is Degraded", Notes: []string{"it is paused"},
		Next: status.Run("argosync resume %s", "web").After("push a fix, or"),
	}
	for health, want := range map[rule.Health]string{
		rule.Degraded: "it was rolled back; Deployment web is Degraded; it is paused; push a fix, or run: argosync resume web",
		rule.Healthy:  "it was rolled back; it is paused; push a fix, or run: argosync resume web",
	} {
		if a := read("web", status.Status{Reason: status.RolledBack, Explanation: parts.Rendered()}, health); a.Message != want || a.Next.Command != "argosync resume web" {
			t.Errorf("while it is %s: %+v", health, a.Explanation)
		}
	}
}

func TestAMessageOfOnePartIsStoredOnce(t *testing.T) {
	s := status.Status{Reason: status.Soaking, Explanation: status.Explanation{Detail: "wave dev soaks"}.Rendered()}
	if a := read("web", s, rule.Healthy); strings.Count(s.Encode(), s.Detail) != 1 || a.Detail != s.Detail {
		t.Errorf("%s is read as %+v", s.Encode(), a.Explanation)
	}
}
