package starting

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// choice is a revision, or some inline settings, that Applications of a wave run. Its run is that of the first.
type choice struct {
	*run
	value string
	count int
	// replaced has the values that they ran before.
	replaced []string
}

// tally counts a run for the choice that is alike, which it adds if there is none.
func tally(choices []*choice, one *run, isAlike func(*choice) bool, valueOf func(change.Source) string) []*choice {
	i := slices.IndexFunc(choices, isAlike)
	if i < 0 {
		i, choices = len(choices), append(choices, &choice{run: one, value: valueOf(one.good)})
	}
	c := choices[i]
	c.count++
	for _, earlier := range one.of.Results.Earlier {
		for _, source := range earlier.Inputs.Sources {
			if value := valueOf(source); source.Name() == one.good.Name() && value != c.value {
				c.replaced = list.With(c.replaced, value)
			}
		}
	}
	return choices
}

// furthestBehind passes over what has replaced another of the choices, since a person may have synced that past the gates.
// Then it passes over what has failed in any Application. It returns nil if there is no choice.
func furthestBehind(choices []*choice) *run {
	if len(choices) < 2 {
		return mostCommon(choices)
	}
	oldest := preferring(choices, func(c *choice) bool {
		return !slices.ContainsFunc(choices, func(other *choice) bool { return slices.Contains(c.replaced, other.value) })
	})
	return mostCommon(preferring(oldest, func(c *choice) bool {
		return len(c.of.Stops.On(change.Inputs{Sources: []change.Source{c.good}}.Marks())) == 0
	}))
}

// preferring returns the choices that pass a test, or all if none does.
func preferring(choices []*choice, test func(*choice) bool) []*choice {
	if passing := list.Where(choices, test); len(passing) > 0 {
		return passing
	}
	return choices
}

// mostCommon returns nil if there is no choice.
func mostCommon(choices []*choice) *run {
	if len(choices) == 0 {
		return nil
	}
	return slices.MaxFunc(choices, func(a, b *choice) int { return cmp.Compare(a.count, b.count) }).run
}
