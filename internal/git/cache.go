// Package git reads commits from remote repositories, over HTTPS and SSH, into a cache in memory.
// It fetches single commits and no history, writes nothing to disk, and runs no program.
//
// It may import rollout/commit, for the shape of a tree.
package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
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
	// Limit bounds the unpacked size of all that is cached.
	Limit int
	// Fetched, which may be nil, is told the outcome of each fetch.
	Fetched func(error)
}

// Cache holds the commits that were last asked for. It is safe for concurrent use.
type Cache struct {
	Options
	// inFlight is the size of the fetches under way, which Limit bounds too.
	inFlight atomic.Int64

	mu sync.Mutex
	// repositories are in order of use, the latest last.
	repositories []*repository
}

// repository is the cached part of one remote.
type repository struct {
	url string
	// size belongs to the cache's lock.
	size int
	// turn is held by the one caller that may use the fields below, so that callers share a fetch.
	turn  chan struct{}
	store *store
	// searched has the commits whose recent ancestors have been fetched.
	searched map[plumbing.Hash]bool
	branches map[string]bool
	failures map[string]failure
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
	total := 0
	for _, r := range c.repositories {
		total += r.size
	}
	return total
}

// use runs work on a repository, while nobody else does.
func (c *Cache) use(ctx context.Context, url string, work func(*repository) error) error {
	r := c.find(url)
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("wait for another fetch of %s: %w", shown(url), ctx.Err())
	}
	defer func() { <-r.turn }()
	err := work(r)
	c.resize(r, r.store.size)
	return err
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
	return r
}

func (r *repository) empty() { r.store, r.searched = newStore(), map[plumbing.Hash]bool{} }

// resize notes a repository's size, and drops those that were used longest ago until all fit.
func (c *Cache) resize(r *repository, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.size = size
	total := 0
	for _, cached := range c.repositories {
		total += cached.size
	}
	c.repositories = slices.DeleteFunc(c.repositories, func(other *repository) bool {
		if other == r || total <= c.Limit {
			return false
		}
		total -= other.size
		return true
	})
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
	maps.DeleteFunc(r.failures, func(_ string, f failure) bool { return time.Now().After(f.until) })
	key := fmt.Sprint(wanted, depth)
	if failed, found := r.failures[key]; found {
		return failed.err
	}
	err := c.fetch(ctx, r, wanted, depth)
	if errors.Is(err, ErrTooLarge) && r.store.size > 0 && depth == 1 { // Earlier commits take the room.
		r.empty()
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
