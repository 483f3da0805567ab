package budget

import (
	"context"
	"errors"
	"sync"
	"time"
)

// DefaultShare is the most that one piece of work may take where nothing says otherwise.
const DefaultShare = 128 << 20

// free is what each piece of work may take outside the pool, so that small work never waits for large.
// Callers bound how many pieces run at once.
const free = 1 << 20

// A Pool divides memory among work that runs at once. No work waits while it holds memory or a lock: work that
// finds no room is ended, and starts again when there is. It is safe for concurrent use.
type Pool struct {
	// share bounds each piece of work, and also all of one owner's, so that some of size is always left to others.
	share, size int

	mu      sync.Mutex
	held    int
	byOwner map[string]int
	// released is closed and replaced when memory comes back.
	released chan struct{}
}

// NewPool returns a pool in which one piece of work may take share bytes, and all together an eighth more.
func NewPool(share int) *Pool {
	return &Pool{share: share, size: share + share/8, byOwner: map[string]int{}, released: make(chan struct{})}
}

// Work is a task for a Pool.
type Work struct {
	Owner string
	// Expected is how many bytes to wait for before the first try, such as the peak of similar work. It may be zero.
	Expected int
	// Timeout bounds each try, and not the wait for memory.
	Timeout time.Duration
	// Do finds its share with From. It may be called again, so it must write nothing before it has taken all that it needs.
	Do func(context.Context)
}

// Run returns the most bytes that the work has taken. If it returns an error, the work's results mean nothing.
func (p *Pool) Run(ctx context.Context, work Work) (peak int, _ error) {
	reserved := min(work.Expected, p.share)
	for tries := 1; ; tries++ {
		if err := p.await(ctx, work.Owner, max(0, reserved-free)); err != nil {
			return 0, err
		}
		share := p.try(ctx, work, max(0, reserved-free))
		if !errors.Is(share.err, errCrowded) {
			return share.peak, share.err
		}
		if reserved = min(4*share.peak, p.share); tries > 1 {
			reserved = p.share
		}
	}
}

func (p *Pool) try(ctx context.Context, work Work, held int) *Share {
	ctx, cancel := context.WithTimeout(ctx, work.Timeout)
	defer cancel()
	share := NewShare(ctx, p.share)
	share.grow = func(total int) bool {
		more := total - free - held
		if more > 0 && p.hold(work.Owner, more) != nil {
			return false
		}
		held += max(0, more)
		return true
	}
	defer func() {
		for _, release := range share.atEnd {
			release()
		}
		p.release(work.Owner, held)
	}()
	work.Do(context.WithValue(ctx, shareKey{}, share))
	return share
}

// hold returns nil if it has the bytes, and otherwise a channel that is closed when it is worth trying again.
func (p *Pool) hold(owner string, bytes int) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held+bytes > p.size || p.byOwner[owner]+bytes > p.share {
		return p.released
	}
	p.held += bytes
	p.byOwner[owner] += bytes
	return nil
}

func (p *Pool) await(ctx context.Context, owner string, bytes int) error {
	for {
		released := p.hold(owner, bytes)
		if released == nil {
			return nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Pool) release(owner string, bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held -= bytes
	if p.byOwner[owner] -= bytes; p.byOwner[owner] == 0 {
		delete(p.byOwner, owner)
	}
	if bytes > 0 {
		close(p.released)
		p.released = make(chan struct{})
	}
}

var inTurn sync.Mutex

// InTurn lets one step at a time in the process take more than a few MiB. It is for steps that only compute, and so can
// neither be started again nor keep others waiting for long. Calls must not nest.
func InTurn(bytes int) (done func()) {
	if bytes <= 2*free {
		return func() {}
	}
	inTurn.Lock()
	return inTurn.Unlock
}
