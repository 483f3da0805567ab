package simulation_test

import (
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func newPassword(v *values) { v.password++ }

func TestCommitToASecretIsNeverCalledUnchanged(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev")
	w.beforePass = func() {
		for _, d := range w.last.Decisions {
			if len(d.Status.Unchanged) > 0 {
				t.Fatalf("it is %+v", d.Status)
			}
		}
	}
	w.push(newPassword)
	w.settle()
	w.tell("dev", record.RollBack)
	w.settle()
	w.restart()
	w.settle()
	w.expect("dev", status.RolledBack, "")
}

func TestRepairDoesNotBringBackASecretThatWasRolledBack(t *testing.T) {
	w := deployedWorld(t, anyChange("any")+corrects, "dev")
	w.head.chart++ // So the render after the rollback is a second one.
	w.commitValues(newPassword)
	w.syncByHand(w.app("dev"))
	w.pollAll()
	w.settle()
	w.tell("dev", record.RollBack)
	for w.status("dev").Reason != status.RolledBack {
		w.round(true)
	}
	w.hang()
	w.onStart = func(_ *application, intent record.Intent) {
		t.Errorf("it starts a %s of %v", intent.Purpose, intent.Objects)
	}
	live := &w.app("dev").live
	live.secretDeleted, live.writes = true, live.writes+1
	w.settle()
	w.expect("dev", status.RolledBack, "")
	w.expectDrift("Reported [] Argo CD's render of it is not known")
}

func TestCommitToASecretIsAChangeOfItsClass(t *testing.T) {
	w := deployedWorld(t, withGrace(strings.Replace(anyChange("any"), "onMixed:", "onFailure: rollback, onMixed:", 1), "0s"), "dev", "prod")
	kept := keepHistory(w)
	w.push(newPassword)
	w.settle()
	good := w.renderOf(w.head)

	w.app("prod").refusesChart = w.head.chart
	w.push(newPassword)
	w.settle()
	w.expectLive("dev", good)
	// The way back has the chart that prod refuses, so the rollback does not end there.
	if got := kept.String(); !strings.HasPrefix(got, "values 1 -> 2: Finished dev prod\nvalues 2 -> 3: RollingBack") || !strings.HasSuffix(strings.TrimSpace(got), "RolledBack [dev]") {
		t.Errorf("the history is\n%s", got)
	}
}

func TestCommitToASecretSoaks(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "any", "hold", "soak: 10m", "")+"]", "dev", "prod")
	w.wait(time.Hour)
	w.push(newPassword)
	w.settle()
	w.expect("prod", status.Soaking, "")
	w.wait(10 * time.Minute)
	w.expectStarted("dev:1 prod:1")
}

func TestFilesDecideOnACommitToASecretBehindAHeldChart(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "values", "split", "", "")+"]", "dev", "prod")
	w.publishChart()
	w.refuseGit()
	w.push(newPassword)
	w.settle()
	w.expectStarted("")
	if w.expect("dev", status.ManualChange, "may have changed Secret web/password"); len(w.status("dev").Pending) != 2 {
		t.Errorf("without Git, it is %+v", w.status("dev"))
	}

	w.intercept = nil
	w.wait(time.Minute)
	w.expectStarted("dev:1 prod:1")
	w.expectLive("prod", content{1, 0, 1, 1, w.commits[w.head.commit]})
}

func TestCommitToASecretStaysPendingAfterItsSyncHasFailed(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev")
	dev := w.app("dev")
	dev.refusesChart = w.head.chart
	w.push(newPassword)
	w.settle()
	dev.live.apply(w.renderOf(w.head)) // The sync had come as far as the Secret.
	w.onStart = func(_ *application, intent record.Intent) {
		if releaseOf(intent.Inputs).commit != w.head.commit {
			t.Errorf("it starts %s", intent.Summary)
		}
	}
	w.push(unrelated)
	w.settle()
	if shown := w.status("dev"); len(shown.Pending) != 1 || len(shown.Unchanged) > 0 {
		t.Errorf("it is %+v", shown)
	}
}

func TestSecretThatWasSetByHandDoesNotMakeItsCommitInert(t *testing.T) {
	for name, order := range map[string]func(w *world, setByHand func()){
		"before the commit": func(w *world, setByHand func()) { setByHand(); w.push(newPassword) },
		"after it":          func(w *world, setByHand func()) { w.push(newPassword); w.settle(); setByHand() },
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, charts("hold", "", ""), "dev")
			order(w, func() {
				w.app("dev").live.password++
				w.settle()
			})
			w.restart()
			w.settle()
			w.expect("dev", status.ManualChange, "")
			w.publishChart()
			w.expect("dev", status.MixedChange, "")
			w.expectStarted("")
		})
	}
}
