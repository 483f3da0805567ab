package apply

import (
	"context"
	"errors"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Check makes the checks of a plan that need no server.
func (set Set) Check() problem.List {
	if set.Last == nil {
		return nil
	}
	want, owned := set.Result.Document, set.Last.Name
	if want.Name() != owned.Name || want.Namespace() != "" && want.Namespace() != owned.Namespace {
		return renamed(owned)
	}
	return preview.StarterChange(set.Last.Document, want)
}

// PlanSet says what ApplySet would do, and why it would refuse. It writes nothing.
func (s *Server) PlanSet(ctx context.Context, set Set) problem.List {
	want := set.Result.Document
	if project := want.Template().Text("spec", "project"); strings.Contains(project, "{{") && !s.client.Core() {
		return problem.Failure(problem.At("manifest", "spec", "template", "spec", "project"), "Templated project",
			"The Argo CD API refuses a set whose project is a template, as %q is. Name one project, or set core = true in the provider block.", project)
	}
	if set.Last == nil && s.isUnlisted(ctx, want) {
		return s.preflightAtPlan(ctx, set.proposal(nil))
	}
	live, refusals, err := s.fetchOwnSet(ctx, set)
	if err != nil || refusals.HasError() {
		return append(refusals, Deferred(want.Name(), InManifest, err)...)
	}
	return s.preflightAtPlan(ctx, set.proposal(live))
}

// fetchOwnSet returns the live set, or nil, and the reasons why this resource must not write it.
func (s *Server) fetchOwnSet(ctx context.Context, set Set) (document.Document, problem.List, error) {
	want, last := set.Result.Document, set.Last
	live, err := s.fetch(ctx, observed.RefTo(want))
	if err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return nil, nil, err
	}
	switch {
	case last == nil && live == nil:
		return nil, nil, nil
	case live.Get("metadata", "deletionTimestamp") != nil:
		return nil, problem.Failure(problem.At("manifest"), "Set is being deleted", "Argo CD is still deleting %s. Apply again when it has gone.", want.Name()), nil
	case live.Annotation(attach.Annotation) != "":
		return nil, serverProblem(InManifest, errAttached), nil
	case last == nil && live.Annotation(createAnnotation) != createUnfinished:
		return nil, alreadyExists(live.Namespace(), live.Name()), nil
	case last != nil && live.Namespace() != last.Name.Namespace:
		// Either the set has gone, or the manifest has lost a namespace that is not Argo CD's own.
		if _, err := s.fetch(ctx, observed.Ref{Name: observed.Name{Namespace: last.Name.Namespace, Name: want.Name()}, IsSet: true}); err != nil {
			return nil, nil, err
		}
		return nil, renamed(last.Name), nil
	}
	problems, err := s.checkFinalizers(ctx, want, live)
	return live, problems, err
}

func renamed(owned observed.Name) problem.List {
	return problem.Failure(problem.At("manifest", "metadata"), "A set cannot be renamed",
		"This resource owns %s, and the manifest has another name or namespace. Replacing a set would delete its Applications. "+
			"Restore both, or add a second resource and remove this one once its Applications may go.", owned)
}

func alreadyExists(namespace, name string) problem.List {
	return problem.Failure(problem.At("manifest", "metadata", "name"), "Set already exists",
		"Argo CD already has the ApplicationSet %s/%s, and argosync neither overwrites nor replaces a set. To own it, import it with the ID \"%[1]s/%[2]s\". "+
			"If its resource has a new address, add a moved block; if it is tainted, run `terraform untaint`. Otherwise choose another name.", namespace, name)
}
