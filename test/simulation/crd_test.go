package simulation_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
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

// refreshesOf counts those of two minutes.
func (w *world) refreshesOf(name string) (count int) {
	for range 120 {
		w.round(true)
		for _, refresh := range w.last.Refreshes {
			if refresh.Name.Name == name {
				count++
			}
		}
	}
	return count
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

func TestRefreshesForACRDAreFew(t *testing.T) {
	for name, c := range map[string]struct {
		prepare     func(*world, *application)
		least, most int
	}{
		"no known cause":              {func(*world, *application) {}, 4, 7},
		"Argo CD's clock is behind":   {func(w *world, _ *application) { w.skew = -15 * time.Second }, 4, 9},
		"another object is the cause": {func(_ *world, dev *application) { dev.Objects = hashesOf(configMap, secret) }, 1, 1},
		"the CRD is the cause": {func(w *world, dev *application) {
			crd := manifest.Object{Kind: "CustomResourceDefinition", Name: "widgets.example.com"}
			dev.Objects = hashesOf(crd)
			w.alwaysAnswer(aboutCauses, objectHealth(observed.ObjectHealth{Object: crd, Status: rule.Progressing}))
		}, 4, 7},
		"a dry run": {func(w *world, dev *application) {
			w.wait(time.Hour)
			dev.Operation = &observed.Operation{Key: "dry", DryRun: true, Phase: observed.Succeeded, FinishedAt: w.stamp()}
			w.store(dev)
		}, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := crdWorld(t, rule.Progressing)
			c.prepare(w, w.app("dev"))
			if count := w.refreshesOf("dev"); count < c.least || count > c.most {
				t.Errorf("dev is refreshed %d times, want %d to %d", count, c.least, c.most)
			}
		})
	}
}

func TestACRDThatARepairRecreatesIsReadAgain(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", "")+corrects, "dev")
	dev := w.app("dev")
	dev.HasCRD, dev.crashes = true, true
	w.wait(time.Hour)
	w.onApply = func(*application, observed.Operation, content) { dev.health, dev.unwatched = rule.Progressing, true }
	w.editByHand(dev)
	for range 10 {
		w.round(true)
	}
	if dev.Health != rule.Progressing || dev.Operation.IsRepairOrPrune() {
		t.Fatalf("the repair has not ended: dev is %s", dev.Health)
	}
	dev.health = rule.Healthy
	if w.settle(); dev.Health != rule.Healthy {
		t.Errorf("dev is still %s", dev.Health)
	}
}
