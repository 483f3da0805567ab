package simulation_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func newToken(v *values) { v.token++ }

// blindWorld has a Secret that is a hook, whose value no render and no comparison shows.
func blindWorld(t *testing.T, fields string, names ...string) *world {
	t.Helper()
	w := deployedWorld(t, fields, names...)
	w.hasSecretHook = true
	return w
}

func (w *world) refuseGit() {
	w.alwaysAnswer(aboutFiles, noAnswer("no credential"))
}

func TestFilesDecideWhereRendersAreBlind(t *testing.T) {
	w := blindWorld(t, anyChange("any"), "dev", "prod")
	w.push(unrelated)
	w.settle()
	if w.expectStarted(""); len(w.status("prod").Unchanged) != 1 {
		t.Errorf("it is %+v", w.status("prod"))
	}
	w.push(newToken)
	w.settle()
	w.expectStarted("dev:1 prod:1")
	w.expectLive("prod", w.renderOf(w.head))
}

func TestBlindCommitThatCannotBeReadWaitsForAPersonAndBlocksNothing(t *testing.T) {
	for _, changes := range []string{"any", "chart_version"} {
		t.Run(changes, func(t *testing.T) {
			w := blindWorld(t, "classes: ["+class("all", changes, "hold", "", "")+"]", "dev", "prod")
			w.refuseGit()
			w.push(newToken)
			w.settle()
			if w.expect("prod", status.ManualChange, "no credential"); len(w.status("prod").Unchanged) > 0 {
				t.Errorf("it is %+v", w.status("prod"))
			}

			w.restart()
			w.head.chart++
			w.pollAll()
			w.settle()
			w.settle()
			w.expectStarted("dev:2 prod:2")
			w.expectLive("prod", content{2, 0, 1, 1, w.commits[1]})

			w.release(record.ReleaseOptions{Class: "all"})
			w.settle()
			w.expectStarted("dev:2 prod:2")
			w.expectLive("prod", w.renderOf(w.head))
		})
	}
}

func TestCommitDoesNotPassAWaveThatCannotJudgeIt(t *testing.T) {
	w := blindWorld(t, anyChange("any"), "dev", "prod")
	w.intercept = func(q question) reply {
		if q.topic == aboutFiles && q.application == "dev" {
			return noAnswer("no credential")
		}
		return nil
	}
	w.push(newToken)
	w.settle()
	w.expect("prod", status.EarlierWave, "dev")
	w.expectStarted("")
	w.intercept = nil
	w.wait(time.Minute)
	w.expectStarted("dev:1 prod:1")
}

func TestCommitThatAnEarlierReleaseTookForInertIsJudgedAgain(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev")
	w.push(newToken)
	w.settle()
	stored := w.records["dev"]
	stored.Compared, w.hasSecretHook = nil, true
	w.records["dev"] = stored
	w.restart()
	w.settle()
	w.expectLive("dev", w.renderOf(w.head))
}

func TestCommitThatAutoSyncDoesNotDeployIsPending(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev")
	w.policy.AgentStarts, w.app("dev").AutoSync = false, true
	w.push(unrelated)
	w.settle()
	w.expect("dev", status.UpToDate, "")
	w.push(func(v *values) { v.hook++ })
	w.settle()
	if w.expect("dev", status.ManualChange, "auto-sync does not deploy"); len(w.status("dev").Unchanged) > 0 {
		t.Errorf("it is %+v", w.status("dev"))
	}
}

func TestOnlyARealChangeSupersedes(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*values)
		noGit   bool
		started string
	}{
		"another folder":              {unrelated, false, "dev:1"},
		"another folder, without Git": {unrelated, true, "dev:1"},
		"a setting":                   {newSetting, true, "dev:1 dev:1"},
		"a password":                  {func(v *values) { v.password++ }, false, "dev:1 dev:1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, anyChange("any")+", terminations: [{name: newer, supersede: true}]", "dev")
			if c.noGit {
				w.refuseGit()
			}
			w.push(newSetting)
			w.hang()
			w.push(c.edit)
			for range 5 {
				w.hang()
			}
			w.expectStarted(c.started)
			w.settle()
			w.expectStarted("")
			w.expectLive("dev", w.renderOf(w.head))
		})
	}
}

func TestRollbackOutlastsAnyFailureToCompareTheNextCommit(t *testing.T) {
	for name, blind := range map[string]func(*world){
		"an outage": func(w *world) {
			w.alwaysAnswer(aboutRenders, refusal("no connection"))
		},
		"no account":             func(w *world) { w.offline = true },
		"no account, and no Git": func(w *world) { w.offline = true; w.refuseGit() },
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, anyChange("any"), "dev")
			w.push(newSetting)
			w.settle()
			w.tell("dev", record.RollBack)
			w.settle()
			w.expectStarted("dev:1 dev:1")

			blind(w)
			w.push(unrelated)
			w.wait(time.Hour)
			w.expect("dev", status.RolledBack, "")
			w.intercept, w.offline = nil, false
			w.wait(time.Hour)
			w.expect("dev", status.RolledBack, "")
			w.expectStarted("")

			w.push(newSetting)
			w.settle()
			w.expectLive("dev", w.renderOf(w.head))
		})
	}
}

func TestUnrelatedCommitTriesNoFailedSyncAgain(t *testing.T) {
	w := deployedWorld(t, anyChange("any"), "dev", "prod")
	w.app("dev").refusesChart = w.head.chart
	w.push(newSetting)
	w.settle()
	w.expectStarted("dev:1")

	w.app("dev").refusesChart = 0
	w.push(unrelated)
	w.settle()
	w.expectStarted("")
	w.expect("dev", status.SyncFailed, "")
	w.expect("prod", status.RolloutHalted, "")

	w.push(newSetting)
	w.settle()
	w.expectStarted("dev:1 prod:1")
}
