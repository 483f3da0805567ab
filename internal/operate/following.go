package operate

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// This file is for a front end that runs for long, and must not cost the API server more with each reader.

// histories is the store, or a copy that a watch keeps current.
type histories interface {
	LoadHistory(context.Context, observed.Ref) (store.StoredHistory, error)
	EachHistory(context.Context, func(store.StoredHistory)) error
}

// FollowHistories makes History answer from memory until ctx ends. Call it before the session is shared.
func (s *Session) FollowHistories(ctx context.Context) error {
	followed, err := cache.WatchHistories(ctx, s.cluster, func() { s.historyChanges.Add(1) })
	if err != nil {
		return fmt.Errorf("cannot read the histories: %w", err)
	}
	s.histories, s.watches = followed, append(s.watches, followed)
	return nil
}

// Generation changes with the fleet.
func (s *Session) Generation() uint64 { return s.fleetChanges.Load() }

// HistoryGeneration changes with what History reports of the whole fleet, once histories are followed.
func (s *Session) HistoryGeneration() string {
	generation := fmt.Sprint(s.historyChanges.Load(), s.fleet.LedgerChanges())
	if journal := s.fleet.JournalOfAll(); len(journal) > 0 {
		generation += journal[len(journal)-1].ID
	}
	return generation
}

// Interruption says why the session's view is not being kept current, or is nil.
func (s *Session) Interruption() error {
	for _, watch := range s.watches {
		if err := watch.Interruption(); err != nil {
			return err
		}
	}
	return nil
}

// User is who a session acts as.
type User struct {
	Name string
	// Lacks says which right is missing for commands. It is empty for an operator.
	Lacks string
}

// User asks the cluster.
func (s *Session) User(ctx context.Context) (User, error) {
	name, err := s.cluster.UserName(ctx)
	if err != nil {
		return User{}, err
	}
	user := User{Name: name}
	for _, verb := range []string{"get", "create", "update"} {
		review, err := s.cluster.Core.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{
				ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: s.cluster.Namespace, Verb: verb, Resource: "configmaps"},
			},
		}, metav1.CreateOptions{})
		if err != nil {
			return user, err
		}
		if !review.Status.Allowed {
			user.Lacks = "the role argosync-operator in namespace " + s.cluster.Namespace
		}
	}
	return user, nil
}

// Home is Argo CD's namespace, which names leave out.
func (s *Session) Home() string { return s.cluster.ArgoCDNamespace }
