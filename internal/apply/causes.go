package apply

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// causePatience bounds the calls that explain a wait. They come after its own time may have run out.
const causePatience = 10 * time.Second

// listed gives a line to each of the first few names.
func listed(ctx context.Context, names []string, describe func(context.Context, string) string) string {
	const shown = 10
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), causePatience)
	defer cancel()
	var lines []string
	for _, name := range names[:min(len(names), shown)] {
		lines = append(lines, "- "+describe(ctx, name))
	}
	if len(names) > shown {
		lines = append(lines, fmt.Sprintf("- and %d more", len(names)-shown))
	}
	return strings.Join(lines, "\n")
}

// withCause adds the object at fault to a reason that only has the Application's health, or Argo CD's word on its sync.
func (s *Server) withCause(ctx context.Context, application document.Document, reason string) string {
	if application == nil {
		return reason
	}
	facts := observed.ApplicationOf(application)
	switch op := facts.Operation; {
	case reason == progressByHealth(facts.Health).reason: // A running sync may wait for other objects too.
		if cause := facts.CauseIn(s.healthOf(ctx, application)); cause.Object.Name != "" {
			reason += ", as " + cause.String()
		}
	case op.Active() && len(op.Awaited()) > 0 && reason == progressOfSync(facts).reason && op.Unconfirmed == "":
		reason += ", as " + facts.CauseAt(op.Awaited()[0], s.healthOf(ctx, application)).String()
	default:
		return reason
	}
	if facts.Health == rule.Suspended {
		reason += "; " + observed.HowToEndSuspension
	}
	return reason
}

// healthOf is all that can be had. Under core that is the Application's own list, which has health only up to Argo CD 2.
func (s *Server) healthOf(ctx context.Context, application document.Document) []observed.ObjectHealth {
	if nodes, err := s.client.ResourceTree(ctx, application.Namespace(), application.Name()); err == nil {
		return argocd.HealthOf(nodes)
	}
	var health []observed.ObjectHealth
	for _, resource := range application.Objects("status", "resources") {
		health = append(health, observed.ObjectHealth{
			Object: listedObject(resource), Status: rule.Health(resource.Text("health", "status")), Message: resource.Text("health", "message"),
		})
	}
	return health
}

func listedObject(resource document.Document) manifest.Object {
	return manifest.Object{Group: resource.Text("group"), Kind: resource.Text("kind"), Namespace: resource.Text("namespace"), Name: resource.Text("name")}
}

// whyNotDeleted says what keeps an Application from going.
func (s *Server) whyNotDeleted(ctx context.Context, application document.Document) string {
	facts := observed.ApplicationOf(application)
	name, filter := facts.Name, facts.Filter()
	if !facts.Deleting {
		return "is not being deleted yet"
	}
	if facts.Operation.Active() {
		return s.whySyncGoesOn(ctx, application)
	}
	if c := condition(application, "DeletionError"); c != nil {
		return "cannot be deleted: " + filter.Text(observed.Brief(c.Text("message")))
	}
	for _, resource := range application.Objects("status", "resources") {
		if resource.Bool("requiresDeletionConfirmation") && application.Annotation("argocd.argoproj.io/deletion-approved") == "" {
			return fmt.Sprintf("deletes %s only once a person confirms that; %s", filter.Object(listedObject(resource)), observed.HowToConfirm(name))
		}
	}
	if resources, err := s.client.ManagedResources(ctx, name.Namespace, name.Name); err == nil {
		for resource := range resources {
			live := resource.Live
			if finalizers := live.Texts("metadata", "finalizers"); live.Get("metadata", "deletionTimestamp") != nil && len(finalizers) > 0 {
				return fmt.Sprintf("waits for %s, which has the finalizers %s; check the controller that removes them",
					filter.Object(resource.Object), filter.Text(strings.Join(finalizers, ", ")))
			}
		}
	}
	return fmt.Sprintf("has the finalizers %s; run: argocd app get %s", strings.Join(application.Texts("metadata", "finalizers"), ", "), name)
}
