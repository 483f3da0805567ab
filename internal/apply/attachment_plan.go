package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// PlanAttachment says what Attach would do, and why it would refuse. attached is the object that is patched now, if any.
func (s *Server) PlanAttachment(ctx context.Context, a Attachment, attached *observed.Ref) problem.List {
	target := a.Target
	live, err := s.fetch(ctx, target)
	missing := errors.Is(err, argocd.ErrNotFound)
	if attached != nil && target.Name.Namespace == "" && (missing || err == nil && observed.RefTo(live) != *attached) {
		return problem.Failure(InTarget, "Target has lost its namespace",
			"This attachment patches %s, and the target alone no longer finds it. Write the namespace of the object that you mean.", attached)
	}
	if missing {
		var problems problem.List
		problems.Warnf(InTarget, "Target does not exist yet", "Argo CD has no %s that this account may see. Apply fails unless it exists by then.\n\n%s", target, deferredChecks)
		return problems
	}
	if err != nil {
		return Deferred(target.String(), InTarget, err)
	}
	result, previous, problems := a.compileOn(live)
	if result == nil {
		return problems
	}
	deployed, err := s.checkNotDeployed(ctx, live)
	if problems = slices.Concat(problems, deployed, Deferred(target.String(), InTarget, err)); problems.HasError() {
		return problems
	}
	if result.Patch != "" && len(undonePlaces(result.Document, live)) > 0 {
		problems.Warnf(nil, "Patch for "+target.Name.Name, "%s\n\n%s", indented(result.Summary), indented(result.Patch))
	}
	return slices.Concat(problems, preview.StarterChange(live, result.Document), s.preflightAtPlan(ctx, a.proposal(result, previous, live)))
}

func (a Attachment) proposal(result, previous *compile.Result, live document.Document) preview.Proposal {
	return preview.Proposal{Result: result, Previous: previous, Live: live, At: InTarget, ReleaseHeld: a.ReleaseHeld}
}

// PlanDetach says what Detach would do, and why it would refuse.
func (s *Server) PlanDetach(ctx context.Context, a Attachment) problem.List {
	problems, err := s.checkDetach(ctx, a)
	return append(problems, Deferred(a.Target.String(), nil, err)...)
}

// checkDetach refuses a destroy that would ship a held change.
func (s *Server) checkDetach(ctx context.Context, a Attachment) (problem.List, error) {
	live, err := s.fetch(ctx, a.Target)
	if errors.Is(err, argocd.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	attached, err := a.ownOn(live)
	if errors.Is(err, errUnreadableAttachment) {
		return attachProblem(live, err), nil
	} else if attached == nil {
		return nil, nil
	}
	applications, err := s.applications(ctx, live)
	if err != nil {
		return nil, err
	}
	restored := attach.Detach(live, attached)
	previous, _ := attached.Attach(live, attached)
	return preview.CheckDetach(live, restored, previous, applications, a.ReleaseHeld), nil
}

// indented keeps Terraform from wrapping the lines.
func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ")
}
