package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestOverviewLeadsWithWhatNeedsAttention(t *testing.T) {
	chart := []status.PendingChange{{Summary: "chart 1.0.0 -> 1.1.0"}}
	row := func(name, wave string, reason status.Reason, message string, pending []status.PendingChange) operate.ApplicationReport {
		return operate.ApplicationReport{
			Name: name, Reported: true, Wave: wave, State: reason.State(), Reason: reason, Message: message, Pending: pending,
			Health: rule.Healthy, Stalled: status.Status{State: reason.State(), Reason: reason}.IsStalled(),
		}
	}
	set := func(name string, counts operate.Counts, rows ...operate.ApplicationReport) operate.TargetReport {
		counts.Applications = len(rows)
		return operate.TargetReport{Kind: "ApplicationSet", Namespace: "argocd", Name: name, AgentRunning: true, Counts: counts, Applications: rows}
	}
	const approve, failure = "run: argosync approve argocd/dns --wave prod", "Deployment shop/web is Degraded after chart 1.0.0 -> 1.1.0: ..."
	report := operate.StatusReport{AgentRunning: true, Counts: operate.Counts{Applications: 9, RolledOut: 4, Failed: 1, Held: 2}, Targets: []operate.TargetReport{
		set("certs", operate.Counts{RolledOut: 1}, row("certs-dev", "dev", status.UpToDate, "", nil)),
		set("dns", operate.Counts{RolledOut: 1, Held: 2, Automatic: 2}, row("dns-dev", "dev", status.UpToDate, "", nil),
			row("dns-eu", "prod", status.AwaitingApproval, approve, chart), row("dns-us", "prod", status.AwaitingApproval, approve, chart)),
		set("ingress", operate.Counts{RolledOut: 1, Automatic: 1}, row("ingress-dev", "dev", status.UpToDate, "", nil), row("ingress-prod", "prod", status.Soaking, "", chart)),
		set("logs", operate.Counts{RolledOut: 1}, row("logs-dev", "dev", status.UpToDate, "", nil)),
		set("web", operate.Counts{Failed: 1, Automatic: 1}, row("web-dev", "dev", status.Unhealthy, failure, nil),
			row("web-prod", "prod", status.RolloutHalted, "halted by web-dev: ...", chart)),
	}}

	got := statusView{cluster: kube.Options{ArgoCDNamespace: "argocd"}}.overview(report)
	if want, err := os.ReadFile("testdata/overview.golden"); err != nil || got != string(want) {
		t.Errorf("got:\n%s\nwant:\n%s%v", got, want, err)
	}
}

func TestOverviewOfALargeFleetStaysShortAndSaysWhatItLeavesOut(t *testing.T) {
	target := operate.TargetReport{Kind: "ApplicationSet", Name: "web"}
	for i := range 500 {
		target.Applications = append(target.Applications, operate.ApplicationReport{
			Name: fmt.Sprint("web-", i), Reported: true, State: status.Held, Reason: status.Paused, Message: fmt.Sprint("pause \x1b[2J", i),
		})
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
