package change

import (
	"cmp"
	"slices"
)

// Point is a place on the way of a ChartVersion or a Commit, which a sync can stop at.
type Point struct {
	// Revision is on the way from the baseline's to the desired one. It is empty for the desired one.
	Revision string
	// Files, if set, is the verdict on the way up to Revision. The point then lies between its automatic and its held files.
	Files *Verdict
}

// Cut divides a ChartVersion or a Commit of the desired inputs at a point. To pin after alone deploys the point.
// A side that has nothing is nil. Where no sync can stop at the point, before is Tied.
func (c Change) Cut(at Point, desired Inputs) (before, after *Change) {
	before = &c
	if at.Revision != "" && at.Revision != desired.Sources[c.moves[0].Position].Revision {
		before, after = c.cutAtRevision(at.Revision, desired)
	}
	if before == nil || at.Files == nil {
		return before, after
	}
	automatic, held := before.cutByFiles(*at.Files)
	switch {
	case after == nil:
		return automatic, held
	case automatic == nil:
		return nil, &c
	}
	// The held files wait with all that comes after the revision, which is still the change that it was.
	rest := c
	rest.moves, rest.Summary = slices.Clone(cmp.Or(held, after).moves), c.describeCommit(at.Revision)
	for i := range rest.moves {
		rest.moves[i].Before.Files = at.Files.ID
	}
	return automatic, &rest
}

// At returns the inputs with the sources of a ChartVersion or a Commit at another revision.
func (in Inputs) At(c Change, revision string) Inputs {
	sources := slices.Clone(in.Sources)
	for _, move := range c.moves {
		sources[move.Position].Revision, sources[move.Position].Files = revision, ""
	}
	return in.WithSources(sources)
}

func (c Change) cutAtRevision(revision string, desired Inputs) (before, after *Change) {
	between := desired.At(c, revision)
	first, rest := Diff(Pin(desired, []Change{c}), between, nil), Diff(between, desired, nil)
	if len(first) != 1 || len(rest) != 1 {
		return nil, &c
	}
	return &first[0], &rest[0]
}

func (c Change) cutByFiles(v Verdict) (automatic, held *Change) {
	if v.Automatic.Count > 0 {
		part := c
		part.IDs, part.Obstacle, part.Tied = []string{v.ID}, v.Obstacle, v.Held.Count > 0 && v.Split == nil
		if len(v.Split) > 0 && v.Split[0].Overlay == "" && v.Split[0].Revision != c.moves[0].Before.Revision {
			part.revision = v.Split[0].Revision
		}
		automatic = new(v.Automatic.describe(part))
	}
	if v.Held.Count > 0 {
		held = new(v.Held.describe(c))
		held.moves = slices.Clone(c.moves)
		for i, stop := range v.Split {
			start := &held.moves[i].Before
			start.Revision, start.Overlay, start.Files = stop.Revision, stop.Overlay, v.ID
		}
	}
	return automatic, held
}
