package change

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Part says which input of an Application a Change is to.
type Part int

// The parts. Records keep their numbers.
const (
	// Whole cannot be pinned: a first deployment, or another repository, path, destination or project.
	Whole Part = iota
	ChartVersion
	// Commit covers every source that moves to the same commit, since they cannot move apart. A Verdict can divide it by files.
	Commit
	Inline
	// Options are the sync options.
	Options
	// FixedSettings cannot be pinned, since every sync takes them from the spec.
	FixedSettings
	// Content is what the same inputs render. It cannot be pinned, and comes with any sync.
	Content
)

// Claim is a kind of change, followed by the kind it falls under where no class names the first.
type Claim = []rule.Change

// Change is a difference that ships whole or not at all.
type Change struct {
	Part Part
	// Claims has more than one entry where the change mixes kinds, and then all must allow it.
	Claims []Claim
	// IDs are those of the desired Inputs.IDs that this change brings.
	IDs []string
	// Summary is only for display. To compare changes, use Key or IDs.
	Summary string
	// Cosmetic is true where only a comment, the order or the layout of inline settings differs.
	Cosmetic bool
	// Files are the first few that an inspected commit changes.
	Files []string
	// Tied is true if the change can ship only together with what is held. Obstacle may say why.
	Tied     bool
	Obstacle string

	moves []Move
	// revision is the new one of a ChartVersion or a Commit.
	revision string
	// origin and edit are those of the Key.
	origin, edit string
	// aliases are further IDs by which a rejection knows the change again.
	aliases []string
	// values stands for what a change of Inline sets, whatever else the source has.
	values string
	// respelled are the IDs that the change has with its repository's URL in the normal spelling.
	respelled []string
	// options are the sync options from before a change of Options.
	options []string
}

// Revision is the new one of a ChartVersion or a Commit.
func (c Change) Revision() string { return c.revision }

// Artifact is that of the source after a ChartVersion or a Commit, and otherwise empty.
func (c Change) Artifact() string {
	if c.revision == "" {
		return ""
	}
	after := c.moves[0].Before
	after.Revision = c.revision
	return after.Artifact()
}

// RejectionIDs are those that a rollback of the change rejects.
func (c Change) RejectionIDs() []string { return slices.Concat(c.IDs, c.aliases, c.respelled) }

// IsAmong reports whether some IDs name a part of the change, however its repository's URL was written.
func (c Change) IsAmong(ids []string) bool {
	isListed := func(id string) bool { return slices.Contains(ids, id) }
	return slices.ContainsFunc(c.IDs, isListed) || slices.ContainsFunc(c.respelled, isListed)
}

// BringsAll reports whether every sync has the change, so that holding it holds all others.
func (c Change) BringsAll() bool { return c.Part == Whole || c.Part == FixedSettings }

// IsCommit reports whether the change is a Commit.
func (c Change) IsCommit() bool { return c.Part == Commit }

// Move relates a desired source, by position, to what it was.
type Move struct {
	Position int
	Before   Source
}

// Moves lists the sources that the change is to.
func (c Change) Moves() []Move { return c.moves }

// Kinds lists the change's kinds.
func (c Change) Kinds() []rule.Change {
	var kinds []rule.Change
	for _, claim := range c.Claims {
		if _, isFile := rule.FileChangeOf(claim); !isFile || !slices.Contains(kinds, claim[0]) {
			kinds = append(kinds, claim[0])
		}
	}
	return kinds
}

// Create is the change that deploys an Application for the first time.
func Create(desired Inputs) Change {
	return Change{Part: Whole, Claims: []Claim{{rule.ChangeCreate}}, IDs: desired.IDs(), Summary: "create", edit: CreateKey.Edit}
}

// Render is the change that the same inputs bring to some objects.
func Render(id string, objects []manifest.Object) Change {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.String()
	}
	return Change{Part: Content, Claims: []Claim{{rule.ChangeRender}}, IDs: []string{id}, Summary: "render (" + problem.Enumerate(names) + ")"}
}

// Diff lists the changes that lead from baseline to desired. None is of the kind render.
func Diff(baseline, desired Inputs, imageKeys []string) []Change {
	if baseline.Equal(desired) {
		return nil
	}
	var changes []Change
	// layoutIDs also takes the inputs that have no counterpart to be pinned to.
	layoutIDs := []string{desired.layoutID()}
	commits := map[string]int{}
	for i, before := range counterparts(baseline.Sources, desired.Sources) {
		after := desired.Sources[i]
		if before == nil {
			layoutIDs = append(layoutIDs, after.revisionID(), after.inlineID())
			continue
		}
		p := Move{i, *before}
		// A mirror has the same versions and commits, so a new one is a change of its own there too, and the move is the same without it.
		if before.Origin() != after.Origin() && before.Name() == after.Name() && before.IsChart() == after.IsChart() {
			p.Before.RepoURL = after.RepoURL
		}
		switch {
		case p.Before.Origin() != after.Origin():
			layoutIDs = append(layoutIDs, after.revisionID())
		case before.Revision == after.Revision && before.Overlay == after.Overlay:
		case after.IsChart():
			changes = append(changes, chartChange(p, after))
		default:
			commit := after.Artifact()
			if _, found := commits[commit]; !found {
				commits[commit] = len(changes)
				changes = append(changes, Change{Part: Commit, revision: after.Revision, origin: after.Name()})
			}
			changes[commits[commit]].addCommit(p, after)
		}
		if before.Inline != after.Inline {
			c := inlineChange(Move{i, *before}, after, imageKeys)
			c.respelled = []string{after.respelled().inlineID()}
			changes = append(changes, c)
		}
	}
	changes = append(changes, desired.Settings.ChangesFrom(baseline.Settings)...)
	if baseline.unnamed().layoutID() != desired.unnamed().layoutID() {
		layout := Change{Part: Whole, Claims: []Claim{{rule.ChangeSource}}, IDs: layoutIDs}
		layout.edit, layout.Summary = describeLayout(baseline, desired)
		changes = slices.Insert(changes, 0, layout)
	}
	return changes
}

// Pin returns the desired inputs without the given changes from Diff, none of which may bring all.
func Pin(desired Inputs, pinned []Change) Inputs {
	sources := slices.Clone(desired.Sources)
	for _, c := range slices.Backward(pinned) { // The earlier part of a divided commit goes further back.
		if c.Part == Options {
			desired.Settings.Options = c.options
		}
		for _, p := range c.moves {
			if source := &sources[p.Position]; c.Part == Inline {
				source.Inline = p.Before.Inline
			} else {
				source.Revision, source.TargetRevision = p.Before.Revision, p.Before.TargetRevision
				source.Overlay, source.Files = p.Before.Overlay, p.Before.Files
			}
		}
	}
	return desired.WithSources(sources)
}

// counterparts finds what each desired source was before: the same source if there is one, else
// one of the same repository, else any that is left. A held value then stays held when its source moves.
func counterparts(before, after []Source) []*Source {
	found, taken := make([]*Source, len(after)), make([]bool, len(before))
	for _, alike := range []func(a, b Source) bool{
		func(a, b Source) bool { return a.identity() == b.identity() },
		func(a, b Source) bool { return a.Origin() == b.Origin() && a.Path == b.Path && a.Ref == b.Ref },
		func(a, b Source) bool { return a.Repository() == b.Repository() },
		func(Source, Source) bool { return true },
	} {
		for i := range after {
			for j := range before {
				if found[i] == nil && !taken[j] && alike(after[i], before[j]) {
					found[i], taken[j] = &before[j], true
				}
			}
		}
	}
	return found
}

func chartChange(p Move, after Source) Change {
	return Change{
		Part: ChartVersion, Claims: []Claim{{rule.ChangeChartVersion}}, IDs: []string{after.revisionID()},
		Summary: "chart " + arrow(Short(p.Before.Revision), Short(after.Revision)), moves: []Move{p}, revision: after.Revision, origin: after.Name(),
	}
}

func (c *Change) addCommit(p Move, after Source) {
	for _, kind := range after.Kinds() {
		c.claim(kind)
	}
	if unpinsValues(p.Before, after) {
		c.claim(rule.ChangeValues)
	}
	if after.Files != "" {
		c.aliases = append(c.aliases, after.Files)
	}
	if whole := after; after.Overlay != "" && after.Revision != p.Before.Revision {
		whole.Overlay = ""
		c.aliases = append(c.aliases, whole.revisionID())
	}
	c.IDs, c.moves = append(c.IDs, after.revisionID()), append(c.moves, p)
	c.respelled = append(c.respelled, after.respelled().revisionID())
	c.Summary = c.describeCommit(p.Before.Revision)
}

func (c Change) describeCommit(from string) string {
	var kinds []string
	for _, kind := range c.Kinds() {
		kinds = append(kinds, string(kind))
	}
	if from == c.revision {
		return strings.Join(kinds, " and ") + " at " + Short(c.revision)
	}
	return strings.Join(kinds, " and ") + " " + arrow(Short(from), Short(c.revision))
}

func (c *Change) claim(kinds ...rule.Change) {
	if !slices.ContainsFunc(c.Claims, func(claim Claim) bool { return slices.Equal(claim, kinds) }) {
		c.Claims = append(c.Claims, kinds)
	}
}

// describeLayout names the first field that differs. Its values are only in the summary, since each Application may have its own.
func describeLayout(baseline, desired Inputs) (field, summary string) {
	switch {
	case baseline.Destination != desired.Destination:
		return "destination", "destination " + arrow(baseline.Destination.String(), desired.Destination.String())
	case baseline.Project != desired.Project:
		return "project", "project " + arrow(baseline.Project, desired.Project)
	case len(baseline.Sources) != len(desired.Sources):
		return "sources", "source list"
	}
	for i, after := range desired.Sources {
		switch before := baseline.Sources[i]; {
		case before.RepoURL != after.RepoURL:
			return "repoURL", "source repoURL" // A URL may hold a password.
		case before.Chart != after.Chart:
			return "chart", "source chart " + arrow(before.Chart, after.Chart)
		case before.Path != after.Path:
			return "path", "source path " + arrow(before.Path, after.Path)
		}
	}
	return "settings", "source settings"
}

func (d Destination) String() string { return d.Server + d.Name + "/" + d.Namespace }

func arrow(from, to string) string { return from + " -> " + to }
