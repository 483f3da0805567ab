package rule_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestOnlyAPercentageOfRemovalsHasAFloorOfThree(t *testing.T) {
	for _, c := range []struct {
		limit      rule.MaxRemovals
		size, want int
	}{
		{"50%", 2, 3},
		{"50%", 7, 3},
		{"50%", 8, 4},
		{"50%", 101, 50},
		{"0%", 100, 3},
		{"100%", 40, 40},
		{"0", 100, 0},
		{"1", 100, 1},
		{"10", 4, 10},
	} {
		if got := c.limit.Of(c.size); got != c.want {
			t.Errorf("%s of %d is %d, want %d", c.limit, c.size, got, c.want)
		}
	}
}

func TestRemovalSettingsAndTheirDefaults(t *testing.T) {
	type settings struct {
		grace  rule.Duration
		limit  rule.MaxRemovals
		speaks bool
	}
	for spec, want := range map[string]settings{
		"changes: [any]":                   {"5m", "50%", false},
		"changes: [remove]":                {"5m", "50%", true},
		"changes: [any], removalGrace: 0s": {"0s", "50%", true},
		"changes: [any], maxRemovals: 0":   {"5m", "0", true},
	} {
		r, problems := read(written(rule.KindRolloutClass, spec))
		class, ok := r.(*rule.RolloutClass)
		if !ok {
			t.Fatalf("%s: %v", spec, problems)
		}
		if got := (settings{class.GraceOfRemovals(), class.LimitOfRemovals(), class.SpeaksOfRemovals()}); got != want {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}
