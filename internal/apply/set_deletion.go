package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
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
	if err := s.deleteAndWait(ctx, applied.Name); err != nil {
		return problem.Failure(nil, "Set is not deleted", "%s", problem.Sentence(err))
	}
	return nil
}

// checkDeletion goes by the protection that was last applied, since a destroy has no configuration.
func (s *Server) checkDeletion(ctx context.Context, applied AppliedSet) (problem.List, error) {
	set, applications, err := s.remainsOf(ctx, applied.Name)
	if err == nil {
		err = s.checkVisible(ctx, set, applications)
	}
	if err != nil {
		return nil, err
	}
	return preview.CheckDestroy(applied.Name.Name, applied.Document, applications, applied.DeletionProtection), nil
}

// remainsOf returns a set, or nil if it has gone, and the Applications that it still has.
func (s *Server) remainsOf(ctx context.Context, name observed.Name) (set document.Document, applications []document.Document, _ error) {
	set, err := s.fetch(ctx, observed.Ref{Name: name, IsSet: true})
	if err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return nil, nil, err
	}
	applications, err = s.listApplications(ctx, name)
	return set, applications, err
}

func (s *Server) deleteSet(ctx context.Context, name observed.Name) error {
	_, err := ask(ctx, s, func() (any, error) { return nil, s.client.DeleteSet(ctx, name.Namespace, name.Name) })
	return err
}

// deleteWithApplications gives a set's removals back to Argo CD where that would otherwise leave its Applications behind.
// Once begun it outlasts an interrupt, which would leave a set that exists without the agent's say.
func (s *Server) deleteWithApplications(ctx context.Context, name observed.Name) error {
	ref := observed.Ref{Name: name, IsSet: true}
	live, err := s.fetch(ctx, ref)
	if err != nil {
		return err
	}
	hasFinalizer := len(finalizers(live)) > 0 || live.Text("spec", "strategy", "deletionOrder") == "Reverse"
	if !hasFinalizer || !policy.OrphansOnDeletion(live) {
		return s.deleteSet(ctx, name)
	}
	ctx = context.WithoutCancel(ctx)
	write := func(mode string) error {
		_, _, err := s.update(ctx, ref, func(live document.Document) (document.Document, error) {
			next := live.Clone()
			next.Set(mode, policy.ApplicationsSyncField...)
			return next, nil
		})
		return err
	}
	if err = write(policy.SyncAndDelete); err == nil {
		err = s.deleteSet(ctx, name)
	}
	if err != nil && !errors.Is(err, argocd.ErrNotFound) && live.Get("metadata", "deletionTimestamp") == nil {
		err = errors.Join(err, write(policy.CreateAndUpdate))
	}
	return err
}

func (s *Server) deleteAndWait(ctx context.Context, name observed.Name) error {
	if err := s.deleteWithApplications(ctx, name); err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return err
	}
	var set document.Document
	var remaining map[string]document.Document
	parked := parkedSyncs{Server: s, askedAt: map[string]time.Time{}, awaited: map[string]bool{}}
	err := poll(ctx, func() (bool, error) {
		live, applications, err := s.remainsOf(ctx, name)
		if err != nil {
			return false, err
		}
		set, remaining = live, byName(applications)
		return set == nil && len(remaining) == 0, parked.end(ctx, applications)
	})
	if !timedOut(err) && !errors.Is(err, errParked) {
		return err
	}

	// Those that are being deleted hold up the others, and most of all if their sync was parked.
	deletedAt := func(name string) string { return remaining[name].Text("metadata", "deletionTimestamp") }
	names := slices.SortedFunc(maps.Keys(remaining), func(a, b string) int {
		return cmp.Or(parked.askedAt[b].Compare(parked.askedAt[a]), cmp.Compare(deletedAt(b), deletedAt(a)), cmp.Compare(a, b))
	})
	causes := listed(ctx, names, func(ctx context.Context, name string) string {
		return "Application " + name + " " + s.whyNotDeleted(ctx, remaining[name])
	})
	if len(names) == 0 {
		causes = "- the set, with the finalizers " + strings.Join(set.Texts("metadata", "finalizers"), ", ") + "; check argocd-applicationset-controller"
	}
	return fmt.Errorf("the deletion of %s has not finished, and Argo CD carries on with it. Still there:\n\n%s\n\nDestroy again to wait more, or raise timeouts.delete", name.Name, causes)
}
