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
	attached := &Attached{Target: a.Target, Annotation: live.Annotation(attach.Annotation)}
	if attached.Result, _ = a.Wanted.Attach(live, earlier); attached.Result != nil {
		attached.HandEdits = undonePlaces(attached.Result.Document, live)
	} else {
		attached.HandEdits = []string{"the rules no longer fit the target"} // Plan says why.
	}
	return attached, nil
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
