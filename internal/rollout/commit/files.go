package commit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// FilesOf returns the files and links that a source reads, each under its whole path, with those of a split in place.
// They render as the source does with its overlay, which the Argo CD API has no other way to show.
func FilesOf(application string, source change.Source, repositories Repositories) ([]Entry, error) {
	origins := change.OverlayOf(source).Commits
	trees, err := repositories.Trees(source.RepoURL, append(slices.Collect(maps.Values(origins)), source.Revision)...)
	if err != nil {
		return nil, err
	}
	tree := trees[source.Revision]
	for file, origin := range origins {
		tree = tree.with(file, trees[origin].at(file))
	}
	r := (&Question{Application: application}).read(tree, source, nil)
	if r.err != nil {
		return nil, r.err
	}
	files := map[string]Entry{}
	for _, u := range r.uses {
		compare(u.path, Entry{}, tree.at(u.path), func(file string, _, e Entry) {
			if e.Name = file; u.roleOf(strings.TrimPrefix(file[len(u.path):], "/")) != unread {
				files[file], r.opaque = e, r.opaque || e.Type == Submodule
			}
		})
	}
	if r.opaque {
		return nil, errors.New("the files that the source reads are not all known")
	}
	return slices.SortedFunc(maps.Values(files), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), nil
}
