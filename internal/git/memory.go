package git

import (
	"errors"
	"io"
	"slices"
	"time"
)

// ErrTooLarge means that the commits do not fit into the cache.
var ErrTooLarge = errors.New("it is too large")

// errCrowded means that they may fit once other work has ended.
var errCrowded = errors.New("other commits that are being read fill the cache; if that lasts, raise the agent's --git-cache-mib")

// receivedCost is the memory that the library takes for each byte that comes before the pack, which is mostly the list of refs.
const receivedCost = 4

// A claim is the memory of one request to a server. It counts towards the cache's limit, and its fields belong to the cache's lock.
type claim struct {
	cache *Cache
	// repository is the one that the request adds to, or nil.
	repository *repository
	bytes      int
	// inPack is true once the pack has begun, whose objects take their own memory.
	inPack bool
	// refusal is the first error of take. The library does not always pass it on.
	refusal error
}

// take makes room by emptying the repositories that were used longest ago, and that nobody uses now.
func (cl *claim) take(bytes int) error {
	cl.cache.mu.Lock()
	defer cl.cache.mu.Unlock()
	return cl.takeLocked(bytes)
}

func (cl *claim) takeLocked(bytes int) error {
	c := cl.cache
	room := c.Limit - cl.bytes
	if cl.repository != nil {
		room -= cl.repository.size
	}
	switch {
	case cl.refusal != nil:
	case bytes < 0 || bytes > room:
		cl.refusal = ErrTooLarge
	case !c.makeRoom(bytes):
		cl.refusal = errCrowded
	default:
		cl.bytes, c.claimed = cl.bytes+bytes, c.claimed+bytes
	}
	return cl.refusal
}

func (cl *claim) release(bytes int) {
	cl.cache.mu.Lock()
	defer cl.cache.mu.Unlock()
	cl.bytes, cl.cache.claimed = cl.bytes-bytes, cl.cache.claimed-bytes
}

// settle gives back all that the claim has, and counts what its repository has kept in its place.
// It returns the refusal, if there was one. From then on, what is received is not counted.
func (cl *claim) settle() error {
	c := cl.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	cl.bytes, c.claimed, cl.inPack = 0, c.claimed-cl.bytes, true
	if cl.repository != nil {
		c.resize(cl.repository)
	}
	return cl.refusal
}

// counting has what is read before the pack taken from the claim. An SSH connection reads on a goroutine of its own.
type counting struct {
	io.ReadCloser
	claim *claim
}

func (r counting) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if refusal := r.claim.receive(n); refusal != nil {
		return 0, refusal
	}
	return n, err
}

func (cl *claim) receive(bytes int) error {
	cl.cache.mu.Lock()
	defer cl.cache.mu.Unlock()
	if cl.inPack {
		return nil
	}
	return cl.takeLocked(bytes * receivedCost)
}

// makeRoom, resize and dropIdle need the cache's lock.
func (c *Cache) makeRoom(bytes int) bool {
	for _, r := range c.repositories {
		if c.cached+c.claimed+bytes <= c.Limit {
			break
		}
		if r.users == 0 {
			r.empty()
			c.resize(r)
		}
	}
	return c.cached+c.claimed+bytes <= c.Limit
}

func (c *Cache) resize(r *repository) {
	size := r.store.size + r.branchBytes
	c.cached, r.size = c.cached+size-r.size, size
}

// dropIdle forgets the repositories that have neither commits nor a failure to remember.
func (c *Cache) dropIdle() {
	c.repositories = slices.DeleteFunc(c.repositories, func(r *repository) bool {
		if r.users > 0 || r.size > 0 {
			return false
		}
		r.forgetFailures(time.Now())
		return len(r.failures) == 0
	})
}
