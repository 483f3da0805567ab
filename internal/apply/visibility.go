package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// mostMissing bounds the questions about one listing. A set's status trails its Applications, so many may be missing for a moment.
const mostMissing = 10

// checkVisible fails if a listing lacks an Application of the set because the account may not see it.
// The Argo CD API leaves those out in silence, and no check could then protect them.
func (s *Server) checkVisible(ctx context.Context, set document.Document, listed []document.Document) error {
	project := set.Template().Text("spec", "project")
	if s.client.Core() || strings.Contains(project, "{{") {
		return nil
	}
	present, asked := byName(listed), 0
	for _, entry := range set.Objects("status", "resources") {
		name := observed.Name{Namespace: set.Namespace(), Name: entry.Text("name")}
		if _, known := s.visible.Load(name); known || present[name.Name] != nil {
			continue
		}
		if asked++; asked > mostMissing {
			break
		}
		if visible, err := s.maySee(ctx, set, project, name.Name); err != nil {
			return err
		} else if !visible {
			return fmt.Errorf("%w: the account may not see %s, an Application of %s; grant it `applications, get` on all of them in argocd-rbac-cm",
				argocd.ErrDenied, name.Name, set.Name())
		}
		s.visible.Store(name, true)
	}
	return nil
}

func (s *Server) maySee(ctx context.Context, set document.Document, project, application string) (bool, error) {
	// A role names the namespace unless it is Argo CD's own, which is where a set is found by its name alone.
	parts := []string{project, set.Namespace(), application}
	own, err := s.fetch(ctx, observed.Ref{Name: observed.Name{Name: set.Name()}, IsSet: true})
	if err != nil && !errors.Is(err, argocd.ErrNotFound) && !errors.Is(err, argocd.ErrDenied) {
		return false, err
	}
	if own.Namespace() == set.Namespace() {
		parts = []string{project, application}
	}
	return ask(ctx, s, func() (bool, error) { return s.client.MayGetApplication(ctx, parts...) })
}
