package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// PlanSetDeletion says what DeleteSet would take with it, and why it would refuse.
func (s *Server) PlanSetDeletion(ctx context.Context, applied AppliedSet) problem.List {
	problems, err := s.checkDeletion(ctx, applied)
	return append(problems, Deferred(applied.Name.Name, nil, err)...)
}

// DeleteSet returns when the set and its Applications are gone.
func (s *Server) DeleteSet(ctx context.Context, applied AppliedSet) problem.List {
	if applied.DeletionProtection {
		if problems, err := s.checkDeletion(ctx, applied); err != nil {
			return serverProblem(nil, err)
		} else if problems.HasError() {
			return problems
		}
	}
	if err := s.deleteAndWait(ctx, applied.Name.Namespace, applied.Name.Name); err != nil {
		return problem.Failure(nil, "Set is not deleted", "%s", problem.Sentence(err))
	}
	return nil
}

// checkDeletion goes by the protection that was last applied, since a destroy has no configuration.
func (s *Server) checkDeletion(ctx context.Context, applied AppliedSet) (problem.List, error) {
	applications, err := s.client.SetApplications(ctx, applied.Name.Namespace, applied.Name.Name)
	if err != nil {
		return nil, err
	}
	return preview.CheckDestroy(applied.Name.Name, applied.Document, documents(applications), applied.DeletionProtection), nil
}

func (s *Server) deleteAndWait(ctx context.Context, namespace, name string) error {
	if err := s.client.DeleteSet(ctx, namespace, name); err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return err
	}
	var set document.Document
	var remaining map[string]document.Document
	err := poll(ctx, func() (bool, error) {
		live, err := s.client.GetSet(ctx, namespace, name)
		if err != nil && !errors.Is(err, argocd.ErrNotFound) {
			return false, err
		}
		applications, err := s.client.SetApplications(ctx, namespace, name)
		if err != nil {
			return false, err
		}
		set, remaining = live, byName(documents(applications))
		return set == nil && len(remaining) == 0, nil
	})
	if !timedOut(err) {
		return err
	}

	// Those that are being deleted hold up the others.
	deletedAt := func(name string) string { return remaining[name].Text("metadata", "deletionTimestamp") }
	names := slices.SortedFunc(maps.Keys(remaining), func(a, b string) int { return cmp.Or(cmp.Compare(deletedAt(b), deletedAt(a)), cmp.Compare(a, b)) })
	causes := listed(ctx, names, func(ctx context.Context, name string) string {
		return "Application " + name + " " + s.whyNotDeleted(ctx, remaining[name])
	})
	if len(names) == 0 {
		causes = "- the set, with the finalizers " + strings.Join(set.Texts("metadata", "finalizers"), ", ") + "; check argocd-applicationset-controller"
	}
	return fmt.Errorf("the deletion of %s has not finished, and Argo CD carries on with it. Still there:\n\n%s\n\nDestroy again to wait more, or raise timeouts.delete", name, causes)
}
