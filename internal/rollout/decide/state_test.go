package decide_test

import (
	"math/rand/v2"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
)

func TestWorkingOutAStateChangesNothing(t *testing.T) {
	t.Parallel()
	const runs, oneIn = 60, 12 // To look at everything takes far longer than a pass.
	seen := map[string]bool{}
	seeded.Run(t, runs, func(r *rand.Rand) {
		s := newSimulation(t, r)
		s.decide = func(input decide.Input, memory *decide.Memory) decide.Output {
			if r.IntN(oneIn) > 0 {
				return decide.Decide(input, memory)
			}
			out, states, changed := decide.DecideAfterARehearsal(input, memory)
			if changed {
				t.Errorf("one of the states %v has a side effect", states)
			}
			for _, state := range states {
				seen[state] = true
			}
			return out
		}
		s.run()
	})
	for _, state := range []string{"running", "syncDue", "repairDue", "restoreDue", "blocked", "atRest"} {
		if !seen[state] {
			t.Errorf("no Application was %s", state)
		}
	}
}

func TestASourceIsFollowedOnlyIfEachOfItsKindsIsAutomatic(t *testing.T) {
	both := change.Source{RepoURL: "https://git.example.com/web", Path: "web", Ref: "values"}
	for kinds, want := range map[string]bool{"values": false, "manifests": false, "values, manifests": true, "any": true} {
		w := newWorld(t, "classes: [{name: c, changes: ["+kinds+"]}]")
		if got := decide.FollowsAutomatically(w.policy, both); got != want {
			t.Errorf("with a class for %s: %t, want %t", kinds, got, want)
		}
	}
}
