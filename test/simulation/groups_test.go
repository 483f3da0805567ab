package simulation_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func (w *world) expectCharts(want ...int) {
	w.t.Helper()
	var got []int
	for _, a := range w.apps {
		got = append(got, a.live.chart)
	}
	if !slices.Equal(got, want) {
		for _, a := range w.apps {
			w.t.Logf("%s: %+v", a.Name.Name, w.status(a.Name.Name))
		}
		w.t.Errorf("the charts %v are live, want %v", got, want)
	}
}

// failToSync gives each of the Applications a sync of the next chart that fails, and lets the others' succeed.
func (w *world) failToSync(names ...string) {
	w.head.chart++
	for _, name := range names {
		w.app(name).refusesChart = w.head.chart
	}
	w.pollAll()
	w.settle()
}

func TestFailureHaltsOnlyItsGroup(t *testing.T) {
	w := deployedWorld(t, chartsWith("groupBy: [addon]", "", "", ""), "dns-dev", "dns-prod", "mesh-dev", "mesh-prod")
	w.failToSync("dns-dev")
	w.expect("dns-prod", status.RolloutHalted, "halted by dns-dev")
	w.expectCharts(1, 1, 2, 2)
	if got := w.status("mesh-prod").Group; got != "addon=mesh" {
		t.Errorf("the group is %q", got)
	}
}

func TestApplicationWithoutAGroupHoldsEveryLaterWave(t *testing.T) {
	w := deployedWorld(t, chartsWith("groupBy: [addon]", "", "", ""), "dns-dev", "dns-prod")
	delete(w.app("dns-dev").Labels, "addon")
	w.bump("dns-prod")
	w.settle()
	w.expect("dns-dev", status.NoGroup, "addon")
	w.expect("dns-prod", status.EarlierWave, "dns-dev is not in a group")
}

func TestMaxFailures(t *testing.T) {
	for name, c := range map[string]struct {
		limit   string
		failing []string
		passes  bool
	}{
		"within a count":       {"1", []string{"dev1"}, true},
		"over a count":         {"1", []string{"dev1", "dev2"}, false},
		"within a percentage":  {"67%", []string{"dev1", "dev2"}, true},
		"rounded down":         {"33%", []string{"dev1"}, false},
		"never the whole wave": {"100%", []string{"dev1", "dev2", "dev3"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, chartsWith("", fmt.Sprintf(`maxUpdate: "1", maxFailures: %q`, c.limit), "", ""), "dev1", "dev2", "dev3", "prod")
			w.failToSync(c.failing...)
			w.settle()
			if passed, report := w.app("prod").live.chart == 2, w.status("dev1"); passed != c.passes || report.LeftBehind != c.passes || report.State != status.Failed {
				t.Errorf("prod has the chart: %t; dev1 is %+v", passed, report)
			}
		})
	}
}

func TestDeadClusterIsLeftBehindAndCatchesUp(t *testing.T) {
	w := deployedWorld(t, chartsWith("", `soak: 20s, maxFailures: "1"`, "", ""), "dev1", "dev2", "prod")
	dead := w.app("dev1")
	dead.Error = "the cluster does not answer"
	w.bump("prod")
	w.settle()
	w.expectCharts(1, 2, 2)
	w.expect("dev1", status.ComparisonFailed, "left behind")
	dead.Error = ""
	w.settle()
	w.expectCharts(2, 2, 2)
	if w.status("dev1").LeftBehind {
		t.Error("dev1 is still left behind")
	}
}

func TestSkipLastsUntilTheApplicationHasCaughtUp(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev", "prod")
	w.failToSync("dev")
	w.tell("dev", record.Skip)
	w.restart()
	w.settle()
	w.expectCharts(1, 2)
	w.expect("dev", status.SyncFailed, "left behind, as it was skipped")
	w.bump("dev")
	w.settle()
	w.expectCharts(3, 3)
	w.failToSync("dev")
	w.expectCharts(3, 3)
}

func TestOneThatIsLeftBehindKeepsNoRolloutOpen(t *testing.T) {
	w := deployedWorld(t, chartsWith("onFailure: rollback", `maxFailures: "1"`, "", ""), "dev1", "dev2", "prod")
	w.failToSync("dev1")
	w.wait(24 * time.Hour)
	w.app("prod").health = rule.Degraded
	w.settle()
	w.wait(time.Hour)
	w.expectCharts(1, 2, 2)
}

func TestSkipEndsAWaitForAnInconclusiveCheck(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", "approval: true"), "dev1", "dev2", "prod")
	w.bump("dev1")
	w.settle()
	w.setPolicy(chartsWith("", checked, "", "", fmt.Sprintf(errorsCheck, 0)))
	w.reads = readsAs(check.Inconclusive, "dev1", 2)
	w.settle()
	w.tell("dev1", record.Skip)
	w.settle()
	w.expectCharts(2, 2, 2)
}

func TestChangeThatFailsWhereverItLandsHalts(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked+`, maxFailures: "1"`, "", "", fmt.Sprintf(errorsCheck, 0)), "dev1", "dev2", "prod")
	w.reads = func(a *application) check.Outcome {
		if a.live.setting == 2 {
			return check.Bad
		}
		return check.Good
	}
	w.holdValues()
	w.release(inCharts, "dev1", "prod")
	w.settle()
	w.expectSettings(2, 1, 1)
}
