package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// Reader is a Cache with a context.
type Reader struct {
	cache *Cache
	ctx   context.Context
}

// Reader returns what commit.Judge reads from.
func (c *Cache) Reader(ctx context.Context) Reader { return Reader{c, ctx} }

// use runs work on a repository. To run out of time while another caller has it is no answer either.
func (r Reader) use(url string, work func(*repository) error) error {
	err := r.cache.use(r.ctx, url, work)
	if err != nil && errors.Is(err, r.ctx.Err()) {
		return unavailable(err.Error())
	}
	return err
}

// Trees implements commit.Repositories. If the context has a budget.Share, the trees count towards the cache until its work ends.
// Otherwise they get one of their own, so that a preview refuses what an agent does by default.
func (r Reader) Trees(url string, revisions ...string) (map[string]commit.Entry, error) {
	hashes, err := hashesOf(revisions...)
	if err != nil {
		return nil, err
	}
	trees, own := map[string]commit.Entry{}, budget.NewShare(r.ctx, budget.DefaultShare)
	err = r.use(url, func(repo *repository) error {
		if err := r.cache.ensure(r.ctx, repo, hashes, 1); err != nil {
			return err
		}
		for i, hash := range hashes {
			root := repo.store.revisions[hash].root
			if err := repo.store.checkExtent(root); err != nil {
				return fmt.Errorf("cannot read commit %.7s of %s: %w", hash, shown(url), err)
			}
			trees[revisions[i]] = commit.Entry{Type: commit.Folder, Object: root, Share: cmp.Or(budget.From(r.ctx), own)}
		}
		if share := budget.From(r.ctx); share != nil {
			share.AtEnd(r.cache.keep(repo))
		}
		return nil
	})
	return trees, err
}

// Between implements commit.Repositories. It follows first parents, which are the states that the branch has had.
func (r Reader) Between(url, branch, earlier, later string) ([]string, error) {
	hashes, err := hashesOf(earlier, later)
	if err != nil {
		return nil, err
	}
	var commits []string
	err = r.use(url, func(repo *repository) error {
		if err := r.cache.ensure(r.ctx, repo, hashes, 1); err != nil || earlier == later {
			return err
		}
		if isBranch, err := r.isBranch(repo, branch); !isBranch {
			return err
		}
		var complete bool
		if commits, complete = repo.store.between(hashes[0], hashes[1]); complete || repo.searched[hashes[1]] {
			return nil
		}
		err := r.cache.ensure(r.ctx, repo, hashes[1:], RecentCommits)
		if repo.searched[hashes[1]] = err == nil || errors.Is(err, ErrTooLarge); !repo.searched[hashes[1]] {
			return err
		}
		commits, _ = repo.store.between(hashes[0], hashes[1])
		return nil
	})
	return commits, err
}

// isBranch asks the server about a name that its last list of refs lacked, once until the next fetch.
func (r Reader) isBranch(repo *repository, name string) (bool, error) {
	if _, known := repo.branches[name]; !known {
		offered, err := r.refs(repo.url)
		if err != nil {
			return false, err
		}
		repo.branches[name] = branchesOf(offered)[name]
	}
	return repo.branches[name], nil
}

func hashesOf(revisions ...string) ([]plumbing.Hash, error) {
	hashes := make([]plumbing.Hash, len(revisions))
	for i, revision := range revisions {
		if !plumbing.IsHash(revision) {
			return nil, fmt.Errorf("the revision %q is not a full SHA-1: name a branch, a tag or a whole commit ID", revision)
		}
		hashes[i] = plumbing.NewHash(revision)
	}
	return hashes, nil
}
