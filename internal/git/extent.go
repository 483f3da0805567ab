package git

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// A folder can list one subfolder many times, so a few objects can stand for any number of paths.
const (
	maxPaths = 1_000_000
	// maxPathBytes is the limit of Linux, where Argo CD checks the commit out.
	maxPathBytes = 4096
)

// extent is what a folder has when it is written out.
type extent struct{ paths, longestPath int }

// checkExtent refuses a tree that would take too long to walk.
func (s *store) checkExtent(root *commit.Object) error {
	switch e := s.extentOf(root, 0); {
	case e.longestPath > maxPathBytes:
		return fmt.Errorf("%w, with a path of over %d bytes; remove that from the commit", ErrTooLarge, maxPathBytes)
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
		if entry.Type == commit.Folder && above+name <= maxPathBytes {
			below = s.extentOf(entry.Object, above+name)
		}
		e = extent{e.paths + 1 + below.paths, max(e.longestPath, name+below.longestPath)}
		if e.paths > maxPaths || above+e.longestPath > maxPathBytes {
			return e // It is not the whole folder's, so it is not kept.
		}
	}
	s.extents[folder] = e
	return e
}
