package simulation_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// follow collects the transitions of one Application.
func (w *world) follow(name string) (since func() string) {
	var seen []string
	w.afterDecide = func(_ decide.Input, out decide.Output) {
		for _, d := range out.Decisions {
			for _, transition := range slices.Concat(d.Transitions.OnAction, d.Transitions.OnStatus) {
				if d.Application.Name.Name == name {
					seen = append(seen, fmt.Sprintf("%s %s: %s", transition.Kind, transition.Reason, transition.Message))
				}
			}
		}
	}
	return func() string {
		defer func() { seen = nil }()
		return strings.Join(seen, "\n")
	}
}

func TestEachTransitionComesOnce(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "approval: true")+", drift: {name: watch, mode: warn}", "prod")
	transitions := w.follow("prod")
	const approve = "run: argosync approve argocd/web --wave prod"
	for _, step := range []struct {
		name string
		do   func()
		want string
	}{
		{"nothing", func() {}, ""},
		{"an edit", func() { w.editByHand(w.app("prod")) }, "Drifted DriftDetected: ConfigMap web/settings"},
		{"a chart", func() { w.bump("prod") }, "Held AwaitingApproval: chart 1 -> 2: " + approve},
		{"a restart", w.restart, "Held AwaitingApproval: chart 1 -> 2: " + approve},
		{"an approval", func() { w.broken[2] = true; w.approve() }, "Started SyncStarted: chart 1 -> 2\nFailed SyncFailed: the sync of chart 1 -> 2 failed: the hook failed"},
		{"a restart after a failure", w.restart, ""},
	} {
		step.do()
		w.settle()
		if got := transitions(); !strings.HasPrefix(got, step.want) || strings.Count(got, "\n") != strings.Count(step.want, "\n") || step.want == "" && got != "" {
			t.Errorf("after %s:\n%s\nwant:\n%s", step.name, got, step.want)
		}
	}
}

func TestAFailedWriteHasNoTransitionOfItsOwn(t *testing.T) {
	held := status.Status{Version: status.Version, State: status.Held, Reason: status.ManualChange}
	d := decide.Decision{Application: &observed.Application{}, Action: decide.Start, Status: held, Transitions: report.Transitions{
		OnAction: []report.Transition{{Kind: report.Started}}, OnStatus: []report.Transition{{Kind: report.Held}},
	}}
	d.WriteFailed(errors.New("forbidden"))
	if d.Status.Reason != status.WriteFailed || d.Status.Message != "forbidden" || len(d.Transitions.OnAction)+len(d.Transitions.OnStatus) > 0 {
		t.Errorf("got %+v with %+v", d.Status, d.Transitions)
	}
}
