package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/window"
)

// Argo CD deletes no Application that has an operation, and a closed sync window keeps one from ending.
// So a destroy ends the syncs that a window has parked. Where it cannot, it names the window.

// endPatience is how long Argo CD gets to end a parked sync.
const endPatience = 30 * time.Second

var errParked = errors.New("a sync window keeps an Application from being deleted")

// parkedSyncs follows the parked syncs of one destroy.
type parkedSyncs struct {
	*Server
	// askedAt has when Argo CD answered the request to end each Application's sync.
	askedAt map[string]time.Time
	// awaited has those whose sync did not end, and whose window may open in time.
	awaited map[string]bool
}

// isParked is also true of a sync that cannot terminate, since Argo CD may then drop its word on the window.
func isParked(application *observed.Application) bool {
	op := application.Operation
	return application.Deleting && op.Active() && (op.Parked || op.Phase == observed.Terminating)
}

// end asks Argo CD to end each parked sync. It returns errParked if one will outlast ctx.
func (p parkedSyncs) end(ctx context.Context, applications []document.Document) error {
	for _, application := range applications {
		name := application.Name()
		if !isParked(observed.ApplicationOf(application)) || p.awaited[name] {
			continue
		}
		if askedAt, asked := p.askedAt[name]; !asked {
			err := p.client.EndOperation(ctx, application)
			if err != nil {
				p.log.Warn(ctx, "Cannot end a parked sync", map[string]any{"application": name, "error": err.Error()})
			}
			if !argocd.IsOutage(err) && !errors.Is(err, argocd.ErrConflict) {
				p.askedAt[name] = time.Now()
			}
		} else if time.Since(askedAt) > endPatience {
			if p.staysClosed(ctx, application) {
				return errParked
			}
			p.awaited[name] = true
		}
	}
	return nil
}

// staysClosed is false if the project cannot be read.
func (s *Server) staysClosed(ctx context.Context, application document.Document) bool {
	deadline, hasDeadline := ctx.Deadline()
	project, err := s.project(ctx, application)
	if err != nil || !hasDeadline {
		return false
	}
	for at := time.Now(); at.Before(deadline); at = at.Add(time.Minute) {
		if admits(project, application, at) {
			return false
		}
	}
	return true
}

// admits reports whether a project's sync windows let an Application's operation run.
func admits(project, application document.Document, at time.Time) bool {
	facts := observed.ApplicationOf(application)
	return window.Of(project).Covering(application.Name(), facts.Desired.Destination).Open(at, !facts.Operation.Automated)
}

// closedWindows describes the windows that keep an Application's operation from running, or returns "" if it finds none.
func (s *Server) closedWindows(ctx context.Context, application document.Document) string {
	project, err := s.project(ctx, application)
	if err != nil || admits(project, application, time.Now()) {
		return ""
	}
	var names []string
	for _, written := range project.Objects("spec", "syncWindows") {
		alone := document.Document{}
		alone.Append(map[string]any(written), "spec", "syncWindows")
		if !admits(alone, application, time.Now()) {
			names = append(names, fmt.Sprintf("the %s window %q for %s", written.Text("kind"), written.Text("schedule"), written.Text("duration")))
		}
	}
	return fmt.Sprintf("%s of project %q", strings.Join(slices.Compact(names), " and "), project.Name())
}

// whySyncGoesOn says what to do about the operation that keeps an Application from being deleted.
func (s *Server) whySyncGoesOn(ctx context.Context, application document.Document) string {
	const remedy = "Open the window, or end the sync: kubectl -n %s patch application %s --type merge -p '{\"operation\": null}'"
	facts := observed.ApplicationOf(application)
	windows := s.closedWindows(ctx, application)
	if windows == "" && facts.Operation.Parked {
		windows = fmt.Sprintf("a sync window of project %q or of a global project", facts.Desired.Project)
	}
	if windows == "" {
		return fmt.Sprintf("waits for its sync to end (%s); run: argocd app terminate-op %s", syncFailure(facts), facts.Name)
	}
	return fmt.Sprintf("has a sync that is parked by %s. "+remedy, windows, application.Namespace(), application.Name())
}
