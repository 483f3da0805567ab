package simulation_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func withGrace(fields, grace string) string {
	return strings.ReplaceAll(fields, "onMixed:", "degradedGrace: "+grace+", onMixed:")
}

// midRollout has a new chart Healthy in prod1 and prod2, and about to reach prod3.
func midRollout(t *testing.T, fields string) *world {
	t.Helper()
	w := deployedWorld(t, fields, "prod1", "prod2", "prod3")
	w.commands.Pauses = map[string]record.Pause{"prod3": {}}
	w.bump("prod1")
	w.settle()
	w.expectStarted("prod1:2 prod2:2")
	return w
}

func (w *world) turn(name string, health rule.Health) {
	w.app(name).health = health
	for range 3 {
		w.round(true)
	}
}

func TestDegradedBlocksAtOnceAndFailsAfterItsGrace(t *testing.T) {
	w := midRollout(t, withGrace(charts("hold", "", `maxUpdate: "1"`), "5m"))
	w.wait(time.Hour)
	w.turn("prod1", rule.Degraded)
	w.commands.Pauses = nil
	w.restart()
	w.settle()
	w.expect("prod1", status.AwaitingHealth, "it is Degraded after chart 1 -> 2; that is a failure if it lasts until")
	w.expect("prod3", status.AwaitingRecovery, "waits for prod1")
	if w.status("prod1").IsStalled() || w.status("prod3").IsStalled() {
		t.Error("it counts as stalled within its grace")
	}

	w.wait(5 * time.Minute)
	w.expect("prod1", status.Unhealthy, "push a fix, or run: argosync rollback argocd/prod1")
	w.expect("prod3", status.RolloutHalted, "halted by prod1")
	w.expectStarted("")
	w.turn("prod1", rule.Healthy)
	w.settle()
	w.expectStarted("prod3:2")
}

func TestDegradedAfterItsRolloutHasEndedHaltsNothing(t *testing.T) {
	w := midRollout(t, charts("hold", "", ""))
	w.commands.Pauses = nil
	w.wait(time.Hour)
	w.expectStarted("prod3:2")
	w.turn("prod1", rule.Degraded)
	w.wait(time.Hour)
	w.expect("prod1", status.UpToDate, "it is Degraded")
	w.bump("prod2")
	w.settle()
	w.expectStarted("prod1:3 prod2:3 prod3:3")
}

func TestAHaltFollowsTheChange(t *testing.T) {
	for name, fail := range map[string]func(*world){
		"a failed sync": func(w *world) { w.broken[2] = true },
		"Degraded":      func(w *world) { w.sick[2] = true },
	} {
		for edit, classes := range map[string]string{
			"renamed": class("other", "create, chart_version", "hold", "", ""),
			"widened": class("other", "any", "hold", "", ""),
			"swapped": class("charts", "create, image", "hold", "", "") + "," + class("images", "chart_version", "hold", "", ""),
		} {
			t.Run(name+" "+edit, func(t *testing.T) {
				w := deployedWorld(t, charts("hold", "", `maxUpdate: "1"`), "prod1", "prod2")
				fail(w)
				w.bump("prod1")
				w.settle()
				w.setPolicy("classes: [" + classes + "]")
				w.wait(time.Hour)
				w.expect("prod2", status.RolloutHalted, "halted by prod1")
				w.expectStarted("prod1:2")
			})
		}
	}
}

func TestAnotherClassesSyncDoesNotEndAHalt(t *testing.T) {
	w := midRollout(t, "classes: ["+class("charts", "chart_version", "split", "", "")+","+class("images", "image", "split", "", "")+"]")
	w.sick[2] = true
	w.turn("prod1", rule.Degraded)
	w.wait(time.Hour)
	w.commands.Pauses = nil
	w.head.image++
	w.wait(time.Hour)
	if live := w.app("prod3").live; live.chart != 1 || w.app("prod1").live.image != 2 {
		t.Errorf("prod3 runs %v, and prod1 %v", live, w.app("prod1").live)
	}
}

func TestAFailedApplicationDoesNotTakeAFixThatHasFailedToo(t *testing.T) {
	w := deployedWorld(t, withGrace(charts("hold", "", ""), "0s"), "prod1", "prod2")
	w.sick[2], w.sick[3] = true, true
	w.bump("prod1")
	w.settle()
	w.started, w.commands.Pauses = nil, map[string]record.Pause{"prod2": {}}
	w.bump("prod1")
	w.settle()
	w.commands.Pauses = nil
	w.settle()
	w.expectStarted("prod1:3")
}

func TestNoCommandHidesAFailure(t *testing.T) {
	for failure, fail := range map[string]func(*world){
		"a failed sync": func(w *world) { w.broken[2] = true; w.bump("dev") },
		"Degraded":      func(w *world) { w.sick[2] = true; w.bump("dev") },
		"a person's":    func(w *world) { w.broken[1] = true; w.commit(true); w.syncByHand(w.app("dev")) },
	} {
		for command, give := range map[string]func(*world){
			"resume":    func(w *world) { w.tell("dev", record.Resume) },
			"pause":     func(w *world) { w.commands.Pause = &record.Pause{} },
			"pause own": func(w *world) { w.commands.Pauses = map[string]record.Pause{"dev": {}} },
			"restart":   (*world).restart,
		} {
			t.Run(failure+" "+command, func(t *testing.T) {
				w := deployedWorld(t, withGrace(charts("hold", "", ""), "0s"), "dev")
				fail(w)
				w.settle()
				give(w)
				for round := range roundsToSettle {
					if w.round(true); w.status("dev").Failure == "" {
						t.Fatalf("in round %d it is %+v", round, w.status("dev"))
					}
				}
				if got := w.status("dev"); got.State != status.Failed || got.Paused != strings.HasPrefix(command, "pause") {
					t.Errorf("it ends as %+v", got)
				}
				w.broken[1], w.commands.Pause, w.commands.Pauses = false, nil, nil
				w.head.chart = 3
				w.syncByHand(w.app("dev"))
				if w.settle(); w.status("dev").IsStalled() {
					t.Errorf("after a fix it is %+v", w.status("dev"))
				}
			})
		}
	}
}

func TestAPauseHidesNoError(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	w.commands.Pause, w.app("dev").Error = &record.Pause{Stamp: record.Stamp{Reason: "freeze"}}, "no such chart"
	w.settle()
	w.expect("dev", status.ComparisonFailed, "freeze")
}

func TestSuspendedTimeDoesNotCount(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+", terminations: [{name: stuck, timeout: 10m}]", "dev", "prod")
	w.bump("dev")
	w.hang()
	a := w.app("dev")
	w.stepOperation(a)
	w.turn("dev", rule.Suspended)
	w.wait(time.Hour)
	w.expect("dev", status.Suspended, "resume that object")
	if blocker := w.status("prod").Blocker; blocker == nil || blocker.Needs != status.NeedsResuming {
		t.Errorf("prod is %+v", w.status("prod"))
	}

	w.turn("dev", rule.HealthUnknown)
	w.wait(5 * time.Minute)
	w.expect("dev", status.AwaitingHealth, "Unknown")
	w.wait(5 * time.Minute)
	w.expect("dev", status.Unhealthy, `rule "stuck" allows 10m`)
}

func TestTimeOfAConfirmationDoesNotCount(t *testing.T) {
	w, a := hungWorld(t, "{name: stuck, timeout: 10m}")
	w.editOperation(a, func(op *observed.Operation) {
		op.Unconfirmed, op.Results = "ConfigMap old", []observed.Result{{Applied: true}}
	})
	w.restart() // Nobody sees the wait begin.
	if action := w.passAt(w.now.Add(time.Hour)); action != decide.None {
		t.Fatalf("while it waits: %q", action)
	}
	w.expect("dev", status.AwaitingConfirmation, "argocd app confirm-deletion argocd/dev")
	w.editOperation(a, func(op *observed.Operation) { op.Unconfirmed = "" })
	if action := w.passAt(w.now); action != decide.None {
		t.Errorf("once it is confirmed: %q", action)
	}
	if action := w.passAt(w.now.Add(10 * time.Minute)); action != decide.Terminate {
		t.Errorf("a whole timeout later: %q", action)
	}
}

func TestAWaitThatShouldBeBriefSaysWhenItIsNot(t *testing.T) {
	w := deployedWorld(t, "classes: [{name: all, changes: [any]}]", "dev")
	w.policy.AgentStarts, w.app("dev").AutoSync = false, true
	w.bump("dev")
	w.hang()
	w.expect("dev", status.AutoSyncPending, "will deploy")
	if w.status("dev").IsStalled() {
		t.Error("it is stalled at once")
	}
	w.wait(time.Minute)
	w.expect("dev", status.AutoSyncPending, "this has lasted since")
	if !w.status("dev").IsStalled() {
		t.Error("it is not stalled")
	}
}

func TestAHaltOfVersion1OutlastsARename(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", `maxUpdate: "1"`), "prod1", "prod2")
	w.broken[2] = true
	w.bump("prod1")
	w.settle()
	stored := w.records["prod1"]
	stored.Attempt.Changes, stored.Attempt.Classes, stored.Failure = nil, []string{"charts"}, ""
	w.records["prod1"] = stored
	w.setPolicy("classes: [" + class("other", "chart_version", "hold", "", "") + "]")
	w.restart()
	w.settle()
	w.expect("prod2", status.RolloutHalted, "the sync of chart 1 -> 2 failed")
}

func TestPodsThatBeginToCrashKeepTheirSlotAndThenFail(t *testing.T) {
	for name, first := range map[string]rule.Health{"Progressing": rule.Progressing, "Degraded first": rule.Degraded, "Unknown": rule.HealthUnknown} {
		t.Run(name, func(t *testing.T) {
			w := midRollout(t, charts("hold", "", `maxUpdate: "1"`))
			w.app("prod1").crashes = true
			w.turn("prod1", first)
			if first == rule.Degraded {
				w.turn("prod1", rule.Progressing)
			}
			w.commands.Pauses = nil
			w.wait(5 * time.Minute)
			w.expect("prod1", status.AwaitingHealth, "after chart 1 -> 2")
			w.wait(5 * time.Minute)
			w.expect("prod1", status.Unhealthy, "it has had 10m0s to recover")
			w.expect("prod3", status.RolloutHalted, "halted by prod1")
			w.expectStarted("")
		})
	}
}

func TestAFixThatWaitsDoesNotReleaseTheFailedChartToOthers(t *testing.T) {
	w := midRollout(t, "classes: ["+class("all", "chart_version, image", "hold", "", "")+"]")
	w.turn("prod1", rule.Degraded)
	w.wait(time.Hour)
	w.commands.Pauses = map[string]record.Pause{"prod1": {}, "prod2": {}}
	w.head.image++
	w.settle()
	w.expect("prod3", status.RolloutHalted, "halted by prod1")
	w.expectStarted("")
}

func TestBeingDegradedDoesNotLiftAnotherClassesHalt(t *testing.T) {
	w := midRollout(t, "classes: ["+class("charts", "chart_version", "split", "", "")+","+class("images", "image", "split", "", "")+"]")
	w.commands.Pauses = map[string]record.Pause{"prod2": {}, "prod3": {}}
	w.head.image++
	w.settle()
	w.tell("prod1", record.RollBack)
	w.settle()
	w.turn("prod2", rule.Degraded)
	w.commands.Pauses = map[string]record.Pause{"prod3": {}}
	w.settle()
	if live := w.app("prod2").live; live.image != 1 {
		t.Errorf("prod2 has taken the image that was rolled back: %v", live)
	}
}

func TestAFailureEndsWhenOnlyASuspendedObjectIsLeft(t *testing.T) {
	w := deployedWorld(t, withGrace(charts("hold", "", ""), "0s"), "dev")
	w.sick[2] = true
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Unhealthy, "")
	w.turn("dev", rule.Suspended)
	if got := w.status("dev"); got.Reason != status.Suspended || got.HasFailed() {
		t.Errorf("it is %+v", got)
	}
}

func TestAHungHookTimesOutBesideASuspendedObject(t *testing.T) {
	w, a := hungWorld(t, "{name: stuck, timeout: 10m}")
	w.offline, a.Health = true, rule.Suspended
	w.editOperation(a, func(op *observed.Operation) {
		op.Results = []observed.Result{{Object: secret, Hook: true, Running: true}}
	})
	if action := w.passAt(w.now.Add(time.Hour)); action != decide.Terminate {
		t.Errorf("%q, and it is %+v", action, w.status("dev"))
	}
}

func TestFailuresOfEveryKindWithCommandsThatCannotBeRead(t *testing.T) {
	w := midRollout(t, charts("hold", "", ""))
	w.turn("prod1", rule.Degraded)
	stored := w.records["prod2"]
	stored.Attempt.Outcome = record.Failed
	w.records["prod2"] = stored
	input := w.input()
	input.Target.CommandsError = errors.New("it is damaged")
	for _, d := range new(agent).decide(input).Decisions {
		if d.Status.Reason != status.UnreadableRecord {
			t.Errorf("%s is %+v", d.Application.Name, d.Status)
		}
	}
}

func TestAnErrorAboutGlobalWindowsIsNotKept(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	deny := document.Document{}
	deny.Append(map[string]any{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": []any{"*"}}, "spec", "syncWindows")
	w.globalWindows = window.Of(deny)
	w.intercept = func(q question) reply {
		if q.topic != aboutWindows {
			return nil
		}
		return noAnswer("refused")
	}
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2")
	w.expect("dev", status.SyncWindowClosed, "parked")
	w.globalWindows = nil
	w.settle()

	w.intercept, w.globalWindows = nil, window.Of(deny)
	w.bump("dev")
	w.settle()
	w.expect("dev", status.SyncWindowClosed, "a global project")
	w.expectStarted("")
}
