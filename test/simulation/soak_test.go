package simulation_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// soakingWorld is halfway through dev's soak of ten minutes.
func soakingWorld(t *testing.T) *world {
	t.Helper()
	w := deployedWorld(t, charts("hold", "soak: 10m", ""), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2")
	w.wait(4 * time.Minute)
	return w
}

func TestAnythingButHealthyStartsTheSoakAgain(t *testing.T) {
	flap := func(health rule.Health) func(*world) {
		return func(w *world) {
			w.app("dev").health = health
			w.poll("dev")
			w.passAt(w.now)
			w.turn("dev", rule.Healthy)
		}
	}
	for why, disturb := range map[string]func(*world){
		"was Progressing": flap(rule.Progressing),
		"was Degraded":    flap(rule.Degraded),
		"was Suspended":   flap(rule.Suspended),
		"was Missing":     flap(rule.Missing),
		"was Unknown":     flap(rule.HealthUnknown),
		"was not Healthy for a moment": func(w *world) {
			w.app("dev").health = rule.Progressing
			w.poll("dev")
			w.turn("dev", rule.Healthy)
		},
		"was on a cluster that did not answer": func(w *world) {
			w.silent["dev"] = true
			w.settle()
			w.restart()
			w.round(true)
			w.expect("dev", status.ClusterUnreachable, "does not answer: no route")
			w.expect("prod", status.EarlierWave, "dev cannot be seen")
			w.silent["dev"] = false
		},
	} {
		t.Run(why, func(t *testing.T) {
			w := soakingWorld(t)
			disturb(w)
			w.settle()
			w.wait(7 * time.Minute)
			w.expect("prod", status.Soaking, "it has started again, because dev "+why)
			w.wait(2 * time.Minute)
			w.expectStarted("prod:2")
		})
	}
}

func TestASoakEndsOnlyWithAnAnswerFromItsCluster(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*world)
		reason  status.Reason
		message string
	}{
		"cut off at the end": {func(w *world) { w.silent["dev"] = true }, status.EarlierWave, "no route"},
		"Argo CD is down": {func(w *world) {
			w.intercept = func(question) reply { return noAnswer("refused") }
		}, status.Refreshing, "Argo CD does not answer: refused"},
	} {
		t.Run(name, func(t *testing.T) {
			w := soakingWorld(t)
			c.arrange(w)
			w.wait(time.Hour)
			w.expect("prod", c.reason, c.message)
			w.expectStarted("")
		})
	}
}

func TestASoakWithNoAccountGoesByHealthAndSaysSo(t *testing.T) {
	w := soakingWorld(t)
	w.offline = true
	w.settle()
	w.expect("prod", status.Soaking, "goes unnoticed")
	w.wait(10 * time.Minute)
	w.expectStarted("prod:2")
}
