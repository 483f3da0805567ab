// Package apply makes the writes of a Terraform apply, and the checks that plan and apply make against the server.
// Start at ApplySet and Attach. A write is checked first, staged where it relies on RollingSync, and then seen through.
// The answers are problems, whose paths name the resource's arguments.
//
// It may import argocd and the pure packages but decide, and knows no Terraform type.
package apply

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Log takes the progress of a long wait.
type Log struct {
	Info, Warn func(ctx context.Context, message string, fields ...map[string]any)
}

// Server is one Argo CD, with what has been learnt of it during one Terraform command. It is safe for concurrent use.
type Server struct {
	client *argocd.Client
	log    Log
	// RendersDiffs makes a plan show the rendered difference of a change. Set it before the first call.
	RendersDiffs bool

	// listings maps a namespace to its *listing.
	listings sync.Map
	// created has the id of each set that this command creates.
	created sync.Map
	// proofs maps a proofKey to its *proof.
	proofs sync.Map
	// labelling is held while a cluster's labels are read and written, since the Argo CD API replaces them all.
	labelling sync.Mutex
	// agentless has the namespaces whose latest policy has gone unacknowledged.
	agentless sync.Map
	// endpoints maps a namespace to a function that returns the endpoints of its agents.
	endpoints sync.Map
	// slowController has the namespaces where a new set has gone without a status.
	slowController sync.Map
	// projects has the names of those that exist, and keptFields the fields of a set that the server knows.
	projects, keptFields sync.Map
	// generated maps the digest of a set to its Applications, from plan to apply.
	generated sync.Map
	// visible has the names of Applications that a listing has lacked, although the account may see them.
	visible sync.Map
	// refreshed has the targets of the attachments that this command has refreshed.
	refreshed sync.Map
	// unreachable is true while the last call has had no reply in any of its tries.
	unreachable atomic.Bool
}

// NewServer makes no call.
func NewServer(client *argocd.Client, log Log) *Server { return &Server{client: client, log: log} }

// Read returns a live target with its Applications.
func (s *Server) Read(ctx context.Context, ref observed.Ref) (target document.Document, applications []document.Document, _ problem.List) {
	target, err := s.fetch(ctx, ref)
	if err == nil {
		applications, err = s.applications(ctx, target)
	}
	if err != nil {
		return nil, nil, fetchProblem(InTarget, ref, err)
	}
	return target, applications, nil
}

// fetch leaves an empty namespace to the server.
func (s *Server) fetch(ctx context.Context, ref observed.Ref) (document.Document, error) {
	get := s.client.GetApplication
	if ref.IsSet {
		get = s.client.GetSet
	}
	return ask(ctx, s, func() (argocd.Object, error) { return get(ctx, ref.Name.Namespace, ref.Name.Name) })
}

// applications returns all those of a live target: a set's, the Application itself, or none for nil.
func (s *Server) applications(ctx context.Context, target document.Document) ([]document.Document, error) {
	if target == nil {
		return nil, nil
	}
	if !target.IsSet() {
		return []document.Document{target}, nil
	}
	applications, err := s.listApplications(ctx, observed.RefTo(target).Name)
	if err != nil {
		return nil, err
	}
	return applications, s.checkVisible(ctx, target, applications)
}

// listApplications returns the Applications of a set that the account may see, even if the set has gone.
func (s *Server) listApplications(ctx context.Context, set observed.Name) ([]document.Document, error) {
	return s.list(ctx, func() ([]argocd.Object, error) { return s.client.SetApplications(ctx, set.Namespace, set.Name) })
}

// listSets takes the empty namespace for all of them.
func (s *Server) listSets(ctx context.Context, namespace string) ([]document.Document, error) {
	return s.list(ctx, func() ([]argocd.Object, error) { return s.client.ListSets(ctx, namespace) })
}

// manifests returns what an Application renders.
func (s *Server) manifests(ctx context.Context, namespace, name string) ([]document.Document, error) {
	return s.list(ctx, func() ([]argocd.Object, error) { return s.client.Manifests(ctx, namespace, name, nil) })
}

// project returns the AppProject that a set or an Application names.
func (s *Server) project(ctx context.Context, target document.Document) (document.Document, error) {
	return ask(ctx, s, func() (argocd.Object, error) {
		name := target.Template().Text("spec", "project")
		project, err := s.client.GetProject(ctx, "", name)
		if errors.Is(err, argocd.ErrNotFound) && s.client.Core() {
			return s.client.GetProject(ctx, target.Namespace(), name)
		}
		return project, err
	})
}

// list is ask for a call that returns objects.
func (s *Server) list(ctx context.Context, call func() ([]argocd.Object, error)) ([]document.Document, error) {
	objects, err := ask(ctx, s, call)
	documents := make([]document.Document, len(objects))
	for i, object := range objects {
		documents[i] = object
	}
	return documents, err
}
