package change

import (
	"path"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Key names a change across Applications: it is the same for all that take the change, whatever revision each ran before.
// A summary is only for display, and is never parsed or taken for a name.
//
// A key may be shown and stored, since it holds no credential and no Helm value but an image, not even as a digest.
// So two edits of the same inline settings have one key. Only their IDs tell them apart, and consent must bind to those.
// Records keep keys, so the one of a change never changes. The zero value is that of no change.
type Key struct {
	Part Part `json:"part"`
	// Origin is the Source.Name of the source that the change is to, if it is to one.
	Origin string `json:"origin,omitempty"`
	// Revision is the whole new one of a ChartVersion or a Commit. The parts of a divided commit share it.
	Revision string `json:"revision,omitempty"`
	// Edit stands for what any other change sets. For Inline, that is which settings differ, and the new images.
	Edit string `json:"edit,omitempty"`
}

// CreateKey is that of every first deployment.
var CreateKey = Key{Part: Whole, Edit: "create"}

// RemoveKey is that of every removal.
var RemoveKey = Key{Part: Whole, Edit: "remove"}

// Key names the change. That of inline settings depends on the image keys that Diff was given.
func (c Change) Key() Key {
	return Key{Part: c.Part, Origin: c.origin, Revision: c.revision, Edit: c.edit}
}

// Brings reports whether the change is to a chart version or a commit, as a person has written it. An empty origin stands for any.
func (k Key) Brings(origin, revision string) bool {
	return (origin == "" || origin == k.Origin) && IsRevision(revision, k.Revision)
}

// From is the revision that a ChartVersion or a Commit starts from, and otherwise empty.
func (c Change) From() string {
	if c.revision == "" {
		return ""
	}
	return c.moves[0].Before.Revision
}

// KeyOfAll names changes that are taken as one. It has the part and the revision of their first commit, or else of their first chart version.
func KeyOfAll(keys []Key) Key {
	switch len(keys) {
	case 0:
		return Key{}
	case 1:
		return keys[0]
	}
	all := keys[0]
	for _, part := range []Part{ChartVersion, Commit} {
		if i := slices.IndexFunc(keys, func(key Key) bool { return key.Part == part }); i >= 0 {
			all = keys[i]
		}
	}
	all.Edit = document.Digest(keys)
	return all
}

// Name is that of the chart or the Git repository, without the address that it is fetched from.
// Clusters that each have a mirror of their own so take the same changes.
func (s Source) Name() string {
	if s.Chart != "" {
		return s.Chart
	}
	address, _ := problem.SplitCredentials(s.RepoURL)
	if !s.IsOCI() {
		address = document.GitRepository(strings.TrimRight(address, "/"))
	}
	return path.Base(address)
}

// IsOfPlace reports whether the change is to the destination, the project or the sync settings.
func (k Key) IsOfPlace() bool {
	return k.Part == Options || k.Part == FixedSettings || k.Part == Whole && (k.Edit == "destination" || k.Edit == "project")
}
