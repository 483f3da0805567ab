package simulation_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// claimSet has the names of some claims, and for each whether it has Force and Replace.
type claimSet map[string]bool

func claim(name string) manifest.Object {
	return manifest.Object{Kind: "PersistentVolumeClaim", Namespace: "web", Name: name}
}

func (c claimSet) manifestOf(name string) document.Document {
	isReplaced, exists := c[name]
	if !exists {
		return nil
	}
	m := manifestOf(claim(name), nil)
	if isReplaced {
		m.Set("Force=true,Replace=true", "metadata", "annotations", "argocd.argoproj.io/sync-options")
	}
	return m
}

func (c claimSet) outside(other claimSet) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if _, isThere := other[name]; !isThere {
			names = append(names, name)
		}
	}
	return names
}

// guardedWorld adds claims to the charts of a world, and has the real guards judge them. The guard holds all but one named "scratch".
// It fails the test when an operation of the agent's deletes a guarded claim that no release has covered.
type guardedWorld struct {
	*world
	charts map[int]claimSet
	claims map[string]claimSet
	// intents and left have, by key, each operation of the agent's and the claims that a sync did not prune.
	intents map[string]record.Intent
	left    map[string][]string
	// shown has, for each Application, all that a person was told before a release.
	shown map[string]string
	// unjudged has the rollouts, and the rollbacks and undos, that a person has released in the face of an error.
	unjudged map[string]bool
	// down makes the Argo CD API fail the guards' queries.
	down bool
}

func newGuardedWorld(t testing.TB, settings string, first claimSet, names ...string) *guardedWorld {
	const guards = `prune: true, guards: [{name: data, hold: [{kind: PersistentVolumeClaim, name: "data*", actions: [delete]}]}]`
	fields := strings.Replace(chartsWith(settings, "", "", "", guards), "chart_version", "chart_version, image", 1)
	g := &guardedWorld{
		world: deployedWorld(t, fields, names...), charts: map[int]claimSet{1: first}, claims: map[string]claimSet{},
		intents: map[string]record.Intent{}, left: map[string][]string{}, shown: map[string]string{}, unjudged: map[string]bool{},
	}
	for _, name := range names {
		g.claims[name] = claimSet{}
		maps.Copy(g.claims[name], first)
	}
	g.intercept, g.onStart, g.onApply, g.beforePass = g.judge, g.applyClaims, g.pruneClaims, g.reportClaims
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
	if q.topic != aboutEffects {
		return nil
	} else if g.down {
		return noAnswer("no route")
	}
	live, desired := g.claims[q.application], g.charts[g.app(q.application).compared.chart]
	var resources []manifest.Resource
	for _, name := range slices.Concat(slices.Collect(maps.Keys(live)), desired.outside(live)) {
		resources = append(resources, manifest.Resource{Object: claim(name), Live: live.manifestOf(name), Desired: desired.manifestOf(name)})
	}
	verdict, err := q.sync.Judge(func(inputs change.Inputs) (render manifest.Render, _ error) {
		if !inputs.SameInline(q.sync.Desired) {
			return nil, errors.New("inline settings are pinned")
		}
		chart := g.charts[releaseOf(inputs).chart]
		for name := range chart {
			render = append(render, chart.manifestOf(name))
		}
		return render, nil
	}, guard.Cluster{Resources: slices.Values(resources)})
	return guardVerdict(verdict, err)
}

// applyClaims is at the start of a sync, so that one which fails has applied them too.
func (g *guardedWorld) applyClaims(a *application, intent record.Intent) {
	if g.intents[intent.ID] = intent; intent.Purpose.IsRepairOrPrune() {
		return
	}
	live := g.claims[a.Name.Name]
	for name, isReplaced := range g.charts[releaseOf(intent.Inputs).chart] {
		if wasReplaced, exists := live[name]; exists && (isReplaced || wasReplaced) {
			isAgreed := g.unjudged[a.Name.Name+" after "+g.records[a.Name.Name].Attempt.Key] ||
				intent.Purpose == record.Rollout && g.unjudged[fmt.Sprint(a.Name.Name, " chart ", releaseOf(intent.Inputs).chart)]
			g.delete(a, intent, name, isAgreed)
		}
		live[name] = isReplaced
	}
}

func (g *guardedWorld) pruneClaims(a *application, op observed.Operation, applied content) {
	intent, isAgents := g.intents[op.Key]
	for _, name := range g.claims[a.Name.Name].outside(g.charts[applied.chart]) {
		switch {
		case !isAgents:
			delete(g.claims[a.Name.Name], name)
		case intent.DefersPruning:
			g.left[op.Key] = append(g.left[op.Key], name)
		case op.Full() || slices.Contains(intent.Objects, claim(name)):
			g.delete(a, intent, name, false)
		}
	}
}

// delete takes isAgreed for an operation that a person has let go although the guards could not judge it. That never covers a prune.
func (g *guardedWorld) delete(a *application, intent record.Intent, name string, isAgreed bool) {
	shown := g.shown[a.Name.Name]
	if name != "scratch" && !isAgreed && !strings.Contains(shown, "web/"+name) {
		g.t.Errorf("a %s to %v deletes %s of %s, and people have only released %q\nsyncs: %s", intent.Purpose, releaseOf(intent.Inputs), name, a.Name.Name, shown, g.started)
	}
	delete(g.claims[a.Name.Name], name)
}

// reportClaims adds them to the Applications that the agent sees.
func (g *guardedWorld) reportClaims() {
	for name, seen := range g.seenApps {
		if offer := g.records[name].Offer; offer != nil && offer.Guarded != "" && !offer.Unjudged {
			delete(g.unjudged, name+" chart "+offer.Revisions[0])
		}
		desired := g.charts[releaseOf(seen.Desired).chart]
		objects := []manifest.Object{configMap, secret}
		for _, name := range desired.outside(nil) {
			objects = append(objects, claim(name))
		}
		seen.Objects, seen.LeftOver = hashesOf(objects...), nil
		for _, name := range g.claims[name].outside(desired) {
			seen.LeftOver = append(seen.LeftOver, claim(name))
		}
		if seen.Operation != nil && seen.Operation.Phase == observed.Succeeded {
			op := *seen.Operation
			op.Results = slices.DeleteFunc(slices.Clone(op.Results), func(r observed.Result) bool { return r.Left })
			for _, name := range g.left[op.Key] {
				op.Results = append(op.Results, observed.Result{Object: claim(name), Left: true})
			}
			seen.Operation = &op
		}
		g.seenApps[name] = seen
	}
}

func (g *guardedWorld) releaseShown(names ...string) {
	for _, name := range names {
		offer := g.records[name].Offer
		if offer == nil {
			continue
		}
		if g.shown[name] += fmt.Sprint(offer.Guarded, offer.Deletion); strings.Contains(offer.Guarded, "cannot") {
			g.unjudged[name+" chart "+offer.Revisions[0]] = true
		}
		if offer.Deletion != nil && strings.Contains(offer.Deletion.Objection, "cannot") {
			g.unjudged[name+" after "+g.records[name].Attempt.Key] = true
		}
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
	g.onStart = func(a *application, intent record.Intent) {
		if g.applyClaims(a, intent); a.Name.Name == "prod" && intent.Purpose == record.Rollout {
			g.claims["prod"]["data"] = true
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

func TestNoAutomaticOperationDeletesAGuardedObject(t *testing.T) {
	t.Parallel()
	const runs, bursts = 80, 30
	reached := map[string]int{}
	seeded.Run(t, runs, func(r *rand.Rand) {
		names := []string{"dev", "prod1", "prod2"}
		g := newGuardedWorld(t, "degradedGrace: 2s, onFailure: "+seeded.Pick(r, "halt", "rollback", "rollback"), claimSet{"data001": false}, names...)
		s := &simulation{world: g.world, random: r}
		for range bursts {
			g.disturb(r)
			for range r.IntN(30) {
				s.stepAtRandom(seeded.Pick(r, g.apps...), 45+r.IntN(955))
			}
			for range r.IntN(20) {
				g.round(true)
			}
			for _, stored := range g.records {
				if stored.Offer != nil && stored.Offer.Deletion != nil {
					reached[strings.Join(strings.Fields(stored.Offer.Deletion.Summary)[:2], " ")]++
				}
			}
		}

		// People can always get a good chart through, and have all else pruned.
		g.down, g.head.image = false, bursts+2
		chart := g.publish(nil)
		isBehind := func(a *application) bool { return a.live.chart != chart || len(g.claims[a.Name.Name]) > 0 }
		for round := 0; round < 10*roundsToSettle && slices.ContainsFunc(g.apps, isBehind); round++ {
			if g.round(true); round%20 == 19 {
				g.releaseShown(names...)
			}
		}
		for _, name := range names {
			g.expectClaims(name, chart, "")
		}
	})
	if t.Logf("What has waited for a person: %v", reached); len(reached) < 4 {
		t.Error("a rollback, an undo, a prune or a kept object has never waited")
	}
}

func (g *guardedWorld) disturb(r *rand.Rand) {
	switch a := seeded.Pick(r, g.apps...); r.IntN(16) {
	case 0, 1, 2, 3:
		claims := claimSet{seeded.Pick(r, "scratch", fmt.Sprintf("data%03d", len(g.charts)+1)): r.IntN(6) == 0}
		for _, name := range g.claims[a.Name.Name].outside(nil) {
			if r.IntN(8) > 0 {
				claims[name] = r.IntN(12) == 0
			}
		}
		chart := g.publish(claims)
		if g.sick[chart] = r.IntN(8) == 0; r.IntN(2) == 0 {
			a.refusesChart = chart
		}
	case 4, 5:
		if i := slices.IndexFunc(g.apps, func(a *application) bool { return a.outcome != observed.Succeeded && a.lastFull != "" }); i >= 0 {
			a, g.down = g.apps[i], r.IntN(3) == 0
		}
		g.head.chart, g.head.image = a.deployed.chart, a.deployed.image
		g.editByHand(a) // A part of what is reverted is live.
		g.pollAll()
	case 6:
		g.head.image++
	case 7, 8:
		if stored := g.records[a.Name.Name]; stored.Offer != nil {
			g.releaseShown(a.Name.Name)
		}
	case 9, 10:
		g.tell(a.Name.Name, record.RollBack)
	case 11:
		g.tell(a.Name.Name, record.Resume)
	case 12:
		g.restart()
	default:
		g.down = !g.down && r.IntN(2) == 0
	}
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
		if g.round(true); g.records["dev"].Offer != nil {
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
	g.expect("prod", status.EarlierWave, "dev has yet to roll back")
}
