package simulation_test

import (
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A new status is a write to the Application, which wakes a controller whose cache has lost the last one.
func TestStatusChangesOnceWhenArgoCDLeavesARequestUntouched(t *testing.T) {
	for task, request := range map[string]func(*world, *application){
		"begin the sync": func(w *world, a *application) { w.request(a, observed.Operation{Key: "sync", By: "a person"}) },
		"refresh it":     func(_ *world, a *application) { a.Refreshing = true },
		"compare it":     func(_ *world, a *application) { a.spec.message++ },
	} {
		t.Run(task, func(t *testing.T) {
			w := deployedWorld(t, charts("hold", "", ""), "dev")
			request(w, w.app("dev"))
			w.store(w.app("dev"))
			w.deliver(0, len(w.appEvents))
			messageAt := func(moment time.Time) string {
				w.now = moment
				w.pass(never)
				return w.status("dev").Message
			}

			requested := w.now
			if early := messageAt(requested); strings.Contains(early, "application controller") {
				t.Errorf("at once, the status says %q", early)
			}
			if wait := w.last.Wake.Sub(requested); wait != 10*time.Second {
				t.Fatalf("the next pass is due after %s, want 10s", wait)
			}
			late := messageAt(w.last.Wake)
			if !strings.Contains(late, "over 10s to "+task) {
				t.Errorf("when overdue, the status says %q", late)
			}
			if later := messageAt(w.now.Add(time.Hour)); later != late {
				t.Errorf("the status changes again, from %q to %q", late, later)
			}
		})
	}
}
