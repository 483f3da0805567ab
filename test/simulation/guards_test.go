package simulation_test

import (
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// guardedWorld has claims in its charts, and a guard that holds their deletion.
type guardedWorld struct {
	*world
	*deletionWatch
	// down makes the Argo CD API fail the guards' queries.
	down bool
}

func newGuardedWorld(t testing.TB, settings string, first claimSet, names ...string) *guardedWorld {
	w := newWorld(t, strings.Replace(chartsWith(settings, "", "", "", "prune: true, "+guardsData), "chart_version", "chart_version, image", 1), names...)
	w.charts = map[int]claimSet{1: first}
	w.deployAll()
	g := &guardedWorld{world: w, deletionWatch: watchDeletions(w)}
	g.intercept, g.onStart, g.onDelete, g.beforePass = g.judge, g.noteStart, g.checkDeletion, g.noteObjections
	return g
}

// publish makes a new chart the newest.
func (g *guardedWorld) publish(claims claimSet) int {
	g.head.chart = len(g.charts) + 1
	g.charts[g.head.chart] = claims
	g.pollAll()
	return g.head.chart
}

func (g *guardedWorld) judge(q question) reply {
	if q.topic == aboutEffects && g.down {
		return noAnswer("no route")
	}
	return nil
}

func (g *guardedWorld) releaseShown(names ...string) {
	for _, name := range names {
		g.noteShown(name)
	}
	g.release(inCharts, names...)
}

func (g *guardedWorld) expectClaims(name string, chart int, want string) {
	g.t.Helper()
	if got := strings.Join(g.claims[name].outside(nil), " "); got != want || g.app(name).live.chart != chart {
		g.t.Errorf("%s runs chart %d with %q, want %d with %q: %+v", name, g.app(name).live.chart, got, chart, want, g.status(name))
	}
}

// rolledBackWorld has a chart with two new claims, which has passed dev and failed in prod.
func rolledBackWorld(t *testing.T) *guardedWorld {
	g := newGuardedWorld(t, "onFailure: rollback", nil, "dev", "prod")
	g.app("prod").refusesChart = g.publish(claimSet{"data": false, "scratch": false})
	g.settle()
	return g
}

func TestARollbackPrunesAllButWhatAGuardHolds(t *testing.T) {
	g := rolledBackWorld(t)
	for _, name := range []string{"dev", "prod"} {
		g.expectClaims(name, 1, "data")
		g.expect(name, status.RolledBack, "would delete PersistentVolumeClaim web/data; to prune it, run: argosync release")
	}
	g.releaseShown("dev")
	g.settle()
	g.expectClaims("dev", 1, "")
	g.expectClaims("prod", 1, "data")
	if message := g.status("dev").Message; strings.Contains(message, "guard") {
		t.Errorf("dev still says %q", message)
	}
}

func TestALaterSyncLeavesAKeptObjectEvenWithoutTheGuard(t *testing.T) {
	g := rolledBackWorld(t)
	g.setPolicy(chartsWith("", "", "", "", "prune: true"))
	g.restart()
	g.publish(nil)
	g.settle()
	g.expectClaims("prod", 3, "data")
	g.expect("prod", status.Guarded, "PersistentVolumeClaim web/data is not pruned")

	g.syncByHand(g.app("prod"))
	g.settle()
	g.expectClaims("prod", 3, "")
	g.expect("prod", status.UpToDate, "")
}

func TestAKeptObjectIsForgottenOnceItIsDeployedAgainOrGone(t *testing.T) {
	g := rolledBackWorld(t)
	g.publish(claimSet{"data": false})
	g.settle()
	g.expect("dev", status.UpToDate, "")

	g = rolledBackWorld(t)
	g.publish(nil)
	g.settle()
	delete(g.claims["dev"], "data")
	g.settle()
	g.expect("dev", status.UpToDate, "")
}

func TestAnUndoLeavesAGuardedObject(t *testing.T) {
	g := newGuardedWorld(t, "", nil, "dev")
	g.broken[g.publish(claimSet{"data": false, "scratch": false})] = true
	g.settle()
	g.app("dev").live.edited, g.head.chart = true, 1 // A part of the failed sync is live.
	g.pollAll()
	g.settle()
	g.expectClaims("dev", 1, "data")
	g.expect("dev", status.Guarded, "web/data is not pruned")
}

func TestARollbackThatCannotAvoidADeletionWaitsAndHoldsUpNoOther(t *testing.T) {
	g := newGuardedWorld(t, "onFailure: rollback", claimSet{"data": false}, "dev", "prod")
	g.app("prod").refusesChart = g.publish(claimSet{"data": false})
	g.beforePass = func() {
		if g.app("prod").sync.begun {
			g.claims["prod"]["data"], g.beforePass = true, nil
		}
	}
	g.settle()
	g.expect("prod", status.Guarded, "the rollback waits: guard \"data\" holds it, as it would delete PersistentVolumeClaim web/data (to create it again)")
	g.expectStarted("dev:2 prod:2 dev:1")
	g.releaseShown("prod")
	g.settle()
	g.expectStarted("prod:1")
}

// guardOutages starts or ends each thing that keeps the guards from judging, by the cause that a status gives.
var guardOutages = map[string]func(*guardedWorld, bool){
	"no route":           func(g *guardedWorld, fails bool) { g.down = fails },
	"no Argo CD account": func(g *guardedWorld, fails bool) { g.offline = fails },
}

func TestARollbackWaitsWhileTheGuardsCannotJudgeIt(t *testing.T) {
	for cause, fail := range guardOutages {
		for _, recovers := range []bool{true, false} {
			g := newGuardedWorld(t, "", nil, "dev")
			g.publish(claimSet{"data": false})
			g.settle()
			fail(g, true)
			g.tell("dev", record.RollBack)
			g.settle()
			g.expect("dev", status.Guarded, cause)
			g.expectClaims("dev", 2, "data")
			if fail(g, !recovers); !recovers {
				g.releaseShown("dev")
			}
			g.settle()
			g.expectClaims("dev", 1, "data")
			g.releaseShown("dev")
			g.settle()
			g.expectClaims("dev", 1, "")
		}
	}
}

func TestARollbackOfInlineValuesGoesByWhatItsRolloutSaw(t *testing.T) {
	for _, byHand := range []bool{false, true} {
		g := newGuardedWorld(t, "", claimSet{"data": false}, "dev")
		if g.head.image++; byHand {
			g.app("dev").spec = g.head
			g.syncByHand(g.app("dev"))
		}
		g.settle()
		g.tell("dev", record.RollBack)
		g.settle()
		if byHand {
			g.expect("dev", status.Guarded, "inline settings are pinned; at worst")
		} else {
			g.expect("dev", status.RolledBack, "")
		}
	}
}

func TestASyncThatHasWaitedIsJudgedAgain(t *testing.T) {
	g := newGuardedWorld(t, "", claimSet{"data": false}, "dev1", "dev2")
	g.setPolicy(strings.Replace(chartsWith("", `maxUpdate: "1"`, "", "", "guards: [{name: data, maxDeletions: 0}]"), "split", "hold", 1))
	g.app("dev1").crashes, g.app("dev2").crashes = true, true
	g.publish(claimSet{"data": false})
	g.settle()
	g.expectStarted("dev1:2")
	g.claims["dev2"]["data"], g.app("dev1").crashes = true, false
	g.wait(time.Minute)
	g.expect("dev2", status.Guarded, "to create it again")

	g.claims["dev2"]["data"] = false
	g.wait(5 * time.Minute)
	g.expectStarted("dev2:2")
}

func TestAReleaseOverrulesOnlyTheObjectionThatWasShown(t *testing.T) {
	g := newGuardedWorld(t, "", claimSet{"data1": false, "data2": false}, "dev")
	g.publish(claimSet{"data2": false})
	g.settle()
	g.commands.Pause = &record.Pause{}
	g.releaseShown("dev")
	g.settle()
	g.claims["dev"]["data2"], g.commands.Pause = true, nil
	g.wait(time.Minute)
	g.expect("dev", status.Guarded, "web/data2")
	g.releaseShown("dev")
	g.settle()
	g.expectClaims("dev", 2, "data2")
}

func TestOneErrorOfAGuardIsNothingToRelease(t *testing.T) {
	g := newGuardedWorld(t, "", claimSet{"data": false}, "dev")
	g.intercept = func(q question) reply {
		if q.topic != aboutEffects {
			return nil
		}
		g.intercept = g.judge
		return noAnswer("no route")
	}
	g.publish(nil)
	for range roundsToSettle {
		if g.round(true); g.records["dev"].Releasable != nil {
			break
		}
	}
	g.expect("dev", status.Guarded, "would delete")
}

func TestAReleaseOfWhatTheGuardsCannotJudgePrunesNothingUnseen(t *testing.T) {
	for cause, fail := range guardOutages {
		g := newGuardedWorld(t, "", claimSet{"data": false, "scratch": false}, "dev")
		fail(g, true)
		g.publish(nil)
		g.settle()
		g.expect("dev", status.Guarded, cause)
		g.releaseShown("dev")
		g.settle()
		g.expectClaims("dev", 2, "data scratch")
		g.expect("dev", status.Guarded, "the prune of PersistentVolumeClaim web/data")

		fail(g, false)
		g.wait(time.Minute)
		g.expectClaims("dev", 2, "data")
	}
}

func TestAReleaseOfAnObjectionDoesNotCoverAnOutage(t *testing.T) {
	for cause, fail := range guardOutages {
		g := newGuardedWorld(t, "", claimSet{"data1": false, "data2": false}, "dev")
		g.publish(claimSet{"data2": false})
		g.settle()
		g.commands.Pause = &record.Pause{}
		g.releaseShown("dev")
		g.settle()
		g.claims["dev"]["data2"], g.commands.Pause = true, nil
		fail(g, true)
		g.wait(time.Minute)
		g.expect("dev", status.Guarded, cause)

		g.claims["dev"]["data2"] = false
		fail(g, false)
		g.wait(time.Minute)
		g.expectClaims("dev", 2, "data2")
	}
}

func TestAReleaseInAnOutageEndsOnceAGuardHasObjected(t *testing.T) {
	for cause, fail := range guardOutages {
		for _, rollsBack := range []bool{false, true} {
			g := newGuardedWorld(t, "", claimSet{"data": false}, "dev")
			if rollsBack {
				g.publish(claimSet{"data": false})
				g.settle()
			}
			fail(g, true)
			g.claims["dev"]["data"] = true
			if rollsBack {
				g.tell("dev", record.RollBack)
			} else {
				g.publish(claimSet{"data": false})
			}
			g.settle()
			g.expect("dev", status.Guarded, cause)
			g.release(inCharts, "dev") // It is not among what was shown, so any deletion fails the test.
			for _, step := range []struct {
				fails bool
				says  string
			}{{false, "to create it again"}, {true, cause}} {
				fail(g, step.fails)
				g.restart()
				g.settle()
				g.expect("dev", status.Guarded, step.says)
			}
		}
	}
}

func TestARollbackThatWaitsIsNotCalledASync(t *testing.T) {
	g := newGuardedWorld(t, "", claimSet{"data": true}, "dev", "prod")
	g.publish(claimSet{"data": true})
	g.settle()
	g.app("dev").crashes = true
	g.releaseShown("dev")
	g.settle()
	g.tell("dev", record.RollBack)
	g.settle()
	g.expect("dev", status.Guarded, "the rollback waits")
	g.expect("prod", status.RolloutHalted, "chart 1 -> 2 was rolled back by ann")
}
