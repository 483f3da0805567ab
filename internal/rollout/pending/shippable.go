package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Mixed says why automatic changes wait for held ones.
type Mixed struct {
	Automatic, Held Items
	// Obstacle, if set, is why no split is exact.
	Obstacle string
}

// Shippable returns the automatic changes that may ship beside the held ones, or why none may.
// The agent and every preview ask here.
func (p *Plan) Shippable() (Items, *Mixed) {
	automatic, held := p.Automatic(), p.Where((*Item).BlocksAutomatic)
	if len(held) == 0 || len(automatic) == 0 {
		return automatic, nil
	}
	if apart := automatic.apart(automatic); len(apart) > 0 && !held.BringAll() {
		return apart, nil
	}
	mixed := &Mixed{Automatic: automatic, Held: held}
	for _, c := range automatic {
		mixed.Obstacle = cmp.Or(mixed.Obstacle, c.Obstacle)
	}
	return nil, mixed
}

// Open returns those of the shippable changes that may go now, given which of them have to wait.
// It asks about each in order, and stops at one that waits and would come along with any other.
func (items Items) Open(waits func(*Item) bool) Items {
	var open Items
	for _, c := range items {
		if !waits(c) {
			open = append(open, c)
		} else if c.BringsAll() {
			return nil
		}
	}
	if len(open) < len(items) {
		return items.apart(open)
	}
	return open
}

// apart returns those of the chosen changes that may ship while something else stays pinned. That is none of them
// if it would leave out one of the items that any sync brings along.
func (items Items) apart(chosen Items) Items {
	apart := chosen.Where((*Item).splits)
	if items.Has(func(c *Item) bool { return c.BringsAll() && !slices.Contains(apart, c) }) {
		return nil
	}
	return apart
}

func (c *Item) splits() bool {
	waitsForHeld := func(class *rule.RolloutClass) bool { return class.OnMixed != rule.MixedSplit }
	return !c.Tied && !slices.ContainsFunc(c.Classes, waitsForHeld)
}
