package agent

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/programs"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func guide(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../templates/guides/" + name + ".md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryReasonIsExplainedUnderItsState(t *testing.T) {
	for state, reasons := range status.Reasons {
		_, section, _ := strings.Cut(guide(t, "reasons"), "\n## "+string(state)+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, reason := range reasons {
			if !regexp.MustCompile(`(?m)^\| .` + string(reason) + `. \| [^|]{10,} \| [^|]{5,} \|$`).MatchString(section) {
				t.Errorf("the guide has no %s under %s, with an example and what to do", reason, state)
			}
		}
	}
}

func TestEveryMetricIsExplained(t *testing.T) {
	m, target := newMetrics(), observed.Ref{}
	m.report(target, []decide.Decision{{Application: &observed.Application{}}}, 0)
	m.count(target, report.Transition{Kind: report.Started, Purpose: record.Rollout})
	m.count(target, report.Transition{Kind: report.Terminated})
	m.argoRequests.WithLabelValues("", "")
	m.fetched(nil)
	families, err := m.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	text, own := guide(t, "operating"), 0
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "argosync_") {
			if own++; !strings.Contains(text, "| `"+family.GetName()+"`") {
				t.Errorf("the guide has no %s", family.GetName())
			}
		}
	}
	if listed := strings.Count(text, "\n| `argosync_"); listed != own {
		t.Errorf("the guide lists %d metrics, and there are %d", listed, own)
	}
}

func TestEveryMetricHasAnAlertOrNeedsNone(t *testing.T) {
	rules, err := os.ReadFile("../../deploy/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	forDashboards := []string{
		"argosync_syncs_started_total", "argosync_terminated_after_seconds_total", "argosync_argocd_streams", "argosync_decide_duration_seconds",
		"argosync_git_fetches_total", // A fetch that keeps failing shows as a stalled Application.
	}
	name := regexp.MustCompile(`argosync_[a-z_]+`)
	var metrics []string
	for _, row := range regexp.MustCompile("(?m)^\\| `argosync_.*?`").FindAllString(guide(t, "operating"), -1) {
		metrics = append(metrics, name.FindString(row))
	}
	covered := slices.Compact(slices.Sorted(slices.Values(append(name.FindAllString(string(rules), -1), forDashboards...))))
	if slices.Sort(metrics); !slices.Equal(covered, metrics) {
		t.Errorf("the rules and the dashboards have %v\nthe agent has %v", covered, metrics)
	}
}

func TestAlertsFireAndEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("needs promtool, which -short leaves out")
	}
	promtool, err := programs.Promtool(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "rules", "../../deploy/alerts.yaml"}, {"test", "rules", "testdata/alerts_test.yaml"}} {
		if output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}
