package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

var (
	errTaken            = errors.New("another attachment patches it")
	errUnreadableRecord = errors.New("its record cannot be read")
)

// claim is what one attachment knows of itself.
type claim struct {
	owner string
	// copied is the record as it was last seen, and empty before the first write.
	copied string
}

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

func claimOf(ctx context.Context, m attachmentModel, private privateState) claim {
	copied, _ := private.GetKey(ctx, recordKey) // Only a reserved key fails.
	return claim{owner: m.Owner.ValueString(), copied: string(copied)}
}

// recordOn returns this attachment's record of live, which is nil before the first write.
func (c claim) recordOn(live document.Document) (*compile.Attachment, error) {
	attached, err := compile.DecodeAttachment(cmp.Or(live.Annotation(compile.AttachmentAnnotation), c.copied))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errUnreadableRecord, err)
	case attached != nil && attached.Owner != c.owner:
		return nil, errTaken
	}
	return attached, nil
}

func attachProblem(live document.Document, err error) problem.List {
	switch target := referenceTo(live); {
	case errors.Is(err, errTaken):
		return failure(inTarget, "Target has another owner",
			"Another argosync_attachment patches %s, and an object has one. Add these rules to that attachment. "+
				"If this resource is that one, add a moved block, or import it with the ID %q.", target, target.id())
	case errors.Is(err, errUnreadableRecord):
		return failure(inTarget, "Unreadable attachment record",
			"%s has the annotation %s, and %v. Upgrade the provider, or remove the annotation if someone has edited it.", target, compile.AttachmentAnnotation, err)
	}
	return fetchProblem(inTarget, referenceTo(live), err)
}

func fetchProblem(at problem.Path, target reference, err error) problem.List {
	if errors.Is(err, argocd.ErrNotFound) {
		return failure(at, "Target does not exist",
			"Argo CD has no %s that this account may see. Check the kind and the name, and give the namespace of one outside Argo CD's own.", target)
	}
	return serverProblem(at, err)
}

// compileOn returns what wanted makes of live, and what the earlier record did, or the reasons to leave live alone.
func (c claim) compileOn(live document.Document, wanted compile.Attachment) (result, previous *compile.Result, _ problem.List) {
	earlier, err := c.recordOn(live)
	if err != nil {
		return nil, nil, attachProblem(live, err)
	}
	if problems := checkAttachable(live, earlier != nil); problems != nil {
		return nil, nil, problems
	}
	if earlier != nil {
		previous, _ = earlier.Attach(live, earlier)
	}
	result, problems := wanted.Attach(live, earlier)
	return result, previous, problems
}

func checkAttachable(live document.Document, attached bool) problem.List {
	target := referenceTo(live)
	for _, owner := range live.Objects("metadata", "ownerReferences") {
		if owner.Kind() == document.KindApplicationSet && !live.IsSet() {
			return failure(inTarget, "Target is a generated Application",
				"The ApplicationSet %s generates %s, and would undo the patch at once. Attach to the set: target = { kind = \"ApplicationSet\", name = %[1]q }.",
				owner.Text("name"), target)
		}
	}
	switch {
	case live.Get("metadata", "deletionTimestamp") != nil:
		return failure(inTarget, "Target is being deleted", "Argo CD is deleting %s. Remove the attachment, or apply again once the object is made anew.", target)
	case attached:
	case live.Annotation(createAnnotation) != "":
		return failure(inTarget, "Target has another owner",
			"An argosync_application_set owns %s. Pass the rules to that resource. If it no longer manages the set, remove the annotation %s.", target, createAnnotation)
	case policy.TextOf(live) != "":
		return failure(inTarget, "Target has another owner",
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
func (s *server) checkNotDeployed(ctx context.Context, live document.Document) (problem.List, error) {
	tracked, _, _ := strings.Cut(live.Annotation(trackingAnnotation), ":")
	labelled := []string{live.Text("metadata", "labels", trackingLabel), live.Text("metadata", "labels", "argocd.argoproj.io/instance")}
	if tracked == "" && cmp.Or(labelled...) == "" {
		return nil, nil
	}
	applications, err := s.client.ListApplications(ctx, "")
	if errors.Is(err, argocd.ErrDenied) {
		applications, err = s.client.ListApplications(ctx, live.Namespace())
	}
	if err != nil {
		return nil, err
	}
	target := referenceTo(live)
	const advice = "Put the rules in Git: `argosync compile` prints the manifest to commit."
	for _, application := range documents(applications) {
		names := []string{application.Name(), application.Namespace() + "_" + application.Name()}
		isNamed := slices.ContainsFunc(append(labelled, tracked), func(name string) bool { return slices.Contains(names, name) })
		if isNamed && slices.ContainsFunc(application.Objects("status", "resources"), func(r document.Document) bool {
			return reference{r.Kind(), r.Text("namespace"), r.Text("name")} == target
		}) {
			return failure(inTarget, "Target is managed from Git",
				"The Application %s deploys %s, and its syncs would revert the patch. %s", application.Name(), target, advice), nil
		}
	}
	var problems problem.List
	if tracked != "" {
		problems.Warnf(inTarget, "Target may be managed from Git",
			"%s is marked as deployed by the Application %s, and none that this account sees lists it. If one deploys it, its syncs revert the patch. %s", target, tracked, advice)
	}
	return problems, nil
}
