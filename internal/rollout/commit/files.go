package commit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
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
	q := &Question{Application: application, After: change.Inputs{Sources: []change.Source{source}}}
	if change.OverlayOf(source).Values != nil { // Argo CD may have Kustomize off.
		q.Tools = []string{helmTool}
	}
	r := q.read(tree, source, q.After.Sources)
	if r.err != nil {
		return nil, r.err
	}
	files := map[string]Entry{}
	for _, u := range r.uses {
		compare(u.path, Entry{}, tree.at(u.path), func(file string, _, e Entry) {
			if e.Name = file; u.roleOf(strings.TrimPrefix(file[len(u.path):], "/")) != unread {
				// The caller packs and sends it. The share remembers a refusal.
				tree.keep(file)
				_ = tree.Share.Take("the source's folder", 4*len(e.content()))
				files[file], r.opaque = e, r.opaque || e.Type == Submodule || isLFSPointer(e)
			}
		})
	}
	if err := tree.Share.Err(); err != nil {
		return nil, err
	}
	if r.opaque {
		return nil, errors.New("the files that the source reads are not all known")
	}
	return slices.SortedFunc(maps.Values(files), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), nil
}

// maxCopiedBytes bounds what WithoutLinks adds, since many links can lead to one large file.
const maxCopiedBytes = 32 << 20

// WithoutLinks takes the result of FilesOf, and puts a copy of what each link leads to in its place.
// It refuses a linked kustomization that would render otherwise from there.
func WithoutLinks(files []Entry) ([]Entry, error) {
	if !slices.ContainsFunc(files, func(e Entry) bool { return e.Type == Link }) {
		return files, nil
	} else if len(files) > maxUses {
		return nil, fmt.Errorf("the source reads over %d files, with links among them", maxUses)
	}
	var c copying
	for _, file := range files {
		c.tree = c.tree.with(file.Name, file)
	}
	for _, file := range files {
		if file.Type == Link {
			c.add(file.Name, file.Name, 0)
		} else {
			c.files = append(c.files, file)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.files, nil
}

type copying struct {
	tree         Entry
	files        []Entry
	steps, bytes int
	err          error
}

// add copies all that is at one path to another. nesting counts the linked folders on the way.
func (c *copying) add(from, to string, nesting int) {
	found, err := c.tree.locate(from)
	if c.steps, c.bytes = c.steps+1, c.bytes+len(found.content()); c.steps > maxUses || c.bytes > maxCopiedBytes || nesting > maxNesting {
		err = fmt.Errorf("the links at %s lead to too much to copy", to)
	}
	if c.err = cmp.Or(c.err, err); c.err != nil {
		return
	}
	if found.Type == File {
		c.files = append(c.files, Entry{Name: to, Type: File, Object: found.Object})
	}
	found.walk("", func(file string, e Entry) {
		if slices.Contains(kustomizationNames, e.Name) && bytes.Contains(e.content(), []byte("..")) {
			c.err = cmp.Or(c.err, fmt.Errorf("the kustomization in the linked folder %s names a path outside it", to))
		}
		c.add(path.Join(found.path, file), path.Join(to, file), nesting+1)
	})
}
