package provider

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/document"
)

// server is what the resources of one provider block share, for the length of one Terraform command.
type server struct {
	client *argocd.Client // nil while the provider's settings are unknown

	// created has the id of each set that this command creates.
	created sync.Map
	// progressive maps a namespace to its *progressiveSyncs.
	progressive sync.Map
	// agentAbsent is set while the latest policy has gone unacknowledged.
	agentAbsent atomic.Bool
}

func (s *server) applications(ctx context.Context, set document.Document) ([]document.Document, error) {
	objects, err := s.client.SetApplications(ctx, set.Namespace(), set.Name())
	return documents(objects), err
}

func documents(objects []argocd.Object) []document.Document {
	converted := make([]document.Document, len(objects))
	for i, object := range objects {
		converted[i] = object
	}
	return converted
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
		case err == nil, errors.Is(err, argocd.ErrUnreachable):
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
