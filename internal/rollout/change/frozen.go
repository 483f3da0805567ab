package change

import "slices"

// Only the frozen copy of decide uses what is in this file.

// Through divides a ChartVersion or a Commit of the desired inputs at a revision on its way. To pin rest alone deploys that revision.
// It is not ok if the revision is at either end.
func (c Change) Through(revision string, desired Inputs) (first, rest Change, ok bool) {
	sources := slices.Clone(desired.Sources)
	for _, move := range c.moves {
		sources[move.Position].Revision = revision
	}
	between := desired.WithSources(sources)
	before, after := Diff(Pin(desired, []Change{c}), between, nil), Diff(between, desired, nil)
	if len(before) != 1 || len(after) != 1 {
		return Change{}, Change{}, false
	}
	return before[0], after[0], true
}

// Divide returns the commit's automatic part and then its held part, where it has them.
// To pin the held part alone gives the split.
func (v Verdict) Divide(c Change) []Change {
	automatic, held := c, c
	automatic.IDs, automatic.Obstacle = []string{v.ID}, v.Obstacle
	automatic.Tied = v.Held.Count > 0 && v.Split == nil
	if v.Split != nil {
		held.moves = slices.Clone(c.moves)
		for i, stop := range v.Split {
			before := &held.moves[i].Before
			before.Revision, before.Overlay, before.Files = stop.Revision, stop.Overlay, v.ID
		}
		if stop := v.Split[0]; stop.Overlay == "" && stop.Revision != c.moves[0].Before.Revision {
			automatic.revision = stop.Revision
		}
	}
	var parts []Change
	if v.Automatic.Count > 0 {
		parts = append(parts, v.Automatic.describe(automatic))
	}
	if v.Held.Count > 0 {
		held.Claims = v.Held.Claims
		held.Files, held.Summary = v.Held.Files, v.Held.describe(c).Summary
		parts = append(parts, held)
	}
	return parts
}
