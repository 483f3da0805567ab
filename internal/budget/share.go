// Package budget bounds the memory and the time of work on inputs that a set's editor or a committer controls.
// Work takes from its Share before it allocates, by estimates that err on the high side. A Pool keeps the sum
// of all shares within one size.
//
// It is pure, and imports none of the other packages.
package budget

import (
	"context"
	"errors"
	"fmt"
)

// ErrTooLarge means that an input was not read. It says nothing about what is in it.
var ErrTooLarge = errors.New("too large")

// errCrowded ends work that may fit once other work has ended. Pool.Run starts it again.
var errCrowded = errors.New("other work takes the memory for now")

// A Share is the memory and the time of one piece of work, which runs on one goroutine. The first error lasts, so
// work that has no way to return one can stop early, and leave the report to whoever asks Err at the end.
// A nil Share has no bounds.
type Share struct {
	ctx   context.Context
	limit int
	// grow makes room for that many bytes in all. It is nil outside a Pool.
	grow func(total int) bool

	taken, borrowed, peak int
	err                   error
	atEnd                 []func()
}

// NewShare returns a share of some bytes that belongs to no pool, and lasts until ctx ends.
func NewShare(ctx context.Context, limit int) *Share { return &Share{ctx: ctx, limit: limit} }

type shareKey struct{}

// From returns the share that Pool.Run has put into a context, or nil.
func From(ctx context.Context) *Share {
	share, _ := ctx.Value(shareKey{}).(*Share)
	return share
}

// Take accounts for bytes that stay in use until the work ends. what is the subject of the error's sentence.
func (s *Share) Take(what string, bytes int) error {
	if s == nil {
		return nil
	}
	s.taken += bytes
	return s.fit(what)
}

// Borrow accounts for bytes that are in use only until the next call of it, so that just the largest amount counts.
func (s *Share) Borrow(what string, bytes int) error {
	if s == nil {
		return nil
	}
	s.borrowed = max(s.borrowed, bytes)
	return s.fit(what)
}

func (s *Share) fit(what string) error {
	total := s.taken + s.borrowed
	switch {
	case s.Err() != nil || total <= s.peak:
		return s.err
	case total > s.limit:
		s.err = fmt.Errorf("%s is %w to read within %d MiB; make it smaller, or raise the agent's memory limit", what, ErrTooLarge, s.limit>>20)
		return s.err
	case s.grow != nil && !s.grow(total):
		s.err = errCrowded
	}
	s.peak = total
	return s.err
}

// Mark returns a function that gives back all that has been taken since.
func (s *Share) Mark() (giveBack func()) {
	if s == nil {
		return func() {}
	}
	taken := s.taken
	return func() { s.taken = taken }
}

// Fail ends the work with an error, unless it has one already.
func (s *Share) Fail(err error) {
	if s != nil && s.err == nil {
		s.err = err
	}
}

// Err is nil until the work has been refused memory or has run out of time. From then on, its results mean nothing.
func (s *Share) Err() error {
	if s == nil {
		return nil
	}
	if s.err == nil && s.ctx.Err() != nil {
		s.err = fmt.Errorf("the work did not end in time: %w", s.ctx.Err())
	}
	return s.err
}

// AtEnd has release called when the work of a Pool's share has ended.
func (s *Share) AtEnd(release func()) { s.atEnd = append(s.atEnd, release) }
