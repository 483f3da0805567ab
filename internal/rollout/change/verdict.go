package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Verdict is what an inspected commit changes for one Application, under one policy. Records keep it.
type Verdict struct {
	// Position is that of the first source that moves to the commit.
	Position int `json:"position"`
	// Automatic has the files that automatic classes claim, and Held has the others.
	Automatic Portion `json:"automatic,omitzero"`
	Held      Portion `json:"held,omitzero"`
	// ID is the Source.Files of Automatic.
	ID string `json:"id,omitempty"`
	// Split deploys Automatic without Held. It has an entry for each source that moves.
	Split []Stop `json:"split,omitempty"`
	// Obstacle says why there is no Split, where the classes ask for one.
	Obstacle string `json:"obstacle,omitempty"`
}

// ListedFiles is how many files a Portion names, which bounds a record and a status.
const ListedFiles = 20

// Portion is some of the files of a commit.
type Portion struct {
	// Claims has one file for each class and kind.
	Claims []Claim `json:"claims,omitempty"`
	// Files are the first few of Count.
	Files []string `json:"files,omitempty"`
	Count int      `json:"count,omitempty"`
}

// Stop is where a split takes a source.
type Stop struct {
	Revision string `json:"revision"`
	Overlay  string `json:"overlay,omitempty"`
}

// IsEmpty is true of a commit that changes nothing that the sources read.
func (v Verdict) IsEmpty() bool { return v.Automatic.Count+v.Held.Count == 0 }

// IsAbout reports whether the verdict is on that change.
func (v Verdict) IsAbout(c Change) bool { return c.Part == Commit && c.moves[0].Position == v.Position }

// Whole returns the commit with the kinds and the files that it was found to have.
func (v Verdict) Whole(c Change) Change {
	files := slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Automatic.Files, v.Held.Files))))
	repeated := len(v.Automatic.Files) + len(v.Held.Files) - len(files)
	all := Portion{slices.Concat(v.Automatic.Claims, v.Held.Claims), files, v.Automatic.Count + v.Held.Count - repeated}
	return all.describe(c)
}

// filesInSummary keeps a status to one line.
const filesInSummary = 2

func (p Portion) describe(c Change) Change {
	c.Claims, c.Files = p.Claims, p.Files
	named := p.Files[:min(len(p.Files), filesInSummary)]
	text := strings.Join(named, ", ")
	if others := p.Count - len(named); others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	c.Summary = fmt.Sprintf("%s in %s", c.describeCommit(c.moves[0].Before.Revision), problem.OneLine(text))
	return c
}

// HasOverlay reports whether the change starts from a split, which Argo CD cannot render again.
func (c Change) HasOverlay() bool {
	return slices.ContainsFunc(c.moves, func(m Move) bool { return m.Before.Overlay != "" })
}

// WithFiles gives the sources that the verdicts are about their Source.Files.
func (in Inputs) WithFiles(verdicts []Verdict) Inputs {
	sources := slices.Clone(in.Sources)
	for _, v := range verdicts {
		first := in.Sources[v.Position]
		for i, source := range sources {
			if source.Artifact() == first.Artifact() {
				sources[i].Files = v.ID
			}
		}
	}
	return in.WithSources(sources)
}
