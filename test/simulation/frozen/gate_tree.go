package frozen

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// treeLasts is how long before a sync became due a resource tree may have been read.
const treeLasts = 5 * time.Second

// treeGate is closed until the health that Missing hides has just been read, for all that the Application waits for.
// It counts from when the sync became due, so that it opens however long the reads of a large wave take.
type treeGate struct{}

func (treeGate) stage() stage { return forStart }

func (treeGate) check(s *survey, on subject) *explanation {
	a := on.app
	dueSince := cmp.Or(a.dueSince, s.Now)
	since := dueSince.Add(-treeLasts)
	var awaited []*cohort
	for _, c := range on.next.changes {
		for _, class := range c.classes {
			for _, earlier := range s.wavesBefore(a, c, class) {
				awaited = append(awaited, &earlier.cohort)
			}
		}
	}
	for _, r := range s.requirements[a] {
		awaited = append(awaited, r.cohort)
	}
	awaited = slices.DeleteFunc(awaited, func(g *cohort) bool { return g.oldestTree == nil || !g.oldestTree.treeReadAt().Before(since) })
	if len(awaited) == 0 {
		return nil
	}
	return because(status.Refreshing, "checking that %s is still Healthy", s.own.nameOf(awaited[0].oldestTree)).then(func(*pass) {
		a.memory.dueSince = dueSince
		for _, g := range awaited {
			g.treesNeeded = latest(g.treesNeeded, since)
		}
	})
}
