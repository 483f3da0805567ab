// Package apply makes the writes of a Terraform apply, and the checks that plan and apply make against the server.
// Start at ApplySet and Attach. A write is checked first, staged where it relies on RollingSync, and then seen through.
// The answers are problems, whose paths name the resource's arguments.
//
// It may import argocd and the pure packages but decide, and knows no Terraform type.
package apply

import (
	"context"
	"sync"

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
	// progressive maps a namespace to its *progressiveSyncs.
	progressive sync.Map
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
	if ref.IsSet {
		return s.client.GetSet(ctx, ref.Name.Namespace, ref.Name.Name)
	}
	return s.client.GetApplication(ctx, ref.Name.Namespace, ref.Name.Name)
}

// applications returns those of a live target: a set's, the Application itself, or none for nil.
func (s *Server) applications(ctx context.Context, target document.Document) ([]document.Document, error) {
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
