package git

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// refs lists what a repository offers now. An empty one offers nothing.
func (r Reader) refs(url string) (*packp.AdvRefs, error) {
	remote, err := newRemote(url, r.cache.CredentialsDir)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", shown(url), err)
	}
	defer remote.close()
	memory := &claim{cache: r.cache}
	defer func() { _ = memory.settle() }()
	session, err := remote.open(r.ctx, memory)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", shown(url), remote.explain(err))
	}
	defer func() { _ = session.Close() }()
	offered, err := session.AdvertisedReferencesContext(r.ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return packp.NewAdvRefs(), nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", shown(url), remote.explain(cmp.Or(memory.settle(), err)))
	}
	return offered, nil
}

// Resolve returns the commit that a branch, a tag or a ref names now. It also completes the start of such a commit's ID.
func (r Reader) Resolve(url, name string) (string, error) {
	offered, err := r.refs(url)
	if err != nil {
		return "", err
	}
	if name == "HEAD" && offered.Head != nil {
		return offered.Head.String(), nil
	}
	for _, ref := range []string{name, "refs/heads/" + name, "refs/tags/" + name} {
		for _, refs := range []map[string]plumbing.Hash{offered.Peeled, offered.References} {
			if hash, found := refs[ref]; found {
				return hash.String(), nil
			}
		}
	}
	for _, hash := range offered.References {
		if len(name) >= len("abc1234") && strings.HasPrefix(hash.String(), name) {
			return hash.String(), nil
		}
	}
	return "", fmt.Errorf("%s has %w as %q", shown(url), ErrNoSuchRef, name)
}

// Reach lists a repository's refs, to tell whether it can be read. It returns the URL without its user and password.
func (r Reader) Reach(url string) (string, error) {
	_, err := r.refs(url)
	return shown(url), err
}

// Precedes reports whether a commit, or the start of its ID, is among the recent first parents of another.
func (r Reader) Precedes(url, earlier, later string) (precedes bool, _ error) {
	hashes, err := hashesOf(later)
	if err != nil {
		return false, err
	}
	err = r.use(url, func(repo *repository) error {
		err := r.cache.ensure(r.ctx, repo, hashes, RecentCommits)
		for at := repo.store.revisions[hashes[0]].parent; !at.IsZero() && !precedes; at = repo.store.revisions[at].parent {
			precedes = strings.HasPrefix(at.String(), earlier)
		}
		return err
	})
	return precedes, err
}
