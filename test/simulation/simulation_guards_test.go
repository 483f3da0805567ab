package simulation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

const guardBursts = 30

func TestNoAutomaticOperationDeletesAGuardedObject(t *testing.T) {
	t.Parallel()
	simulator{
		seeds: 80, steps: 3 * guardBursts,
		begin: func(t *testing.T, r *rand.Rand, log *transcript) run {
			settings := "degradedGrace: 2s, onFailure: " + seeded.Pick(r, "halt", "rollback", "rollback")
			g := newGuardedWorld(t, settings, claimSet{"data001": false}, "dev", "prod1", "prod2")
			g.reportTo(log)
			return guardRun{g, r}
		},
		reaches: []string{"the rollback waits", "the undo waits", "the prune waits", "prune PersistentVolumeClaim waits"},
	}.check(t)
}

// guardRun is a simulation of charts whose claims come and go.
type guardRun struct {
	*guardedWorld
	random *rand.Rand
}

func (g guardRun) step(number int) {
	g.burst(g.random, number, 20, func() { g.disturb(g.random) })
	for _, stored := range g.records {
		if stored.Releasable != nil && stored.Releasable.Deletion != nil {
			g.reach(strings.Join(strings.Fields(stored.Releasable.Deletion.Summary)[:2], " ") + " waits")
		}
	}
}

// finish checks that people can always get a good chart through, and have all else pruned.
func (g guardRun) finish() {
	g.down, g.head.image = false, guardBursts+2
	chart := g.publish(nil)
	isBehind := func(a *application) bool { return a.live.chart != chart || len(g.claims[a.Name.Name]) > 0 }
	for round := 0; round < 10*roundsToSettle && slices.ContainsFunc(g.apps, isBehind); round++ {
		if g.round(true); round%20 == 19 {
			g.releaseShown("dev", "prod1", "prod2")
		}
	}
	if slices.ContainsFunc(g.apps, isBehind) {
		g.violate("chart %d does not arrive, or leaves claims behind:\n%s", chart, g.statuses())
	}
}

func (g *guardedWorld) disturb(r *rand.Rand) {
	switch a := seeded.Pick(r, g.apps...); r.IntN(16) {
	case 0, 1, 2, 3:
		claims := claimSet{seeded.Pick(r, "scratch", fmt.Sprintf("data%03d", len(g.charts)+1)): r.IntN(6) == 0}
		for _, name := range g.claims[a.Name.Name].outside(nil) {
			if r.IntN(8) > 0 {
				claims[name] = r.IntN(12) == 0
			}
		}
		chart := g.publish(claims)
		if g.sick[chart] = r.IntN(8) == 0; r.IntN(2) == 0 {
			a.refusesChart = chart
		}
	case 4, 5:
		if i := slices.IndexFunc(g.apps, func(a *application) bool { return a.outcome != observed.Succeeded && a.lastFull != "" }); i >= 0 {
			a, g.down = g.apps[i], r.IntN(3) == 0
		}
		g.head.chart, g.head.image = a.deployed.chart, a.deployed.image
		g.editByHand(a) // A part of what is reverted is live.
		g.pollAll()
	case 6:
		g.head.image++
	case 7, 8:
		if stored := g.records[a.Name.Name]; stored.Releasable != nil {
			g.releaseShown(a.Name.Name)
		}
	case 9, 10:
		g.tell(a.Name.Name, record.RollBack)
	case 11:
		g.tell(a.Name.Name, record.Resume)
	case 12:
		g.restart()
	default:
		g.down = !g.down && r.IntN(2) == 0
	}
}
