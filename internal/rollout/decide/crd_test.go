package decide_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// crdWorld has just synced a chart with a CRD in dev. Argo CD has seen the given health, and looks again only if asked.
func crdWorld(t *testing.T, health rule.Health) *world {
	t.Helper()
	w := deployedWorld(t, charts("hold", "", ""), "dev", "prod")
	dev := w.app("dev")
	dev.HasCRD, dev.crashes = true, true
	w.head.chart++
	w.pollAll()
	w.hang()
	w.expectStarted("dev:2")
	for dev.Operation.Active() {
		w.stepOperation(dev)
	}
	w.turn("dev", health)
	dev.unwatched = true
	return w
}

func TestHealthOfACRDIsReadOnceItIsEstablished(t *testing.T) {
	for _, early := range []rule.Health{rule.Progressing, rule.Degraded} {
		t.Run(string(early), func(t *testing.T) {
			w := crdWorld(t, early)
			w.app("dev").health = rule.Healthy
			for range 10 {
				w.round(true)
			}
			w.expectStarted("prod:2")
		})
	}
}

func TestACRDThatABusyArgoCDSeesLateIsReadAgain(t *testing.T) {
	w := crdWorld(t, rule.Progressing)
	w.hang()
	w.expectStarted("")
	w.app("dev").health = rule.Healthy
	w.settle()
	w.expectStarted("prod:2")
}

func TestACRDThatStaysDegradedFailsAndIsLeftAlone(t *testing.T) {
	w := crdWorld(t, rule.Degraded)
	w.settle()
	w.wait(time.Minute)
	w.expectStarted("")
	if got := w.status("dev"); got.State != status.Failed {
		t.Errorf("dev is %s: %s", got.State, got.Message)
	}
	compared := w.app("dev").ComparedAt
	if w.settle(); w.app("dev").ComparedAt != compared {
		t.Error("the agent keeps asking for refreshes")
	}
}
