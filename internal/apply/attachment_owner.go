package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

var (
	errTaken                = errors.New("another attachment patches it")
	errUnreadableAttachment = errors.New("its record cannot be read")
)

// ownOn returns this attachment as live has it, or nil before the first write.
func (a Attachment) ownOn(live document.Document) (*attach.Attachment, error) {
	attached, err := attach.Decode(cmp.Or(live.Annotation(attach.Annotation), a.Copy))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errUnreadableAttachment, err)
	case attached != nil && attached.Owner != a.Wanted.Owner:
		return nil, errTaken
	}
	return attached, nil
}

func attachProblem(live document.Document, err error) problem.List {
	switch target := observed.RefTo(live); {
	case errors.Is(err, errTaken):
		return problem.Failure(InTarget, "Target has another owner",
			"Another argosync_attachment patches %s, and an object has one. Add these rules to that attachment. "+
				"If this resource is that one, add a moved block, or import it with the ID %q.", target, target.ID())
	case errors.Is(err, errUnreadableAttachment):
		return problem.Failure(InTarget, "Unreadable attachment record",
			"%s has the annotation %s, and %v. Upgrade the provider, or remove the annotation if someone has edited it.", target, attach.Annotation, err)
	}
	return fetchProblem(InTarget, observed.RefTo(live), err)
}

// compileOn returns what the attachment makes of live, and what it did before, or the reasons to leave live alone.
func (a Attachment) compileOn(live document.Document) (result, previous *compile.Result, _ problem.List) {
	earlier, err := a.ownOn(live)
	if err != nil {
		return nil, nil, attachProblem(live, err)
	}
	if problems := checkAttachable(live, earlier != nil); problems != nil {
		return nil, nil, problems
	}
	if earlier != nil {
		previous, _ = earlier.Attach(live, earlier)
	}
	result, problems := a.Wanted.Attach(live, earlier)
	return result, previous, problems
}

func checkAttachable(live document.Document, attached bool) problem.List {
	target := observed.RefTo(live)
	for _, owner := range live.Objects("metadata", "ownerReferences") {
		if owner.Kind() == document.KindApplicationSet && !live.IsSet() {
			return problem.Failure(InTarget, "Target is a generated Application",
				"The ApplicationSet %s generates %s, and would undo the patch at once. Attach to the set: target = { kind = \"ApplicationSet\", name = %[1]q }.",
				owner.Text("name"), target)
		}
	}
	switch {
	case live.Get("metadata", "deletionTimestamp") != nil:
		return problem.Failure(InTarget, "Target is being deleted", "Argo CD is deleting %s. Remove the attachment, or apply again once the object is made anew.", target)
	case attached:
	case live.Annotation(createAnnotation) != "":
		return problem.Failure(InTarget, "Target has another owner",
			"An argosync_application_set owns %s. Pass the rules to that resource. If it no longer manages the set, remove the annotation %s.", target, createAnnotation)
	case policy.TextOf(live) != "":
		return problem.Failure(InTarget, "Target has another owner",
			"%s already carries a policy, from argosync_application_set or `argosync compile`. Add the rules where that one is compiled.", target)
	}
	return nil
}

// The marks that Argo CD puts on what an Application deploys. Helm and others use the label too.
const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	trackingLabel      = "app.kubernetes.io/instance"
)

// checkNotDeployed refuses a target that an Application deploys from Git.
func (s *Server) checkNotDeployed(ctx context.Context, live document.Document) (problem.List, error) {
	tracked, _, _ := strings.Cut(live.Annotation(trackingAnnotation), ":")
	labelled := []string{live.Text("metadata", "labels", trackingLabel), live.Text("metadata", "labels", "argocd.argoproj.io/instance")}
	if tracked == "" && cmp.Or(labelled...) == "" {
		return nil, nil
	}
	applications, err := s.list(ctx, func() ([]argocd.Object, error) {
		all, err := s.client.ListApplications(ctx, "")
		if errors.Is(err, argocd.ErrDenied) {
			return s.client.ListApplications(ctx, live.Namespace())
		}
		return all, err
	})
	if err != nil {
		return nil, err
	}
	target := observed.RefTo(live)
	const advice = "Put the rules in Git: `argosync compile` prints the manifest to commit."
	for _, application := range applications {
		names := []string{application.Name(), application.Namespace() + "_" + application.Name()}
		isNamed := slices.ContainsFunc(append(labelled, tracked), func(name string) bool { return slices.Contains(names, name) })
		if isNamed && slices.ContainsFunc(application.Objects("status", "resources"), func(r document.Document) bool {
			return r.Kind() == live.Kind() && r.Text("namespace") == live.Namespace() && r.Text("name") == live.Name()
		}) {
			return problem.Failure(InTarget, "Target is managed from Git",
				"The Application %s deploys %s, and its syncs would revert the patch. %s", application.Name(), target, advice), nil
		}
	}
	var problems problem.List
	if tracked != "" {
		problems.Warnf(InTarget, "Target may be managed from Git",
			"%s is marked as deployed by the Application %s, and none that this account sees lists it. If one deploys it, its syncs revert the patch. %s", target, tracked, advice)
	}
	return problems, nil
}
