// Package git reads commits from remote repositories, over HTTPS and SSH, into a cache in memory.
// It fetches single commits and no history, writes nothing to disk, and runs no program.
//
// It may import budget, problem, and rollout/commit for the shape of a tree.
package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// DefaultLimit is the size of the cache in bytes, and so of the largest repository.
	DefaultLimit = 128 << 20
	// RecentCommits is how far back a branch is searched for the commits between two.
	RecentCommits = 200
	// failureLasts keeps a fleet's Applications from each trying a fetch that has just failed.
	failureLasts = 4 * time.Second
	// refusalLasts is the same for commits that are too large, which they will be the next time too.
	refusalLasts = time.Hour
)

// Options configure a Cache.
type Options struct {
	// CredentialsDir is read at each fetch. It may be empty.
	CredentialsDir string
	// Limit bounds the unpacked size of all that is cached, together with the fetches under way.
	Limit int
	// Fetched, which may be nil, is told the outcome of each fetch.
	Fetched func(error)
}

// Cache holds the commits that were last asked for. It is safe for concurrent use.
type Cache struct {
	Options

	mu sync.Mutex
	// repositories are in order of use, the latest last.
	repositories []*repository
	// cached is the sum of their sizes, and claimed is that of the claims.
	cached, claimed int
}

// repository is the cached part of one remote.
type repository struct {
	url string
	// size, users and readers belong to the cache's lock. users are those that have or await the turn, and the readers,
	// who still hold some of its trees. Nothing is gained by dropping those.
	size, users, readers int
	// turn is held by the one caller that may use the fields below, so that callers share a fetch.
	turn  chan struct{}
	store *store
	// searched has the commits whose recent ancestors have been fetched.
	searched    map[plumbing.Hash]bool
	branches    map[string]bool
	branchBytes int
	failures    map[string]failure
}

type failure struct {
	err   error
	until time.Time
}

// NewCache makes no call until a commit is asked for.
func NewCache(options Options) *Cache { return &Cache{Options: options} }

// Size is how many bytes are cached.
func (c *Cache) Size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cached
}

// use runs work on a repository, while nobody else does.
func (c *Cache) use(ctx context.Context, url string, work func(*repository) error) error {
	r := c.find(url)
	defer c.leave(r, 0)
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("wait for another fetch of %s: %w", shown(url), ctx.Err())
	}
	defer func() { <-r.turn }()
	return work(r)
}

// keep counts a reader of a repository that the caller uses, until the function that it returns is called.
func (c *Cache) keep(r *repository) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.users, r.readers = r.users+1, r.readers+1
	return func() { c.leave(r, 1) }
}

func (c *Cache) leave(r *repository, readers int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.users, r.readers = r.users-1, r.readers-readers
	c.dropIdle()
}

func (c *Cache) find(url string) *repository {
	c.mu.Lock()
	defer c.mu.Unlock()
	var r *repository
	if i := slices.IndexFunc(c.repositories, func(r *repository) bool { return r.url == url }); i >= 0 {
		r = c.repositories[i]
		c.repositories = slices.Delete(c.repositories, i, i+1)
	} else {
		r = &repository{url: url, turn: make(chan struct{}, 1), failures: map[string]failure{}}
		r.empty()
	}
	c.repositories = append(c.repositories, r)
	r.users++
	return r
}

func (r *repository) empty() {
	r.store, r.searched, r.branches, r.branchBytes = newStore(), map[plumbing.Hash]bool{}, nil, 0
}

func (c *Cache) emptyUnlessRead(r *repository) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.readers == 0 {
		r.empty()
		c.resize(r)
	}
	return r.readers == 0
}

func (r *repository) forgetFailures(now time.Time) {
	maps.DeleteFunc(r.failures, func(_ string, f failure) bool { return now.After(f.until) })
}

// ensure fetches the commits that are missing or, with a depth over 1, the ancestors of all.
func (c *Cache) ensure(ctx context.Context, r *repository, hashes []plumbing.Hash, depth int) error {
	wanted := hashes
	if depth == 1 {
		wanted = r.store.missing(hashes)
	}
	if len(wanted) == 0 {
		return nil
	}
	r.forgetFailures(time.Now())
	key := fmt.Sprint(wanted, depth)
	if failed, found := r.failures[key]; found {
		return failed.err
	}
	err := c.fetch(ctx, r, wanted, depth)
	if errors.Is(err, ErrTooLarge) && r.store.size > 0 && depth == 1 { // Earlier commits take the room.
		if !c.emptyUnlessRead(r) {
			err = unavailable(fmt.Sprintf("cannot fetch %s: %v", shown(r.url), errCrowded))
			r.failures[key] = failure{err, time.Now().Add(failureLasts)}
			return err
		}
		err = c.fetch(ctx, r, hashes, depth)
		key = fmt.Sprint(r.store.missing(hashes), depth)
	}
	if errors.Is(err, ErrTooLarge) {
		r.failures[key] = failure{err, time.Now().Add(refusalLasts)}
	} else if err != nil {
		r.failures[key] = failure{err, time.Now().Add(failureLasts)}
	}
	return err
}
