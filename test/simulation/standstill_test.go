package simulation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// These are the ways in which a rollout could stand still, with a status that does not say how to go on.

func TestAFailedDependentSaysHowToLetItsRequirementPass(t *testing.T) {
	const order = ", dependencies: [{name: order, application: {matchLabels: {name: prod2}}, requires: [{matchLabels: {name: prod1}}]}]"
	w := deployedWorld(t, charts("hold", "", `maxUpdate: "1"`)+order, "prod1", "prod2")
	w.app("prod2").refusesChart = 2
	w.publishChart()
	w.publishChart()
	w.expect("prod2", status.RequirementNotMet, "argosync skip argocd/prod2")
	w.tell("prod2", record.Skip)
	w.settle()
	w.expectCharts(3, 3)
}

func TestReadingsAreTakenForAnApplicationThatIsLeftBehind(t *testing.T) {
	w := deployedWorld(t, chartsWith("", checked, "", "", fmt.Sprintf(errorsCheck, 0)), "dev", "prod")
	w.turn("prod", rule.Degraded)
	w.tell("prod", record.Skip)
	w.app("prod").SyncOptions = []string{"ServerSideApply=true"}
	w.app("prod").settings = change.NewSettings(w.app("prod").SyncOptions, nil, nil)
	w.store(w.app("prod"))
	w.settle()
	if r := w.records["prod"]; r.Skipped == nil || r.Releasable == nil {
		t.Fatalf("prod is not skipped with a held change:\n%s", w.statuses())
	}
	w.release(inCharts)
	w.wait(10 * time.Minute)
	w.expectStarted("prod:1")
}

func TestWhatOnlyArgoCDCanDeployIsNotUpToDate(t *testing.T) {
	w := deployedWorld(t, "classes: [{name: all, changes: [any]}]", "dev")
	w.setPolicy("agentStarts: false, classes: [{name: all, changes: [any]}]")
	w.publishChart()
	w.wait(time.Hour)
	w.expect("dev", status.AutoSyncPending, "chart 1 -> 2")
}
