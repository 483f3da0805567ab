package apply

import (
	"context"
	"errors"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

// A failed call is no answer. One call is repeated a few times, a wait outlasts any outage, and
// whatever still has no answer is reported as that.

// The bounds on repeating one call. A broken template fails in the same way as an outage, and must not take long to show.
const (
	mostTries    = 5
	firstPause   = 100 * time.Millisecond
	callPatience = 10 * time.Second
)

// ask repeats a call that an outage has failed. The call must be safe to repeat, even if it has taken effect.
// Once the server is out of reach each call gets one try, until one is answered.
func ask[T any](ctx context.Context, s *Server, call func() (T, error)) (T, error) {
	began := time.Now()
	for try := 1; ; try++ {
		answer, err := call()
		if ctx.Err() != nil {
			return answer, err
		}
		unreachable := errors.Is(err, argocd.ErrUnreachable)
		isLast := try == mostTries || try > 1 && time.Since(began) > callPatience || unreachable && s.unreachable.Load()
		if !argocd.IsOutage(err) || isLast {
			s.unreachable.Store(unreachable)
			return answer, err
		}
		select {
		case <-time.After(firstPause << (try - 1)):
		case <-ctx.Done():
			return answer, err
		}
	}
}

// poll calls check until it is done, fails or ctx ends. It outlasts an outage of the
// server, and returns that error only if the outage outlasts ctx.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	const fastest, slowest = 50 * time.Millisecond, 2 * time.Second
	var outage error
	for delay := fastest; ; delay = min(delay*5/4, slowest) {
		done, err := check()
		switch {
		case err == nil && done:
			return nil
		case ctx.Err() != nil:
		case err == nil, argocd.IsOutage(err):
			outage = err
		default:
			return err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			if outage != nil && timedOut(ctx.Err()) {
				return outage
			}
			return ctx.Err()
		}
	}
}

// pollWithin is poll that times out once the server has answered "not yet" for that long. An outage starts the time again.
func pollWithin(ctx context.Context, patience time.Duration, check func() (done bool, err error)) error {
	since := time.Now()
	return poll(ctx, func() (bool, error) {
		asked := time.Now()
		done, err := check()
		if err != nil {
			since = time.Now()
		} else if !done && asked.Sub(since) > patience {
			return false, context.DeadlineExceeded
		}
		return done, err
	})
}

func timedOut(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

// twice is done when check is on two calls in a row, since one listing can trail a write.
func twice(check func() (bool, error)) func() (bool, error) {
	var doneBefore bool
	return func() (bool, error) {
		done, err := check()
		confirmed := done && doneBefore
		doneBefore = done && err == nil
		return confirmed, err
	}
}
