package agent

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func TestAPassThatPanicsHoldsOnlyItsTargetForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController(&agent{Options: Options{Log: slog.New(slog.DiscardHandler)}})
		defer c.queue.ShutDown()
		broken, other := observed.Ref{Name: observed.Name{Name: "broken"}}, observed.Ref{Name: observed.Name{Name: "other"}}
		holdOf := func(ref observed.Ref) (hold error) {
			c.passOrHold(ref, func(given error) bool { hold = given; return true })
			return hold
		}
		panickedAt := time.Now()
		if c.passOrHold(broken, func(error) bool { panic("a bug") }) {
			t.Error("the pass counts as a success")
		}
		if !errors.Is(holdOf(broken), errPanicked) || holdOf(other) != nil {
			t.Errorf("the target is held for %v, and the other for %v", holdOf(broken), holdOf(other))
		}
		if queued, _ := c.queue.Get(); queued != broken || time.Since(panickedAt) != holdAfterPanic || holdOf(broken) != nil {
			t.Errorf("%s is queued after %s, and the hold is %v", queued, time.Since(panickedAt), holdOf(broken))
		}
	})
}
