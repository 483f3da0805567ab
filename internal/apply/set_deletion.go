package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// deleteSet deletes a set, and returns when it and its Applications are gone.
func (s *server) deleteSet(ctx context.Context, namespace, name string) error {
	if err := s.client.DeleteSet(ctx, namespace, name); err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return err
	}
	remaining := []string{"the set"}
	err := poll(ctx, func() (bool, error) {
		_, err := s.client.GetSet(ctx, namespace, name)
		if err != nil && !errors.Is(err, argocd.ErrNotFound) {
			return false, err
		}
		setExists := err == nil
		applications, err := s.client.SetApplications(ctx, namespace, name)
		if err != nil {
			return false, err
		}
		remaining = nil
		if setExists {
			remaining = append(remaining, "the set")
		}
		for _, application := range documents(applications) {
			remaining = append(remaining, "Application "+application.Name())
		}
		return len(remaining) == 0, nil
	})
	if timedOut(err) {
		return fmt.Errorf("the deletion of %s has not finished, and Argo CD carries on with it. Still there: %s. "+
			"Look at their finalizers and conditions, or raise timeouts.delete", name, problem.Enumerate(remaining))
	}
	return err
}
