package change

import "slices"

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

// Origin names the chart or the repository, whatever its revision.
func (s Source) Origin() string { return s.Repository() + "\n" + s.Chart }
