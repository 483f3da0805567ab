package simulation_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// missingWorld has a chart that is deployed in dev, which is Missing because held values would add an object.
func missingWorld(t *testing.T, fields string) *world {
	t.Helper()
	w := deployedWorld(t, fields, "dev", "prod")
	w.saysMissing = true
	w.holdValues()
	w.publishChart()
	w.expectStarted("dev:2")
	return w
}

func (w *world) breakTrees() {
	w.alwaysAnswer(aboutExisting, noAnswer("the token has expired"))
}

// treesRead counts those of a minute.
func (w *world) treesRead(name string) (count int) {
	for range 60 {
		w.round(true)
		count += w.asked(aboutExisting, name)
	}
	return count
}

func TestHealthBehindMissingIsReadAgainBeforeASync(t *testing.T) {
	const unordered = `classes: [{name: charts, changes: [chart_version], onMixed: split}],
		dependencies: [{name: order, application: {matchLabels: {env: prod}}, requires: [{application: dev}]}]`
	for reason, fields := range map[status.Reason]string{status.EarlierWave: charts("split", "", ""), status.RequirementNotMet: unordered} {
		t.Run(string(reason), func(t *testing.T) {
			w := deployedWorld(t, fields, "dev", "prod")
			w.saysMissing, w.commands.Pauses = true, map[string]record.Pause{"prod": {Until: w.now.Add(time.Hour)}}
			w.holdValues()
			w.publishChart()
			w.expectStarted("dev:2")

			w.passAt(w.now.Add(time.Minute)) // This read is the last for a minute.
			w.hang()
			w.app("dev").crashes = true
			w.turn("dev", rule.Progressing)
			w.commands.Pauses = nil
			w.hang()
			w.expectStarted("")
			w.expect("prod", reason, "is Progressing")

			w.app("dev").crashes = false
			w.wait(time.Minute)
			w.expectStarted("prod:2")
		})
	}
}

func TestASoakLooksBehindMissing(t *testing.T) {
	w := missingWorld(t, charts("split", "soak: 3m", ""))
	w.passAt(w.now.Add(time.Minute)) // Without a soak, this read is the last for a minute.
	w.hang()
	w.app("dev").crashes, w.app("dev").health = true, rule.Progressing
	w.hang()
	w.hang()
	w.app("dev").crashes = false
	w.settle()
	w.expect("prod", status.Soaking, "it has started again, because dev was Progressing")
	w.wait(3 * time.Minute)
	w.expectStarted("prod:2")
}

func TestMissingDoesNotRestartTheSoakOfAnotherClass(t *testing.T) {
	w := missingWorld(t, "classes: ["+class("charts", "chart_version", "split", "soak: 10m", "")+","+class("images", "image", "split", "", "")+"]")
	w.wait(5 * time.Minute)
	w.head.image++
	w.settle()
	w.expectStarted("dev:2 prod:1")
	w.wait(3 * time.Minute)
	w.expectStarted("prod:2")
}

func TestHealthThatCannotBeReadIsNoFailure(t *testing.T) {
	for note, blind := range map[string]func(*world){
		"the token has expired":  (*world).breakTrees,
		"has no Argo CD account": func(w *world) { w.offline = true },
	} {
		t.Run(note, func(t *testing.T) {
			w := missingWorld(t, charts("split", "", "approval: true")+", terminations: [{name: slow, timeout: 5m}]")
			blind(w)
			w.wait(time.Minute)
			w.approve()
			w.wait(time.Hour)
			w.expect("dev", status.ManualChange, note)
			w.expectStarted("")

			w.intercept, w.offline = nil, false
			w.wait(time.Minute)
			w.expectStarted("prod:2")
		})
	}
}

func TestNothingIsCreatedUntilTheTreeIsRead(t *testing.T) {
	w := newWorld(t, charts("hold", "", ""), "dev", "prod")
	w.saysMissing = true
	w.app("prod").live.apply(content{chart: 7})
	w.app("prod").health = rule.Healthy
	w.breakTrees()
	w.settle()
	w.expect("prod", status.Refreshing, "the token has expired")
	w.intercept = nil
	w.wait(time.Minute)
	w.expectStarted("dev:1")
	w.expect("prod", status.UnknownBaseline, "")
}

func TestAdoptionKeepsTheHistoryOfObjectsThatAllDiffer(t *testing.T) {
	w := deployedWorld(t, charts("split", "", ""), "dev")
	w.saysMissing = true
	w.commitValues(func(v *values) { v.setting, v.password = 2, 2 })
	w.poll("dev")
	w.forgetAgent()
	w.restart()
	w.settle()
	w.expect("dev", status.ManualChange, "")
	w.publishChart()
	w.expectStarted("dev:2")
}

func TestTreesAreReadLessOftenAsAWaitGoesOn(t *testing.T) {
	for health, most := range map[rule.Health]int{rule.Progressing: 6, rule.Suspended: 1, rule.Healthy: 1} {
		w := missingWorld(t, charts("split", "", "approval: true"))
		w.head.chart++
		w.pollAll()
		w.app("dev").crashes = true
		w.settle()
		w.turn("dev", health)
		w.wait(5 * time.Minute)
		if count := w.treesRead("dev"); count == 0 || count > most {
			t.Errorf("the tree of an Application that is %s is read %d times a minute", health, count)
		}
	}
}

func TestTreesWaitForASyncThatCannotBeRendered(t *testing.T) {
	w := missingWorld(t, charts("split", "", "approval: true"))
	w.alwaysAnswer(aboutPins, refusal("no such commit"))
	w.approve()
	w.wait(5 * time.Minute)
	if count := w.treesRead("dev"); count > 1 {
		t.Errorf("the tree is read %d times a minute", count)
	}
	for range 20 {
		w.round(true)
		w.expect("prod", status.ComparisonFailed, "no such commit")
	}
}

func TestHealthBehindMissingIsNotThatOfTheClusterBefore(t *testing.T) {
	w := missingWorld(t, charts("split", "", "approval: true"))
	w.restart() // So that the tree has only just been read.
	for range 8 {
		w.round(true)
	}
	a := w.app("prod")
	a.destination.Name, a.destination.Server = "", "https://empty"
	a.live, a.compared, a.comparison = cluster{content: a.live.content, writes: a.live.writes + 1}, release{}, nil
	w.setHealth(a, rule.Missing)
	w.poll("prod")
	w.appEvents = w.appEvents[len(w.appEvents)-1:] // The agent sees only the finished comparison.
	for range 8 {
		w.round(true)
	}
	if health := cmp.Or(w.status("prod").Health, a.Health); health != rule.Missing {
		t.Errorf("it is %s in a cluster that has none of its objects:\n%s", health, w.statuses())
	}
}
