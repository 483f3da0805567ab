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
	if apart := automatic.Apart(automatic); len(apart) > 0 && !held.BringAll() {
		return apart, nil
	}
	mixed := &Mixed{Automatic: automatic, Held: held}
	for _, c := range automatic {
		mixed.Obstacle = cmp.Or(mixed.Obstacle, c.Obstacle)
	}
	return nil, mixed
}

// Apart returns those of the chosen changes that may ship while something else stays pinned. That is none of them
// if it would leave out one of the items that any sync brings along.
func (items Items) Apart(chosen Items) Items {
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
