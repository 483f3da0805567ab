package provider

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// server is what the resources of one provider block share, for the length of one Terraform command.
type server struct {
	client *argocd.Client // nil while the provider's settings are unknown

	// listings maps a namespace to its *listing.
	listings sync.Map
	// created has the id of each set that this command creates.
	created sync.Map
	// progressive maps a namespace to its *progressiveSyncs.
	progressive sync.Map
	// agentless has the namespaces whose latest policy has gone unacknowledged.
	agentless sync.Map
	// projects has the names of those that exist, and keptFields the fields of a set that the server knows.
	projects, keptFields sync.Map
	// generated maps the digest of a set to its Applications, from plan to apply.
	generated sync.Map
}

// applications returns those of a live target: a set's, the Application itself, or none for nil.
func (s *server) applications(ctx context.Context, target document.Document) ([]document.Document, error) {
	if target == nil {
		return nil, nil
	}
	if !target.IsSet() {
		return []document.Document{target}, nil
	}
	objects, err := s.client.SetApplications(ctx, target.Namespace(), target.Name())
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
