package simulation_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func charts(onMixed, dev, prod string) string {
	return "classes: [" + class("charts", "create, chart_version", onMixed, dev, prod) + "]"
}

// bump publishes a chart, of which only the named Application hears.
func (w *world) bump(name string) {
	w.head.chart++
	w.poll(name)
}

func TestSecondChangeStartsFromTheFirstWave(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "approval: true"), "dev", "staging", "prod")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 staging:2")

	w.approve()
	w.bump("prod")
	w.settle()
	w.expectStarted("dev:3 staging:3")
	w.expect("prod", status.AwaitingApproval, "argosync approve argocd/web --wave prod")

	w.approve()
	w.settle()
	w.expectStarted("prod:3")
}

func TestApprovalDoesNotReturnWithItsChange(t *testing.T) {
	w := deployedWorld(t, charts("hold", "soak: 1h", "approval: true"), "dev", "prod")
	w.bump("prod")
	w.settle()
	w.approve()
	w.head.chart = 1
	w.poll("prod")
	w.settle()
	w.head.chart = 2
	w.poll("prod")
	w.settle()
	w.now = w.now.Add(time.Hour)
	w.settle()
	w.expect("prod", status.AwaitingApproval, "")
}

func TestSoakSurvivesARestartAndEndsOnATimer(t *testing.T) {
	w := deployedWorld(t, charts("hold", "soak: 10m", ""), "dev", "prod")
	w.bump("dev")
	w.settle()
	until := w.records["dev"].HealthySince.Add(10 * time.Minute)
	w.restart()
	w.settle()
	w.expect("prod", status.Soaking, "wave dev soaks until "+record.FormatTime(until))
	if soak := w.last.Decisions[1].Status.Soak; soak == nil || soak.Wave != "dev" || until.Sub(soak.Until) >= time.Second {
		t.Errorf("the status has the soak %+v", soak)
	}
	if w.passAt(until.Add(-time.Millisecond)); !w.last.Wake.Equal(until) {
		t.Errorf("the next pass is at %s, want %s", w.last.Wake, until)
	}
	w.expectStarted("dev:2")
	w.now = until
	w.settle()
	w.expectStarted("prod:2")
}

func TestResumeLiftsARollback(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "any", "hold", "", "")+"]", "dev", "prod")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 prod:2")
	w.tell("prod", record.RollBack)
	w.settle()
	w.tell("prod", record.Resume)
	w.settle()
	w.expectStarted("prod:1 prod:2")
}

func TestFailureHaltsItsOwnWaveToo(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", `maxUpdate: "2"`), "prod1", "prod2", "prod3")
	w.sick[2] = true
	w.bump("prod1")
	w.settle()
	w.wait(rule.DefaultDegradedGrace)
	w.expect("prod1", status.Unhealthy, "Degraded")
	w.expect("prod3", status.RolloutHalted, "halted by prod1")
	w.expectStarted("prod1:2 prod2:2")

	w.bump("prod3")
	w.settle()
	w.expect("prod3", status.UpToDate, "")
	if slices.Contains(w.started, "prod3:2") {
		t.Errorf("the sick chart has spread: %s", w.started)
	}
}

func TestWithdrawnChangeIsUndone(t *testing.T) {
	w := deployedWorld(t, charts("split", "", ""), "dev", "prod")
	w.head.message++
	w.broken[2] = true
	w.bump("dev")
	w.settle()
	w.expect("dev", status.SyncFailed, "the hook failed")
	w.head.chart = 1
	w.poll("dev")
	w.settle()
	w.expectStarted("dev:2 dev:1")
	w.expect("dev", status.ManualChange, "")
	if live := w.app("dev").live; live.message != 1 {
		t.Errorf("the undo has shipped held values: %v", live)
	}
}

func TestRejectionOutlivesALostRecord(t *testing.T) {
	for name, broken := range map[string]bool{"after a success": false, "after a failure": true} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, charts("hold", "", ""), "dev")
			w.broken[2] = broken
			w.bump("dev")
			w.settle()
			w.tell("dev", record.RollBack)
			w.settle()
			clear(w.records)
			w.resumeAfterLoss()
			w.settle()
			w.expectStarted("dev:2 dev:1")

			w.bump("dev")
			w.settle()
			w.expectStarted("dev:3")
		})
	}
}

func TestPersonsSyncToAnOlderChartIsNotUndone(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	w.bump("dev")
	w.settle()
	w.head.chart = 1
	w.syncByHand(w.app("dev"))
	w.head.chart = 2
	w.settle()
	w.expect("dev", status.RolledBack, "by a person")
	w.expectStarted("dev:2")
}

func TestUnrelatedCommitCausesNoHoldAndStaysPinned(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	w.commit(false)
	w.bump("dev")
	w.settle()
	if deployed := w.app("dev").deployed; deployed != (release{chart: 2, commit: 1, image: 1, message: 1}) {
		t.Errorf("dev runs %v", deployed)
	}
	w.expect("dev", status.UpToDate, "")
}

func TestHolds(t *testing.T) {
	for name, c := range map[string]struct {
		prod    string
		arrange func(*world)
		reason  status.Reason
		message string
	}{
		"no wave":     {arrange: func(w *world) { w.app("dev").Labels["env"] = "qa" }, reason: status.EarlierWave, message: "dev is not in exactly one wave"},
		"closed wave": {prod: `maxUpdate: "0"`, reason: status.WaveClosed, message: "max_update 0"},
		"auto-sync":   {arrange: func(w *world) { w.app("prod").AutoSync = true }, reason: status.TakingOver},
		"queued":      {arrange: func(w *world) { w.set.Queued = map[string]bool{"prod": true} }, reason: status.TakingOver},
		"unhealthy":   {arrange: func(w *world) { w.app("dev").health, w.sick[2] = rule.Degraded, true }, reason: status.AwaitingRecovery},
		"pause":       {arrange: func(w *world) { w.commands.Pause = &record.Pause{Stamp: record.Stamp{Reason: "freeze"}} }, reason: status.Paused, message: "freeze"},
		"unknown baseline": {
			arrange: func(w *world) { w.app("prod").History = nil; w.forgetAgent() },
			reason:  status.UnknownBaseline, message: "sync the Application",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, charts("hold", "", c.prod), "dev", "prod")
			w.bump("prod")
			if c.arrange != nil {
				c.arrange(w)
			}
			w.restart()
			w.settle()
			w.expect("prod", c.reason, c.message)
			if slices.Contains(w.started, "prod:2") {
				t.Error("prod was started")
			}
		})
	}
}

func TestWhatCannotBeReadHoldsEverything(t *testing.T) {
	unreadable := errors.New("it has version 2")
	for reason, damages := range map[status.Reason][]func(*decide.Target){
		status.UnreadablePolicy: {func(t *decide.Target) { t.Policy, t.PolicyError = nil, unreadable }},
		status.UnreadableRecord: {
			func(t *decide.Target) { t.CommandsError = unreadable },
			func(t *decide.Target) { t.Members[0].RecordError = unreadable },
		},
	} {
		for _, damage := range damages {
			w := deployedWorld(t, charts("hold", "", ""), "dev")
			w.bump("dev")
			w.restart()
			input := w.input()
			damage(&input.Target)
			out := new(agent).decide(input)
			if d := out.Decisions[0]; d.Action != decide.None || d.Status.Reason != reason || len(out.Refreshes) > 0 {
				t.Errorf("want only %s, got %+v and %d refreshes", reason, d.Status, len(out.Refreshes))
			}
		}
	}
}

func TestSettledTargetAsksForNothing(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+", drift: {name: heal, mode: correct}, terminations: [{name: stuck, timeout: 1m}]", "dev", "prod")
	w.bump("dev")
	w.settle()
	before := w.records["prod"].Encode()
	w.restart()
	w.round(true)
	if out := w.last; len(out.Refreshes)+len(out.Queries) > 0 || !out.Wake.IsZero() || w.records["prod"].Encode() != before {
		t.Errorf("an idle pass wants %+v", out)
	}
}

func TestRequirements(t *testing.T) {
	const dependency = `classes: [{name: all, changes: [any]}], dependencies: [{name: db, application: {matchLabels: {tier: api}},
		requires: [{matchLabels: {tier: db}}], sameLabels: [cluster]}]`
	w := newWorld(t, dependency)
	for _, name := range []string{"api-a", "api-b", "api-c", "db-a", "db-b"} {
		tier, cluster, _ := strings.Cut(name, "-")
		w.add(name, map[string]string{"tier": tier, "cluster": cluster})
	}
	w.commands.Pauses = map[string]record.Pause{"db-a": {}}
	w.settle()
	w.expectStarted("db-b:1 api-b:1")
	w.expect("api-a", status.RequirementNotMet, "requires db-a, which is not deployed")
	w.expect("api-c", status.RequirementNotMet, "requires tier=db with cluster=c, and no Application matches")

	w.bump("api-b")
	w.settle()
	w.expectStarted("db-b:2 api-b:2")
}

func TestRequirementInALaterWaveIsACycle(t *testing.T) {
	w := newWorld(t, charts("hold", "", "")+`, dependencies: [{name: up, application: {matchLabels: {env: dev}}, requires: [{matchLabels: {env: prod}}]}]`, "dev", "prod")
	w.settle()
	w.expect("dev", status.DependencyCycle, "dev -> prod -> dev")
	w.expectStarted("")
}

func TestHaltEndsWithoutLettingTheFailedChartThrough(t *testing.T) {
	for _, names := range [][]string{{"dev", "prod1", "prod2", "prod3"}, {"dev1", "dev2"}} {
		w := deployedWorld(t, charts("hold", `maxUpdate: "2"`, `maxUpdate: "2"`), names...)
		failing, halted := names[len(names)/2-1], names[len(names)-1]
		w.commands.Pauses = map[string]record.Pause{halted: {}}
		w.bump(failing)
		w.settle()
		w.tell(failing, record.RollBack)
		w.settle()
		w.commands.Pauses = nil
		w.settle()
		w.expect(halted, status.RolloutHalted, "was rolled back")

		w.bump(failing)
		w.settle()
		w.expect(halted, status.UpToDate, "")
		if slices.Contains(w.started, halted+":2") {
			t.Errorf("the rejected chart has spread: %s", w.started)
		}
	}
}

func TestOnlyACommitThatMattersReplacesARejectedOne(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("all", "any", "hold", "", "")+"]", "dev")
	push := func(matters bool) {
		w.commit(matters)
		w.poll("dev")
		w.settle()
	}
	push(true)
	w.tell("dev", record.RollBack)
	w.settle()
	w.expectStarted("dev:1 dev:1")
	push(false)
	push(false)
	w.expect("dev", status.RolledBack, "")
	w.expectStarted("")
	push(true)
	w.expect("dev", status.UpToDate, "")
}

func TestCommitThatRendersMaskStaysVisible(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev")
	w.commitValues(func(v *values) { v.password++ })
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2")
	w.expect("dev", status.ManualChange, "")
}

func TestAnotherClassDoesNotRestartASoak(t *testing.T) {
	w := deployedWorld(t, "classes: ["+class("charts", "chart_version", "split", "soak: 10m", "")+","+class("images", "image", "split", "", "")+"]", "dev", "prod")
	w.bump("dev")
	for range 3 {
		w.settle()
		w.head.image++
		w.now = w.now.Add(4 * time.Minute)
	}
	w.settle()
	if live := w.app("prod").live; live.chart != 2 {
		t.Errorf("prod runs %v, and is %+v", live, w.status("prod"))
	}
}

func TestFailedSyncLeavesDriftUnchecked(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+", drift: {name: heal, mode: warn}", "dev")
	w.settle()
	checkedBefore := !w.status("dev").DriftUnchecked
	w.broken[2] = true
	w.bump("dev")
	w.settle()
	if !checkedBefore || !w.status("dev").DriftUnchecked {
		t.Errorf("checked before: %t; now %+v", checkedBefore, w.status("dev"))
	}
}

// A commit of a source that is followed makes every status stale, so the first wave is refreshed before the next goes on.
func TestASourceIsFollowedOnlyIfEachOfItsKindsIsAutomatic(t *testing.T) {
	for kinds, want := range map[string]bool{"values": false, "manifests": false, "values, manifests": true, "any": true} {
		w := newWorld(t, anyChange("chart_version, "+kinds), "dev", "prod")
		if kinds == "any" {
			w.setPolicy(anyChange(kinds))
		}
		w.layout = chartAndRef
		w.deployAll()
		w.commands.Pauses = map[string]record.Pause{"prod": {}}
		w.bump("dev")
		w.settle()
		w.commands.Pauses = nil
		w.commit(false)
		w.poll("prod")
		w.settle()
		if got := w.app("dev").compared.commit == w.head.commit; got != want {
			t.Errorf("with a class for %s, dev has heard of the commit: %t, want %t", kinds, got, want)
		}
	}
}
