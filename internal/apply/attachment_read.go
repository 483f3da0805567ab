package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// RefreshAttachment returns the attachment as its target has it now.
// It is nil after an error, and if the target has gone or another attachment has taken it over.
func (s *Server) RefreshAttachment(ctx context.Context, a Attachment) (*Attached, problem.List) {
	s.refreshed.Store(a.Target, true)
	live, err := s.refresh(ctx, a.Target)
	if errors.Is(err, argocd.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, serverProblem(nil, err)
	}
	earlier, err := a.ownOn(live)
	if errors.Is(err, errTaken) {
		var problems problem.List
		problems.Warnf(nil, "Attachment was taken over", "Another attachment now patches %s, so this one leaves the state.", a.Target)
		return nil, problems
	} else if err != nil {
		return nil, attachProblem(live, err)
	}
	return a.standing(live, earlier), nil
}

// standing compares a live target with what the attachment makes of it.
func (a Attachment) standing(live document.Document, earlier *attach.Attachment) *Attached {
	attached := &Attached{Target: a.Target, Annotation: live.Annotation(attach.Annotation)}
	if attached.Result, _ = a.Wanted.Attach(live, earlier); attached.Result != nil {
		attached.HandEdits = undonePlaces(attached.Result.Document, live)
	} else {
		attached.HandEdits = []string{"the rules no longer fit the target"} // Plan says why.
	}
	return attached
}

// NeedsWrite reports whether an attachment whose state is as configured must be written all the same.
// Terraform plans again during an apply, with no refresh, and the target's owner may just have undone the patch.
func (s *Server) NeedsWrite(ctx context.Context, a Attachment) (bool, problem.List) {
	if _, refreshed := s.refreshed.Load(a.Target); refreshed {
		return false, nil
	}
	live, err := s.fetch(ctx, a.Target)
	if argocd.IsOutage(err) || errors.Is(err, argocd.ErrNotFound) {
		return true, nil
	} else if err != nil {
		return false, Deferred(a.Target.String(), InTarget, err)
	}
	earlier, err := a.ownOn(live)
	return err != nil || len(a.standing(live, earlier).HandEdits) > 0, nil
}

// ImportAttachment reads the attachment that a target has. The Target that it returns has a namespace.
func (s *Server) ImportAttachment(ctx context.Context, target observed.Ref) (Attachment, problem.List) {
	live, err := s.fetch(ctx, target)
	if err != nil {
		return Attachment{}, fetchProblem(nil, target, err)
	}
	found, err := attach.Decode(live.Annotation(attach.Annotation))
	if err != nil {
		return Attachment{}, attachProblem(live, fmt.Errorf("%w: %w", errUnreadableAttachment, err))
	}
	if found == nil {
		return Attachment{}, problem.Failure(nil, "Nothing to import", "%s has no attachment. Remove the import, and apply attaches to it.", target)
	}
	return Attachment{Target: observed.RefTo(live), Wanted: *found}, nil
}

// undonePlaces is handEdits for an attachment, whose annotation changes with what it displaces.
func undonePlaces(want, live document.Document) []string {
	edits := handEdits(attach.Patchable(want), live)
	if live.Annotation(attach.Annotation) == "" {
		edits = append(edits, "the annotation "+attach.Annotation+" was removed")
	}
	return edits
}
