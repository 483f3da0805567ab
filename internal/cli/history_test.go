package cli

import (
	"fmt"
	"os"
	"regexp"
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

func TestTheColumnsOfAHistoryAreAligned(t *testing.T) {
	report := exampleHistory()
	request := history.Entry{Kind: history.RollbackRequest, Stamp: record.Stamp{By: "bob", At: report.Rollouts[0].StartedAt}}
	report.Rollouts[0].Entries = append(report.Rollouts[0].Entries, request)
	beforeDetail, moments := regexp.MustCompile(`^  .{19} UTC  \w+ +`), 0
	for _, line := range historyLines(report, "argocd") {
		if start := beforeDetail.FindString(line); start != "" {
			if moments++; len(start) != len("  2026-01-05 10:40:00 UTC  RollbackRequested ") {
				t.Errorf("the detail is out of line in %q", line)
			}
		}
	}
	if moments != 14 {
		t.Errorf("there are %d lines with a time, want 14", moments)
	}
}

func TestHistoryAsCSV(t *testing.T) {
	report := exampleHistory()
	bad, good := &report.Rollouts[0], &report.Rollouts[1]
	bad.Key.Revision, good.Key.Revision, bad.Entries[1].Reason = "1.2.0", "1.1.0", `=HYPERLINK("https://example.com","INC-77")`
	bad.Parts = []history.Part{
		{Application: "web-dev", Cluster: "dev", Wave: "dev", Result: history.WasRolledBack, DeployedAt: bad.StartedAt.Add(time.Minute), Commit: "5d6e7f8"},
		{Application: "web-eu", Cluster: "https://eu.example.com", Result: "Waiting"},
	}
	for i, stamp := range []record.Stamp{
		{By: "ann", Reason: "CHG-1234"},
		{By: "@ann", Reason: "+1"},
		{By: "ann", Reason: "-1, but \"fine\""},
		{By: "ann", Reason: "two\r\nlines\x1b[2J"},
		{By: "ann", Reason: "\t=1+1"},
		{By: "ann", Reason: "a = b"},
	} {
		good.Parts = append(good.Parts, history.Part{
			Application: fmt.Sprint("web-", i), Cluster: "eu", Wave: "prod", Result: "Deployed", DeployedAt: good.EndedAt.In(time.FixedZone("", 3600)),
			AllowedBy: []history.Entry{{Kind: history.Approval, Stamp: stamp}},
		})
	}
	good.Parts[0].AllowedBy = append(good.Parts[0].AllowedBy, history.Entry{Kind: history.Release, Stamp: record.Stamp{By: "bob", Reason: "CHG-9"}})

	var got strings.Builder
	if err := printHistoryCSV(&got, report); err != nil {
		t.Fatal(err)
	}
	if want, err := os.ReadFile("testdata/history.csv"); err != nil || got.String() != string(want) {
		t.Errorf("got:\n%s\nwant:\n%s%v", &got, want, err)
	}
}

func TestSince(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"": "", "24h": "2027-01-01T12:00:00Z", "1h30m": "2027-01-02T10:30:00Z", "2027-01-02": "2027-01-02T00:00:00Z",
		"2027-01-02T09:00:00+02:00": "2027-01-02T07:00:00Z",
	} {
		if since, err := parseSince(text); err != nil || timeCell(since(now)) != want {
			t.Errorf("%q is not %q: %v", text, want, err)
		}
	}
	for _, text := range []string{"-24h", "0", "24", "7d", "yesterday", "2027-02-30", "2027-01-02T09:00:00"} {
		if _, err := parseSince(text); !strings.Contains(fmt.Sprint(err), "such as 24h") {
			t.Errorf("%q gives %v", text, err)
		}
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
