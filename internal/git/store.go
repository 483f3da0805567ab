package git

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// store has whole commits: every object of each revision is there.
type store struct {
	objects map[plumbing.Hash]stored
	// revisions has the commits, and the annotated tags as the commits that they name.
	revisions map[plumbing.Hash]revision
	// extents has those of the folders that checkExtent has been through.
	extents map[*commit.Object]extent
	// latest is the newest commit of the last fetch.
	latest plumbing.Hash
	size   int
}

type stored struct {
	kind plumbing.ObjectType
	*commit.Object
}

type revision struct {
	root *commit.Object
	// parent is the first, or zero.
	parent plumbing.Hash
}

func newStore() *store {
	return &store{objects: map[plumbing.Hash]stored{}, revisions: map[plumbing.Hash]revision{}, extents: map[*commit.Object]extent{}}
}

func (s *store) missing(hashes []plumbing.Hash) []plumbing.Hash {
	var missing []plumbing.Hash
	for _, hash := range hashes {
		if s.revisions[hash].root == nil && !slices.Contains(missing, hash) {
			missing = append(missing, hash)
		}
	}
	return missing
}

// between is false if a commit on the way has not been fetched.
func (s *store) between(earlier, later plumbing.Hash) (commits []string, complete bool) {
	for at := s.revisions[later].parent; at != earlier; at = s.revisions[at].parent {
		if at.IsZero() || len(commits) == RecentCommits {
			return nil, true
		}
		if s.revisions[at].root == nil {
			return nil, false
		}
		commits = append(commits, at.String())
	}
	return commits, true
}
