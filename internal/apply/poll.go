package apply

import (
	"context"
	"errors"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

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
