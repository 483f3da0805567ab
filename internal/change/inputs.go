// Package change tells what differs between two deployments of an Application, of which kind each
// difference is, and how to deploy some of them without the others.
package change

import (
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/document"
)

// Inputs are all that decides what an Application deploys. Treat them as immutable.
type Inputs struct {
	Sources     []Source    `json:"sources"`
	Destination Destination `json:"destination"`
	Project     string      `json:"project"`
}

// Destination is where an Application deploys.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Equal reports whether both deploy the same, by whichever branch or range they found their revisions.
func (in Inputs) Equal(other Inputs) bool {
	return in.Destination == other.Destination && in.Project == other.Project &&
		slices.EqualFunc(in.Sources, other.Sources, func(a, b Source) bool {
			a.TargetRevision = b.TargetRevision
			return a == b
		})
}

// WithSources returns the same destination and project with other sources.
func (in Inputs) WithSources(sources []Source) Inputs {
	in.Sources = sources
	return in
}

// Revisions lists the resolved revision of each source.
func (in Inputs) Revisions() []string {
	revisions := make([]string, len(in.Sources))
	for i, source := range in.Sources {
		revisions[i] = source.Revision
	}
	return revisions
}

// IDs names the value of every input. Two Inputs share an ID where they agree.
func (in Inputs) IDs() []string {
	ids := []string{in.layoutID()}
	for _, source := range in.Sources {
		ids = append(ids, source.revisionID(), source.inlineID())
	}
	return ids
}

// Has reports whether the inputs include what the change brings.
func (in Inputs) Has(c Change) bool {
	ids := in.IDs()
	return !slices.ContainsFunc(c.IDs, func(id string) bool { return !slices.Contains(ids, id) })
}

// Digest is the same for inputs that are Equal.
func (in Inputs) Digest() string { return document.Digest(in.IDs()) }

// layoutID covers everything but revisions and inline settings.
func (in Inputs) layoutID() string {
	var layouts []string
	for _, source := range in.Sources {
		layouts = append(layouts, source.identity(), source.Other)
	}
	return document.Digest(in.Destination, in.Project, strings.Join(layouts, "\n"))
}
