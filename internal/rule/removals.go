package rule

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// The defaults of a class that covers removals.
const (
	DefaultRemovalGrace Duration    = "5m"
	DefaultMaxRemovals  MaxRemovals = "50%"
)

// FewRemovals is how many a percentage always allows, since any removal is a large share of a small set.
const FewRemovals = 3

// MaxRemovals limits how many Applications of a set go at once without a person: "5" or "50%".
type MaxRemovals string

// Of returns the limit for a set of the given size. It rounds a percentage down, but not below FewRemovals.
func (m MaxRemovals) Of(size int) int {
	number, isPercent, _ := MaxUpdate(m).Parse()
	if isPercent {
		return max(FewRemovals, size*number/100)
	}
	return number
}

// GraceOfRemovals returns RemovalGrace or its default.
func (c *RolloutClass) GraceOfRemovals() Duration { return cmp.Or(c.RemovalGrace, DefaultRemovalGrace) }

// LimitOfRemovals returns MaxRemovals or its default.
func (c *RolloutClass) LimitOfRemovals() MaxRemovals {
	return cmp.Or(c.MaxRemovals, DefaultMaxRemovals)
}

// SpeaksOfRemovals reports whether the class names them or has a setting for them, and does not just cover any change.
func (c *RolloutClass) SpeaksOfRemovals() bool {
	return slices.Contains(c.Changes, ChangeRemove) || c.HasRemovalSettings()
}

// HasRemovalSettings reports whether RemovalGrace or MaxRemovals is set.
func (c *RolloutClass) HasRemovalSettings() bool { return c.RemovalGrace != "" || c.MaxRemovals != "" }

func (c *RolloutClass) validateRemovals(problems *problem.List) {
	c.RemovalGrace.validateGraceAt(problems, problem.At("removal_grace"), "remove")
	if _, _, ok := MaxUpdate(c.MaxRemovals).Parse(); c.MaxRemovals != "" && !ok {
		problems.Errorf(problem.At("max_removals"), "Invalid max_removals",
			"%q is neither a count nor a percentage. Write a whole number such as \"5\", or a percentage up to \"100%%\".", c.MaxRemovals)
	}
	setting := "removal_grace"
	if c.RemovalGrace == "" {
		setting = "max_removals"
	}
	switch {
	case !c.HasRemovalSettings():
	case !slices.Contains(c.Changes, ChangeRemove) && !slices.Contains(c.Changes, ChangeAny):
		problems.Errorf(problem.At(setting), "Unused "+setting, "This class does not cover removals. Add \"remove\" to changes, or move %s to the class that has it.", setting)
	case !c.IsAutomatic():
		problems.Errorf(problem.At(setting), "Unused "+setting, "The class is manual, so each of its removals waits for a person. Remove %s, or make the class automatic.", setting)
	}
}
