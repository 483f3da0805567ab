package history

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// keptOfSubject is how many of a group's latest rollouts with one subject a ledger keeps, for rollbacks, reverts and latecomers.
// Those that have finished are counted apart, since failures after them leave them deployed.
const keptOfSubject = 3

// Spare returns the rollouts that a ledger no longer needs.
func (h *History) Spare() (spare []*Rollout) {
	type subject struct {
		group      string
		key        change.Key
		isFinished bool
	}
	newer := map[subject]int{}
	for _, r := range slices.Backward(h.Rollouts) {
		of := subject{r.Group, r.Key.Subject(), r.Outcome == Finished}
		if newer[of]++; newer[of] > keptOfSubject && !r.IsOpen() && !r.EndUntold {
			spare = append(spare, r)
		}
	}
	return spare
}

// Without returns a copy that lacks some rollouts.
func (h *History) Without(rollouts []*Rollout) *History {
	rest := *h
	rest.Rollouts = list.Without(h.Rollouts, rollouts)
	return &rest
}

// Join returns an archive with some rollouts of the ledger's history, which replace its own copies.
// With all of them, that is the whole history of the target.
func Join(archive, current *History, rollouts []*Rollout) *History {
	joined := &History{
		Since: cmp.Or(archive.Since, current.Since), UpdatedAt: clock.Latest(archive.UpdatedAt, current.UpdatedAt),
		LastID: max(archive.LastID, current.LastID), Commands: archive.Commands.clone(),
	}
	for _, e := range current.Commands.Entries {
		if joined.Commands.find(e) == nil {
			joined.Commands.insert(e)
		}
	}
	// An Application has a position for each cluster that it has been on.
	positions := map[Application]int{}
	take := func(from *History, r *Rollout) {
		joined.Rollouts = append(joined.Rollouts, r.renumbered(func(position int) int {
			application := Application{Name: from.Applications[position].Name, Cluster: from.Applications[position].Cluster}
			if _, isListed := positions[application]; !isListed {
				positions[application], joined.Applications = len(joined.Applications), append(joined.Applications, application)
			}
			return positions[application]
		}))
	}
	for _, r := range archive.Rollouts {
		isSame := func(other *Rollout) bool { return other.ID == r.ID && other.StartedAt.Equal(r.StartedAt) }
		if !slices.ContainsFunc(current.Rollouts, isSame) {
			take(archive, r)
		}
	}
	for _, r := range rollouts {
		take(current, r)
	}
	slices.SortStableFunc(joined.Rollouts, func(a, b *Rollout) int { return cmp.Compare(a.ID, b.ID) })
	return joined
}
