package git

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// maxPaths bounds a tree. A folder can list one subfolder many times, so a few objects can stand for any number of paths.
const maxPaths = 1_000_000

// extent is what a folder has when it is written out.
type extent struct{ paths, longestPath int }

// checkExtent refuses a tree that would take too long to walk.
func (s *store) checkExtent(root *commit.Object) error {
	switch e := s.extentOf(root, 0); {
	case e.longestPath > commit.MaxPathBytes:
		return fmt.Errorf("%w, with a path of over %d bytes; remove that from the commit", ErrTooLarge, commit.MaxPathBytes)
	case e.paths > maxPaths:
		return fmt.Errorf("%w, with over %d files and folders; remove some from the commit", ErrTooLarge, maxPaths)
	}
	return nil
}

// extentOf takes the length of the folder's own path. It stops counting at the first limit.
func (s *store) extentOf(folder *commit.Object, above int) extent {
	e, known := s.extents[folder]
	if known {
		return e
	}
	for _, entry := range folder.Entries {
		name, below := len(entry.Name)+1, extent{}
		if entry.Type == commit.Folder && above+name <= commit.MaxPathBytes {
			below = s.extentOf(entry.Object, above+name)
		}
		e = extent{e.paths + 1 + below.paths, max(e.longestPath, name+below.longestPath)}
		if e.paths > maxPaths || above+e.longestPath > commit.MaxPathBytes {
			return e // It is not the whole folder's, so it is not kept.
		}
	}
	s.extents[folder] = e
	return e
}
