package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func answerOf(name string, health rule.Health, s status.Status) status.Answer {
	s.Version, s.State, s.Explanation = status.Version, s.Reason.State(), s.Rendered()
	application := &observed.Application{SpecCompared: true, Health: health}
	application.Name.Name = name
	return s.Answer(application)
}

func TestOverviewLeadsWithWhatNeedsAttention(t *testing.T) {
	chart := []status.PendingChange{{Summary: "chart 1.0.0 -> 1.1.0"}}
	row := func(name, wave string, reason status.Reason, parts status.Explanation, pending []status.PendingChange) status.Answer {
		return answerOf(name, rule.Healthy, status.Status{Wave: wave, Reason: reason, Explanation: parts, Pending: pending})
	}
	set := func(name string, counts operate.Counts, rows ...status.Answer) operate.TargetReport {
		counts.Applications = len(rows)
		return operate.TargetReport{Kind: "ApplicationSet", Namespace: "argocd", Name: name, AgentRunning: true, Counts: counts, Applications: rows}
	}
	none, approve := status.Explanation{}, status.Explanation{Next: status.Run("argosync approve argocd/dns --wave prod")}
	failure := status.Explanation{Detail: "Deployment shop/web is Degraded after chart 1.0.0 -> 1.1.0: ..."}
	report := operate.StatusReport{AgentRunning: true, Counts: operate.Counts{Applications: 9, RolledOut: 4, Failed: 1, Held: 2}, Targets: []operate.TargetReport{
		set("certs", operate.Counts{RolledOut: 1}, row("certs-dev", "dev", status.UpToDate, none, nil)),
		set("dns", operate.Counts{RolledOut: 1, Held: 2, Automatic: 2}, row("dns-dev", "dev", status.UpToDate, none, nil),
			row("dns-eu", "prod", status.AwaitingApproval, approve, chart), row("dns-us", "prod", status.AwaitingApproval, approve, chart)),
		set("ingress", operate.Counts{RolledOut: 1, Automatic: 1}, row("ingress-dev", "dev", status.UpToDate, none, nil), row("ingress-prod", "prod", status.Soaking, none, chart)),
		set("logs", operate.Counts{RolledOut: 1}, row("logs-dev", "dev", status.UpToDate, none, nil)),
		set("web", operate.Counts{Failed: 1, Automatic: 1}, row("web-dev", "dev", status.Unhealthy, failure, nil),
			row("web-prod", "prod", status.RolloutHalted, status.Explanation{Detail: "halted by web-dev: ..."}, chart)),
	}}

	got := statusView{cluster: kube.Options{ArgoCDNamespace: "argocd"}}.overview(report)
	if want, err := os.ReadFile("testdata/overview.golden"); err != nil || got != string(want) {
		t.Errorf("got:\n%s\nwant:\n%s%v", got, want, err)
	}
}

func TestOverviewOfALargeFleetStaysShortAndSaysWhatItLeavesOut(t *testing.T) {
	target := operate.TargetReport{Kind: "ApplicationSet", Name: "web"}
	for i := range 500 {
		paused := status.Status{Reason: status.Paused, Explanation: status.Explanation{Detail: fmt.Sprint("pause \x1b[2J", i)}}
		target.Applications = append(target.Applications, answerOf(fmt.Sprint("web-", i), rule.Healthy, paused))
	}
	target.Applications[499].State, target.Applications[499].Stalled = status.Failed, true

	got := statusView{cluster: kube.Options{Namespace: "argosync"}}.overview(operate.StatusReport{Targets: []operate.TargetReport{target}})
	for _, part := range []string{"No agent runs in namespace argosync for web", "REASON\nweb-499 ", "To see it all, run: argosync status web"} {
		if !strings.Contains(got, part) || strings.Count(got, "\n") > 20 || strings.Contains(got, "\x1b") {
			t.Fatalf("want %q in a few clean lines:\n%s", part, got)
		}
	}
}

func TestOverviewNamesASetThatCannotBeGenerated(t *testing.T) {
	broken := operate.TargetReport{Kind: "ApplicationSet", Name: "web", AgentRunning: true, Error: "no such key"}
	got := statusView{}.overview(operate.StatusReport{AgentRunning: true, Targets: []operate.TargetReport{broken, broken}})
	if !strings.HasPrefix(got, "Needs attention") || !strings.Contains(got, "may be out of date: no such key") {
		t.Errorf("got:\n%s", got)
	}
}

func TestOverviewMergesNoRowThatHasMoreToSay(t *testing.T) {
	waiting := status.Status{Reason: status.AwaitingApproval}
	drifted := waiting
	drifted.Drift = []status.DriftedObject{{Action: status.DriftReported}}
	target := operate.TargetReport{Applications: []status.Answer{
		answerOf("a", rule.Healthy, waiting), answerOf("b", rule.Healthy, waiting), answerOf("c", rule.Healthy, drifted), answerOf("d", rule.Degraded, waiting),
	}}
	got := strings.Join(strings.Fields(statusView{}.overview(operate.StatusReport{Targets: []operate.TargetReport{target}})), " ")
	for _, part := range []string{"a and 1 more Held -", "c Held, drifted -", "d Held, Degraded -"} {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from: %s", part, got)
		}
	}
}

func TestARowIsShortAndTheApplicationsOwnStatusIsWhole(t *testing.T) {
	parts := status.Explanation{
		Detail: "Job shop/migrate: " + strings.Repeat("and so on, ", 40) + "the cause", Notes: []string{"a note"}, Next: status.Run("argosync resume web"),
	}
	a := answerOf("web", rule.Healthy, status.Status{Reason: status.SyncFailed, Explanation: parts})
	report := operate.StatusReport{Targets: []operate.TargetReport{{Applications: []status.Answer{a}}}}
	if short := rowOf(a).reason; len(short) > 250 || !strings.HasPrefix(short, "SyncFailed: Job shop/migrate") || !strings.HasSuffix(short, "the cause; run: argosync resume web") {
		t.Errorf("the row has %s", short)
	}
	if got := (statusView{}).tables(report); !strings.Contains(got, "run: argosync status APP") {
		t.Errorf("the table does not say where the rest is:\n%s", got)
	}
	for _, part := range []string{parts.Detail, "a note", "run: argosync resume web"} {
		if got := (statusView{}).details(report); !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}
