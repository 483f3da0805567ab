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

const rollsBack = "onFailure: rollback"

func TestBadChartIsRolledBackLastWaveFirstAndOnce(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, checked, checked, "", fmt.Sprintf(errorsCheck, 0)), "dev", "staging", "prod")
	w.reads = readsAs(check.Bad, "staging", 2)
	w.head.message++
	w.bump("dev")
	w.settle()
	w.wait(time.Hour)
	w.expectStarted("dev:2 staging:2 staging:1 dev:1")
	w.expect("dev", status.RolledBack, `staging failed: check "errors" failed`)
	if !w.status("staging").HasFailed() || w.status("dev").HasFailed() || w.app("dev").live.message != 1 {
		t.Errorf("dev runs %+v and is %+v; staging is %+v", w.app("dev").live.content, w.status("dev"), w.status("staging"))
	}

	w.commands.Requests = map[string]record.Request{}
	for _, name := range []string{"dev", "staging"} {
		w.commands.Requests[name] = record.Request{ID: "again", Verb: record.Resume, Attempt: w.records[name].Attempt.Key}
	}
	w.settle()
	w.expectStarted("dev:2 staging:2")
	w.expect("staging", status.CheckFailed, "")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:3 staging:3 prod:3")
}

func TestNoDataRollsNothingBack(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, checked, "", "", fmt.Sprintf(errorsCheck, 0)), "dev", "prod")
	w.reads = readsAs(check.Inconclusive, "dev", 2)
	w.bump("dev")
	w.settle()
	w.wait(24 * time.Hour)
	w.expectCharts(2, 1)
	if !w.status("dev").IsStalled() {
		t.Errorf("dev is %+v", w.status("dev"))
	}
}

func TestFailureInTheLastWaveRollsBackItsGroupAlone(t *testing.T) {
	w := deployedWorld(t, chartsWith("onFailure: rollback, groupBy: [addon]", "", "", `maxUpdate: "1"`), "dns-dev", "dns-prod1", "dns-prod2", "dns-prod3", "mesh-dev", "mesh-prod")
	w.failToSync("dns-prod2")
	w.expectCharts(1, 1, 1, 1, 2, 2)
	if slices.Contains(w.started, "dns-prod3:2") || slices.Contains(w.started, "dns-prod3:1") {
		t.Errorf("dns-prod3 is synced: %v", w.started)
	}
}

func TestRollbackLeavesWhatAPersonHasSyncedSince(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "soak: 10m", "", ""), "dev", "prod")
	w.failToSync("prod")
	w.holdValues()
	w.syncByHand(w.app("dev"))
	w.settle()
	w.wait(time.Hour)
	w.expectCharts(1, 1)
	w.expectSettings(2, 1)
}

func TestPausePutsARollbackOff(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "soak: 10m", "", ""), "dev", "prod")
	w.failToSync("prod")
	w.commands.Pauses = map[string]record.Pause{"dev": {}}
	w.wait(time.Hour)
	w.expect("dev", status.Paused, "a rollback is due")
	w.commands.Pauses = nil
	w.settle()
	w.expectStarted("dev:2 prod:2 prod:1 dev:1")
}

func TestReleaseIsCheckedAndRolledBack(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "", checked, "", fmt.Sprintf(errorsCheck, 0)), "dev", "staging", "prod")
	w.reads = func(*application) check.Outcome { return check.Bad }
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.wait(time.Hour)
	w.expectStarted("dev:1 staging:1 staging:1 dev:1")
	w.expectSettings(1, 1, 1)
	w.expect("staging", status.RolledBack, "")
}

func TestEachClassWhoseCheckFailsIsRolledBack(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "", checked, "", fmt.Sprintf(errorsCheck, 0)), "staging", "prod")
	w.reads = func(*application) check.Outcome { return check.Inconclusive }
	w.head.chart++
	w.holdValues()
	w.release(inCharts)
	w.settle()
	w.started = nil
	w.reads = func(*application) check.Outcome { return check.Bad }
	w.settle()
	w.expectCharts(1, 1)
	w.expectSettings(1, 1)
}

func TestFailedSyncByHandRollsNothingBack(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "soak: 10m", "", ""), "dev", "prod1", "prod2")
	w.bump("dev")
	w.settle()
	w.wait(time.Hour)
	w.wait(24 * time.Hour)
	w.expectCharts(2, 2, 2)
	w.failToSync("prod1")
	w.syncByHand(w.app("prod1"))
	w.settle()
	w.expectCharts(3, 2, 2)
}

func TestOutageDoesNotRollAFinishedRolloutBack(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, `maxFailures: "1"`, "", ""), "dev1", "dev2", "dev3", "prod")
	w.failToSync("dev1")
	w.wait(7 * 24 * time.Hour)
	w.expectCharts(1, 2, 2, 2)
	w.app("dev2").Error = "the repo server is restarting"
	w.store(w.app("dev2"))
	w.round(true)
	w.app("dev2").Error = ""
	w.settle()
	w.expectCharts(1, 2, 2, 2)
}

func TestNextRolloutDoesNotKeepTheLastOneOpen(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "", "", "approval: true"), "dev", "prod1", "prod2")
	w.bump("dev")
	w.settle()
	w.approve()
	w.settle()
	w.bump("dev")
	w.settle()
	w.wait(7 * 24 * time.Hour)
	w.expectCharts(3, 2, 2)
	w.app("prod1").health = rule.Degraded
	w.settle()
	w.wait(time.Hour)
	w.expectCharts(3, 2, 2)
}

func TestRollbackLeavesAnotherApplicationsOldRelease(t *testing.T) {
	w := deployedWorld(t, chartsWith(rollsBack, "", "", checked, fmt.Sprintf(errorsCheck, 0)), "prod1", "prod2")
	w.head.message++
	w.settle()
	w.release(inCharts, "prod1")
	w.settle()
	w.wait(30 * 24 * time.Hour)
	w.expectStarted("prod1:1")
	w.head.message++
	w.settle()
	w.reads = readsAs(check.Bad, "prod2", 1)
	w.release(inCharts, "prod2")
	w.settle()
	if got := w.app("prod1").live.message; got != 2 {
		t.Errorf("prod1 runs message %d, want 2; started %v", got, w.started)
	}
}

func TestResumeOfASkippedOneRollsNoOtherBack(t *testing.T) {
	w := deployedWorld(t, chartsWith("", "", "", ""), "dev1", "dev2", "prod")
	w.setPolicy(chartsWith(rollsBack, "", "", ""))
	w.app("dev1").Error = "the cluster does not answer"
	w.failToSync("dev1")
	w.tell("dev1", record.Skip)
	w.settle()
	w.app("dev1").Error = ""
	w.wait(7 * 24 * time.Hour)
	w.expectCharts(1, 2, 2)
	w.tell("dev1", record.Resume)
	w.settle()
	w.expectCharts(1, 2, 2)
}
