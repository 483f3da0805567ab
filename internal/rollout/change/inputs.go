// Package change tells what differs between two deployments of an Application, of which kind each
// difference is, and how to deploy some of them without the others.
//
// It is pure, and may import rule, manifest and problem.
package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Inputs are all that an Application's spec and revisions say about a sync. Treat them as immutable.
// Equal inputs can still render other content: see package snapshot.
type Inputs struct {
	Sources     []Source    `json:"sources"`
	Destination Destination `json:"destination"`
	Project     string      `json:"project"`
	Settings    Settings    `json:"settings,omitzero"`
	// Render is the ID of the change of that kind which comes with these inputs, if any. It pins nothing.
	Render string `json:"render,omitempty"`
}

// Destination is where an Application deploys.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// MayBeClusterOf is false only for two that name different clusters in the same way.
func (d Destination) MayBeClusterOf(other Destination) bool {
	return (d.Name == "") != (other.Name == "") || d.Cluster() == other.Cluster()
}

// Cluster is the name or the URL.
func (d Destination) Cluster() string { return cmp.Or(d.Name, d.Server) }

// Equal reports whether both ask for the same sync, by whichever branch or range they found their revisions.
func (in Inputs) Equal(other Inputs) bool {
	return in.Destination == other.Destination && in.Project == other.Project && in.Settings.equal(other.Settings) &&
		slices.EqualFunc(in.Sources, other.Sources, func(a, b Source) bool {
			a.TargetRevision, a.Files = b.TargetRevision, b.Files
			return a == b || a.unnamed() == b.unnamed()
		})
}

// Repeats is Equal, and also true where an inspected commit differs only in files that the sync leaves out.
func (in Inputs) Repeats(other Inputs) bool {
	sources := slices.Clone(in.Sources)
	for i := range min(len(sources), len(other.Sources)) {
		if earlier := other.Sources[i]; earlier.Files != "" && earlier.Files == sources[i].Files {
			sources[i].Revision, sources[i].Overlay = earlier.Revision, earlier.Overlay
		}
	}
	return in.WithSources(sources).Equal(other)
}

// WithSources returns the same inputs with other sources.
func (in Inputs) WithSources(sources []Source) Inputs {
	in.Sources = sources
	return in
}

// HasRef reports whether a source lends its files to the others.
func (in Inputs) HasRef() bool {
	return slices.ContainsFunc(in.Sources, func(s Source) bool { return s.Ref != "" })
}

// Revisions lists the resolved revision of each source.
func (in Inputs) Revisions() []string {
	revisions := make([]string, len(in.Sources))
	for i, source := range in.Sources {
		revisions[i] = source.Revision
	}
	return revisions
}

// HasRevision reports whether a source is at a chart version or a commit, as a person has written it.
func (in Inputs) HasRevision(written string) bool {
	return slices.ContainsFunc(in.Sources, func(s Source) bool { return IsRevision(written, s.Revision) })
}

// IsResolved is false for a sync of local manifests, and until Argo CD has resolved each revision.
func (in Inputs) IsResolved() bool {
	return len(in.Sources) > 0 && !slices.ContainsFunc(in.Sources, func(s Source) bool { return s.Revision == "" })
}

// IDs names the value of every input. Two Inputs share an ID where they agree.
// Records keep IDs, so the one of a value never changes.
func (in Inputs) IDs() []string {
	ids := append(in.SourceIDs(), in.Settings.optionsID(), in.Settings.fixedID())
	if in.Render != "" {
		ids = append(ids, in.Render)
	}
	for _, source := range in.Sources {
		if source.Files != "" {
			ids = append(ids, source.Files)
		}
	}
	return ids
}

// SourceIDs are the IDs of all but Settings, Render and Source.Files.
func (in Inputs) SourceIDs() []string {
	ids := []string{in.layoutID()}
	for _, source := range in.Sources {
		ids = append(ids, source.revisionID(), source.inlineID())
	}
	return ids
}

// Has reports whether the inputs include what the change brings.
func (in Inputs) Has(c Change) bool {
	return len(missing(c.IDs, in.IDs())) == 0
}

// Digest is the same for inputs that are Equal.
func (in Inputs) Digest() string {
	ids := in.unnamed().SourceIDs()
	if !in.Settings.equal(Settings{}) {
		ids = append(ids, in.Settings.optionsID(), in.Settings.fixedID())
	}
	return document.Digest(ids)
}

// SameInline reports whether both have the same inline settings. The Argo CD API renders only with those of the spec.
func (in Inputs) SameInline(other Inputs) bool {
	return slices.EqualFunc(in.Sources, other.Sources, func(a, b Source) bool { return a.Inline == b.Inline && a.Overlay == b.Overlay })
}

// SameButRevisions reports whether both have the same sources with the same inline settings, at whichever revisions.
func (in Inputs) SameButRevisions(other Inputs) bool {
	return in.SameInline(other) && in.unnamed().layoutID() == other.unnamed().layoutID()
}

// FormattedAs writes inline settings as other inputs do where only their layout differs. Argo CD renders only those of the spec.
func (in Inputs) FormattedAs(other Inputs) Inputs {
	sources := slices.Clone(in.Sources)
	for _, c := range Diff(in, other, nil) {
		if c.Cosmetic && len(sources) == len(other.Sources) {
			sources[c.moves[0].Position].Inline = other.Sources[c.moves[0].Position].Inline
		}
	}
	return in.WithSources(sources)
}

func (in Inputs) unnamed() Inputs {
	sources := make([]Source, len(in.Sources))
	for i, source := range in.Sources {
		sources[i] = source.unnamed()
	}
	return in.WithSources(sources)
}

// layoutID covers everything but revisions, inline settings and Settings.
func (in Inputs) layoutID() string {
	var layouts []string
	for _, source := range in.Sources {
		layouts = append(layouts, source.identity(), source.Other)
	}
	return document.Digest(in.Destination, in.Project, strings.Join(layouts, "\n"))
}
