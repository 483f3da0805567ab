package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// RefreshSet lists the places where the live set differs from what was applied. exists is false if it has gone with its Applications.
func (s *Server) RefreshSet(ctx context.Context, applied AppliedSet) (edits []string, exists bool, _ problem.List) {
	live, err := s.refresh(ctx, observed.Ref{Name: applied.Name, IsSet: true})
	if errors.Is(err, argocd.ErrNotFound) {
		problems := s.awaitRemains(ctx, applied.Name)
		return nil, len(problems) > 0, problems
	} else if err != nil {
		return nil, true, serverProblem(InManifest, err)
	}
	return handEdits(applied.Document, live), true, nil
}

// awaitRemains is for a set that has gone. It returns no problem once its Applications have too. Until then the
// set stays in the state, or the next destroy would go on to delete what they require.
func (s *Server) awaitRemains(ctx context.Context, name observed.Name) (problems problem.List) {
	var remaining []document.Document
	err := pollWithin(ctx, troubleGrace, func() (_ bool, err error) {
		if remaining, err = s.listApplications(ctx, name); err != nil { // A refresh has no timeout to end an outage.
			return false, errors.New(err.Error())
		}
		return len(remaining) == 0, nil
	})
	switch {
	case timedOut(err):
		problems.Warnf(nil, "Set "+name.Name+" is being deleted",
			"It has gone, and Argo CD is still deleting %s. A destroy waits for that, and only an apply after it creates the set again.", problem.Enumerate(document.Names(remaining)))
	case err != nil:
		return serverProblem(InManifest, err)
	}
	return problems
}

// ImportSet returns a live set that a resource may take over.
func (s *Server) ImportSet(ctx context.Context, name observed.Name) (document.Document, problem.List) {
	live, err := s.fetch(ctx, observed.Ref{Name: name, IsSet: true})
	switch {
	case errors.Is(err, argocd.ErrNotFound):
		return nil, problem.Failure(nil, "Set does not exist", "Argo CD has no ApplicationSet %q. For one outside Argo CD's own namespace, write namespace/name.", name)
	case err != nil:
		return nil, serverProblem(InManifest, err)
	case live.Annotation(attach.Annotation) != "":
		return nil, serverProblem(nil, errAttached)
	}
	return live, nil
}

// ImportableSets lists the sets that ImportSet would take, in order of name. The empty namespace stands for all.
func (s *Server) ImportableSets(ctx context.Context, namespace string, selector labels.Selector) ([]document.Document, problem.List) {
	all, err := s.listSets(ctx, namespace)
	if err != nil {
		return nil, serverProblem(nil, err)
	}
	sets := slices.DeleteFunc(all, func(set document.Document) bool {
		selected := selector.Matches(labels.Set(set.TextMap("metadata", "labels")))
		return !selected || set.Annotation(attach.Annotation) != "" || isTrialSet(set)
	})
	slices.SortFunc(sets, func(a, b document.Document) int {
		return strings.Compare(observed.RefTo(a).ID(), observed.RefTo(b).ID())
	})
	return sets, nil
}

// ImportedManifest returns live as a person would have written it.
func ImportedManifest(live document.Document) string {
	written := live.WithoutServerFields()
	written.Delete("metadata", "ownerReferences")
	for key := range written.Object("metadata", "annotations") {
		if key == document.SetRefreshAnnotation || strings.HasPrefix(key, "argosync.io/") {
			written.Delete("metadata", "annotations", key)
		}
	}
	return written.Canonical().YAML()
}
