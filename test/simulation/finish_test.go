package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const finish = "onNewer: finish"

func TestWaveFinishesItsRevisionAndHandsItOn(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "soak: 10m", ""), "dev", "staging", "prod")
	w.bump("dev")
	w.settle()
	w.bump("dev")
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Finishing, "wave dev finishes 2 first: wave dev soaks until")
	w.expect("prod", status.EarlierWave, "waits for wave dev")
	w.restart()
	w.wait(10 * time.Minute)
	w.expectCharts(4, 2, 1)
	w.wait(10 * time.Minute)
	w.expectCharts(4, 4, 2)
	w.wait(10 * time.Minute)
	w.expectCharts(4, 4, 4)
	if w.settle(); len(w.last.Refreshes)+len(w.last.Queries) > 0 || !w.last.Wake.IsZero() {
		t.Errorf("at rest it asks for %+v %+v %s", w.last.Refreshes, w.last.Queries, w.last.Wake)
	}
}

func TestPassedRevisionWaitsForAnEarlierWaveThatHasStoppedBeingHealthyWithIt(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "", "", "approval: true"), "dev", "staging", "prod")
	w.publishChart()
	w.app("dev").crashes = true
	w.turn("dev", rule.Progressing)
	w.approve()
	w.settle()
	w.expect("prod", status.EarlierWave, "waits for wave dev: dev is Progressing")
	w.expectCharts(2, 2, 1)
	w.turn("dev", rule.Healthy)
	w.expectCharts(2, 2, 2)
}

func TestFixDoesNotWaitForARevisionThatHasFailed(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "", "", ""), "dev", "staging", "prod")
	w.failToSync("staging")
	w.expect("prod", status.RolloutHalted, "halted by staging")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 staging:2 dev:3 staging:3 prod:3")
}

func TestRolledBackRevisionIsNotTakenAgainOrHandedOn(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", "approval: true"), "dev", "staging", "prod")
	w.bump("dev")
	w.settle()
	w.wait(10 * time.Minute)
	w.bump("dev")
	w.settle()
	w.approve()
	w.tell("staging", record.RollBack)
	w.settle()
	w.expectCharts(3, 1, 1)
	w.wait(10 * time.Minute)
	w.approve()
	w.settle()
	w.expectStarted("dev:2 staging:2 dev:3 staging:1 staging:3 prod:3")
}

func TestStepNeverUndoesAPersonsNewerSync(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", ""), "dev", "prod1", "prod2")
	w.bump("dev")
	w.settle()
	w.bump("prod1")
	w.syncByHand(w.app("prod1"))
	w.settle()
	w.bump("dev")
	w.wait(10 * time.Minute)
	w.expectCharts(4, 3, 2)
}

func TestCommitThatChangesNothingInAWaveIsHandedOnByIt(t *testing.T) {
	w := deployedWorld(t, strings.Replace(chartsWith(finish, "soak: 10m", "", ""), "create, chart_version", "any", 1), "dev", "prod")
	w.commit(true)
	w.pollAll()
	w.settle()
	w.commit(false)
	w.pollAll()
	w.settle()
	w.wait(10 * time.Minute)
	w.expectSettings(2, 2)
	w.expectStarted("dev:1 prod:1")
	w.expect("prod", status.UpToDate, "")
}

func TestBadReadingsThatBlameNoChangeDoNotKeepAFixOut(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", ""), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.setPolicy(chartsWith(finish, checked, "", "", fmt.Sprintf(errorsCheck, 0)))
	w.reads = readsAs(check.Bad, "dev", 2)
	w.settle()
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 dev:3 prod:3")
}

// expectMirrorToWait has prod take its chart from another registry.
func expectMirrorToWait(t *testing.T, settings string) {
	t.Helper()
	w := deployedWorld(t, chartsWith(settings, "soak: 10m", "", ""), "dev", "prod")
	move := func(sources []change.Source) []change.Source {
		if sources = slices.Clone(sources); len(sources) > 0 {
			sources[0].RepoURL = "mirror.example.com"
		}
		return sources
	}
	w.editInput = func(in *decide.Input) {
		a := in.Target.Members[1].Application
		a.Desired.Sources, a.History = move(a.Desired.Sources), slices.Clone(a.History)
		for i := range a.History {
			a.History[i].Sources = move(a.History[i].Sources)
		}
	}
	w.forgetAgent()
	w.restart()
	w.settle()
	w.expectStarted("")
	w.failToSync("dev")
	w.expectCharts(1, 1)
	w.started = nil
	w.head.chart++
	w.pollAll()
	w.settle()
	w.expectCharts(3, 1)
}

func TestMirrorWaitsUnderRestart(t *testing.T) { expectMirrorToWait(t, "") }

func TestMirrorWaitsUnderFinish(t *testing.T) { expectMirrorToWait(t, finish) }

func TestNewApplicationDoesNotStarveProd(t *testing.T) {
	for _, adds := range []bool{false, true} {
		t.Run(fmt.Sprint(adds), func(t *testing.T) {
			w := deployedWorld(t, chartsWith(finish, "soak: 10m", "soak: 10m", ""), "dev", "staging", "prod1")
			for i := range 30 {
				if i == 8 && adds {
					w.add("prod2", map[string]string{"env": "prod"}).wave = 2
				}
				w.bump("dev")
				w.wait(4 * time.Minute)
			}
			if got := w.app("prod1").live.chart; got < 20 {
				t.Errorf("prod1 runs %d of %d: %s; prod2: %s", got, w.head.chart, w.status("prod1").Message, w.status("prod2").Message)
			}
		})
	}
}

func TestReleaseThroughAFreezeSurvivesAStep(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", "approval: true"), "dev", "prod")
	w.setPolicy(chartsWith(finish, "soak: 10m", "", "approval: true", w.freeze("prod", 100*time.Hour)))
	w.bump("dev")
	w.settle()
	w.wait(time.Hour)
	w.bump("dev")
	w.settle()
	w.release(record.ReleaseOptions{Class: "charts", ThroughFreeze: true})
	w.settle()
	w.wait(time.Hour)
	w.approve()
	w.settle()
	w.expectCharts(3, 3)
}

func TestAWithdrawnRevisionPassesNoWaveThatOnlyAPartOfHasRun(t *testing.T) {
	for kind, test := range map[string]struct{ publish, withdraw func(*world) }{
		"chart_version": {(*world).publishChart, func(w *world) { w.head.chart = 1 }},
		"values":        {(*world).holdValues, func(w *world) { w.commitValues(func(v *values) { v.setting-- }) }},
	} {
		w := deployedWorld(t, strings.Replace(chartsWith(finish, "", "", ""), "create, chart_version", kind, 1), "dev1", "dev2", "prod")
		before := w.app("prod").live.content
		w.pause("dev1", 0)
		test.publish(w)
		w.pause("dev2", 0)
		test.withdraw(w)
		w.pollAll()
		w.settle()
		w.head.chart += 2
		w.push(func(v *values) { v.setting += 2 })
		w.settle()
		w.expectLive("prod", before)
	}
}

func TestWavesTakeANewRevisionWhenEveryApplicationIsSkipped(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "", "", ""), "dev", "prod")
	for _, name := range []string{"dev", "prod"} {
		w.turn(name, rule.Degraded)
		w.tell(name, record.Skip)
	}
	w.settle()
	w.publishChart()
	w.expectCharts(2, 2)
}

func TestAWaveTakesTheFixOfAFailureThatNoRevisionIsBlamedFor(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish+", degradedGrace: 0s", `maxFailures: "1"`, "", ""), "dev", "prod")
	w.sick[2], w.broken[3] = true, true
	w.publishChart()
	w.publishChart()
	w.head.chart = 2
	w.pollAll()
	w.settle()
	w.head.chart = 4
	w.pollAll()
	w.settle()
	w.expectCharts(4, 4)
}

func TestFixOfAGuardedRevisionIsNotSaidToNeedAPerson(t *testing.T) {
	w := newWorld(t, chartsWith(finish, "soak: 10m", "", "", "prune: true", guardsData), "dev", "staging")
	w.charts = map[int]claimSet{1: {"data": false}, 2: {"data": false}, 3: {"data": false}}
	w.deployAll()
	w.wait(10 * time.Minute)
	w.intercept = func(q question) reply {
		if q.topic == aboutEffects && q.application == "staging" && w.app("dev").live.chart == 2 {
			return guardVerdict(guard.Verdict{Objection: "it would delete data"})
		}
		return nil
	}
	w.publishChart()
	w.wait(10 * time.Minute)
	w.publishChart()
	w.expect("staging", status.Guarded, "it would delete data")

	view, _ := backend{w}.View(w.ref())
	if verdict := realFrontEnds.verdictOf(operate.ScopeOf(view.Target, w.site, w.now), operate.Wait{Revision: w.inputsOf(w.head).Sources[0].Revision}); verdict.Outcome != operate.UnderWay {
		t.Errorf("wait says %s: %s", verdict.Outcome, verdict.Message)
	}
	w.wait(10 * time.Minute)
	w.expectCharts(3, 3)
}

func TestAReleaseOverrulesAGuardWhileANewerCommitIsDeferred(t *testing.T) {
	w := newWorld(t, "classes: ["+class("all", "any", "split, "+finish, "", "")+"], prune: true, "+guardsData, "dev1", "dev2", "prod")
	w.charts = map[int]claimSet{1: {"data": false}}
	w.deployAll()
	w.intercept = func(q question) reply {
		if q.topic == aboutEffects && q.application == "dev1" {
			return guardVerdict(guard.Verdict{Objection: "it would delete data"})
		}
		return nil
	}
	w.holdValues()
	w.holdValues()
	w.expect("dev1", status.Guarded, "it would delete data")
	w.release(record.ReleaseOptions{}, "dev1")
	w.settle()
	w.expectSettings(2, 3, 2)
}
