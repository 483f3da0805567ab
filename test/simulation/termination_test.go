package simulation_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// hungWorld has a sync that runs, and goes on running.
func hungWorld(t *testing.T, terminations string) (*world, *application) {
	t.Helper()
	w := deployedWorld(t, charts("split", "", "")+", terminations: ["+terminations+"]", "dev")
	w.bump("dev")
	w.hang()
	w.expectStarted("dev:2")
	return w, w.app("dev")
}

// passAt runs one pass with nothing else moving.
func (w *world) passAt(moment time.Time) decide.Action {
	w.now = moment
	w.deliver(len(w.setEvents), len(w.appEvents))
	w.pass(never)
	return w.last.Decisions[0].Action
}

func TestShortestTimeoutEndsTheSyncOnATimer(t *testing.T) {
	w, a := hungWorld(t, "{name: long, timeout: 1h}, {name: short, timeout: 10m}")
	deadline := a.Operation.StartedAt.Add(10 * time.Minute)
	w.restart()
	if action := w.passAt(deadline.Add(-time.Millisecond)); action != decide.None || !w.last.Wake.Equal(deadline) || len(w.last.Queries) > 0 {
		t.Fatalf("inside the timeout: %q, %+v", action, w.last)
	}
	if action := w.passAt(deadline); action != decide.Terminate {
		t.Fatalf("at the deadline: %q", action)
	}

	w.editOperation(a, func(op *observed.Operation) { op.Phase = observed.Running })
	if action := w.passAt(deadline.Add(time.Second)); action != decide.Terminate {
		t.Errorf("after Argo CD overwrote the request: %q", action)
	}
	w.settle()
	w.expect("dev", status.TimedOut, `rule "short" ended the sync after 10m0s`)
	w.expectStarted("")
}

func TestDecisionToTerminateDoesNotPassToTheNextSync(t *testing.T) {
	w, a := hungWorld(t, "{name: stuck, timeout: 10m}")
	w.passAt(w.now.Add(time.Hour))
	w.stepOperation(a)
	w.syncByHand(a)
	w.stepOperation(a)
	if action := w.passAt(w.now); action != decide.None {
		t.Errorf("the newer sync gets %q", action)
	}
}

func TestParkedTimeDoesNotCount(t *testing.T) {
	w, a := hungWorld(t, "{name: stuck, timeout: 10m}")
	started := a.Operation.StartedAt
	w.editOperation(a, func(op *observed.Operation) { op.Parked, op.Results = true, []observed.Result{{Applied: true}} })
	w.passAt(started.Add(4 * time.Minute))
	if action := w.passAt(started.Add(time.Hour)); action != decide.None {
		t.Fatalf("while parked: %q", action)
	}
	w.editOperation(a, func(op *observed.Operation) { op.Parked = false })
	w.passAt(started.Add(time.Hour))
	if want := started.Add(time.Hour + 6*time.Minute); !w.last.Wake.Equal(want) {
		t.Errorf("the deadline is %s, want %s", w.last.Wake, want)
	}
}

func TestResourceClockRunsFromWhenTheStatusWasFirstSeen(t *testing.T) {
	w, a := hungWorld(t, "{name: stuck, resources: [{kind: Deployment, status: Degraded, timeout: 1m}]}")
	deployment := manifest.Object{Group: "apps", Kind: "Deployment", Name: "api"}
	w.editOperation(a, func(op *observed.Operation) { op.Results = []observed.Result{{Object: deployment, Applied: true}} })
	report := func(after time.Duration, status rule.Health) decide.Action {
		w.restart()
		w.passAt(w.now.Add(after))
		w.answerFirst(objectHealth(observed.ObjectHealth{Object: deployment, Status: status}))
		return w.passAt(w.now)
	}
	for i, step := range []struct {
		after  time.Duration
		status rule.Health
		want   decide.Action
	}{
		{time.Hour, rule.Degraded, decide.None},
		{time.Minute, rule.Progressing, decide.None},
		{time.Second, rule.Degraded, decide.None},
		{59 * time.Second, rule.Degraded, decide.None},
		{time.Second, rule.Degraded, decide.Terminate},
	} {
		if got := report(step.after, step.status); got != step.want {
			t.Fatalf("step %d: %q, want %q", i, got, step.want)
		}
	}
	w.expect("dev", status.Terminating, `rule "stuck" ended the sync: Deployment api was Degraded for 1m0s`)
}

func TestSupersede(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*world)
		started string
	}{
		"newer chart":     {func(w *world) { w.bump("dev") }, "dev:3"},
		"withdrawn chart": {func(w *world) { w.head.chart = 1; w.head.message++; w.poll("dev") }, "dev:1"},
		"held values":     {func(w *world) { w.head.message++; w.commit(true); w.poll("dev") }, ""},
		"paused":          {func(w *world) { w.commands.Pause = &record.Pause{}; w.bump("dev") }, ""},
		"a person's sync": {func(w *world) {
			w.editOperation(w.app("dev"), func(op *observed.Operation) { op.Key, op.Purpose, op.Automated = "by hand", "", false })
			w.bump("dev")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, a := hungWorld(t, "{name: newer, supersede: true}")
			c.arrange(w)
			running := a.Operation.Key
			w.hang()
			w.hang()
			w.expectStarted(c.started)
			if left := a.Operation.Key == running && a.Operation.Phase == observed.Running; left != (c.started == "") {
				t.Errorf("the operation is now %+v", a.Operation)
			}
		})
	}
}

func TestAFirstDeploymentIsSupersededOnlyByWhatItMayStartOn(t *testing.T) {
	const fields = ", terminations: [{name: newer, supersede: true}]"
	w := newWorld(t, charts("split", "", "")+fields, "dev")
	w.hang()
	w.expectStarted("dev:1")
	w.bump("dev")
	w.hang()
	w.hang()
	w.expectStarted("dev:2")

	w = deployedWorld(t, charts("split", "", "approval: true")+fields, "prod1")
	joiner := w.add("prod2", map[string]string{"env": "prod"})
	w.store(joiner)
	w.hang()
	w.approve()
	w.hang()
	w.expectStarted("prod2:1")
	running := joiner.Operation.Key
	w.head.chart++
	w.pollAll()
	w.hang()
	w.hang()
	if w.expectStarted(""); joiner.Operation.Key != running || joiner.Operation.Phase != observed.Running {
		t.Errorf("a chart that its wave has not approved leaves the operation %+v", joiner.Operation)
	}
}

func TestAutoSyncAheadOfTheStatusIsNotSuperseded(t *testing.T) {
	w := deployedWorld(t, "classes: [{name: all, changes: [any]}], terminations: [{name: newer, supersede: true}]", "dev")
	a := w.app("dev")
	w.policy.AgentStarts, a.AutoSync = false, true
	w.bump("dev")
	w.head.chart++
	w.request(a, observed.Operation{Key: "retry", Automated: true, Sources: w.head.inputs().Sources})
	w.hang()
	w.expect("dev", status.Syncing, "started by Argo CD")
	if started := w.records["dev"].Attempt.StartedAt; !started.Equal(a.Operation.StartedAt) {
		t.Errorf("the record dates the running sync %s", started)
	}

	w.bump("dev")
	w.hang()
	// No auto-sync has followed, as on Argo CD 2.14 with several sources, so the result has to go too.
	if a.outcome != observed.Terminating || a.Operation != nil {
		t.Errorf("with a newer chart, the sync has ended as %s, and left %+v", a.outcome, a.Operation)
	}
}

func TestGatesGetTheirAnswersWhileTheSyncToSupersedeRuns(t *testing.T) {
	always := document.Document{"spec": map[string]any{"syncWindows": []any{
		map[string]any{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": []any{"*"}},
	}}}
	for name, c := range map[string]struct {
		fields  string
		windows window.Windows
	}{
		"a window of another project": {"prune: true", window.Of(always)},
		"a guard":                     {guardsData, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, anyChange("any")+", terminations: [{name: newer, supersede: true}], "+c.fields, "dev")
			w.bump("dev")
			w.hang()
			w.otherWindows = c.windows
			w.bump("dev")
			w.hang()
			w.hang()
			w.expectStarted("dev:2 dev:3")
		})
	}
}

func TestGuardedFixOfAHungSyncCanBeReleased(t *testing.T) {
	w := deployedWorld(t, anyChange("any")+", terminations: [{name: newer, supersede: true}], "+guardsData, "dev")
	w.bump("dev")
	w.hang()
	w.alwaysAnswer(aboutEffects, guardVerdict(guard.Verdict{Objection: "it would delete data"}))
	w.bump("dev")
	w.hang()
	w.expect("dev", status.Syncing, "it would delete data")
	w.release(record.ReleaseOptions{}, "dev")
	w.hang()
	w.hang()
	w.expectStarted("dev:2 dev:3")
}
