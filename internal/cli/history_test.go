package cli

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func exampleHistory() operate.HistoryReport {
	at := func(minute int) time.Time { return time.Date(2026, 1, 5, 10, minute, 0, 0, time.UTC) }
	web := operate.TargetName{Kind: "ApplicationSet", Namespace: "argocd", Name: "web"}
	bad := history.Account{
		ID: 8, Class: "charts", Changes: []string{"chart 1.1.0 -> 1.2.0"}, Outcome: history.RolledBack, StartedAt: at(40),
		Waves: []history.Wave{{Name: "dev", StartedAt: at(40), EndedAt: at(45)}},
		Log: history.Log{Entries: []history.Entry{
			{Kind: history.Failure, Stamp: record.Stamp{At: at(43), Reason: "Deployment shop/web is Degraded after chart 1.1.0 -> 1.2.0"}, Applications: []string{"web-dev"}},
			{Kind: history.Rollback, Stamp: record.Stamp{By: "bob", At: at(45), Reason: "INC-77"}, Applications: []string{"web-dev"}},
		}},
	}
	good := history.Account{
		ID: 7, Class: "charts", Changes: []string{"chart 1.0.0 -> 1.1.0"}, Outcome: history.Finished, StartedAt: at(0), EndedAt: at(22),
		Waves: []history.Wave{{Name: "dev", StartedAt: at(0), EndedAt: at(1)}, {Name: "prod", StartedAt: at(20), EndedAt: at(22)}},
		Log: history.Log{Entries: []history.Entry{{
			Kind: history.Approval, Stamp: record.Stamp{By: "ann", At: at(20), Reason: "CHG-1234"},
			Applications: []string{"web-eu", "web-us"}, Summary: "chart 1.0.0 -> 1.1.0", Wave: "prod",
		}}},
	}
	pause := history.Entry{Kind: history.Pause, Stamp: record.Stamp{By: "ann", At: at(25), Reason: "hotfix"}, Until: at(35)}
	return operate.HistoryReport{
		Version: 1, Older: 6, Commands: []operate.CommandReport{{Target: web, Entry: pause}},
		Rollouts: []operate.RolloutReport{{Target: web, Account: bad, Applications: 3}, {Target: web, Account: good, Applications: 3}},
	}
}

func TestHistoryAsTextAndAsJSON(t *testing.T) {
	var text, asJSON strings.Builder
	report := exampleHistory()
	if err := printLines(&text, historyLines(report, "argocd")); err != nil {
		t.Fatal(err)
	}
	report.Rollouts = report.Rollouts[1:]
	if err := printJSON(&asJSON, report); err != nil {
		t.Fatal(err)
	}
	for file, got := range map[string]string{"testdata/history.golden": text.String(), "testdata/history.json": asJSON.String()} {
		if want, err := os.ReadFile(file); err != nil || got != string(want) {
			t.Errorf("got:\n%s\nwant:\n%s%v", got, want, err)
		}
	}
}
