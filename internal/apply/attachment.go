package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/attach"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// raceWindow is the least time that a rival's write gets to land, where writes have no precondition.
const raceWindow = 500 * time.Millisecond

// Attachment is what an argosync_attachment asks for, and knows of itself.
type Attachment struct {
	Target observed.Ref
	Wanted attach.Attachment
	// Copy is the annotation as it was last seen, in case the target loses it. It is empty before the first write.
	Copy        string
	ReleaseHeld preview.Consent
}

// Attached is an attachment as its target has it.
type Attached struct {
	// Target has the namespace that the server gave it.
	Target observed.Ref
	// Result is nil if the rules no longer fit the target.
	Result *compile.Result
	// Annotation is the next Copy, unless it is empty.
	Annotation string
	HandEdits  []string
}

// Attach patches the target in one write. It returns nil if nothing of this write is on the target.
func (s *Server) Attach(ctx context.Context, a Attachment) (*Attached, problem.List) {
	live, err := s.fetch(ctx, a.Target)
	if err != nil {
		return nil, fetchProblem(InTarget, a.Target, err)
	}
	warnings := s.prepare(ctx, live, a)
	if warnings.HasError() {
		return nil, warnings
	}

	var result *compile.Result
	var refusals problem.List
	var unplaced bool // under core, only the controller can render the labels that waves select
	var readAt time.Time
	stored, err := s.patch(ctx, observed.RefTo(live), func(latest document.Document) (document.Document, error) {
		readAt = time.Now()
		compiled, _, problems := a.compileOn(latest)
		if compiled == nil {
			refusals = problems.Errors()
			_, err := a.ownOn(latest)
			return nil, cmp.Or(err, refusals.Err())
		}
		result = compiled
		_, previewed := preview.Extrapolate(result, latest, nil)
		unplaced = latest.IsSet() && s.client.Core() && !previewed
		if unplaced || latest.IsSet() && result.OrdersResources() {
			return annotated(result.Document, document.SetRefreshAnnotation, "true"), nil
		}
		return result.Document, nil
	})
	switch {
	case stored != nil:
	case refusals != nil:
		return nil, refusals
	case result != nil && argocd.IsOutage(err) && a.Copy == "":
		return nil, serverProblem(InTarget, fmt.Errorf("%w. The patch may have been written: if the next plan finds another owner, import the attachment with the ID %q",
			err, observed.RefTo(live).ID()))
	default:
		return nil, attachProblem(live, err)
	}
	problems := warnings
	if err != nil {
		problems = append(problems, overwrote(a.Target)...)
	} else {
		problems = append(problems, checkStored(result.Document, stored, InTarget)...)
	}
	if a.Copy == "" && !s.client.Core() {
		if err := s.checkKept(ctx, stored, a, max(raceWindow, 2*time.Since(readAt))); errors.Is(err, errTaken) {
			return nil, attachProblem(live, err)
		} else if err != nil {
			problems.Warnf(InTarget, "Patch was not read back", "%s is patched, and the next plan will tell whether it has stayed so. %s", a.Target, problem.Sentence(err))
		}
	}
	if unplaced || result.OrdersResources() {
		problems = append(problems, s.checkAfterApply(ctx, result, stored, unplaced)...)
	}
	if result.NeedsAgent {
		problems = append(problems, s.awaitAgent(ctx, result, stored, false)...)
	}
	return &Attached{Target: observed.RefTo(stored), Result: result, Annotation: result.Document.Annotation(attach.Annotation)}, problems
}

func overwrote(target observed.Ref) problem.List {
	return problem.Failure(InTarget, "Another write was overwritten",
		"Someone changed %s just as this apply wrote it, and their change is lost, since the Argo CD API has no precondition. "+
			"This apply's own write stands. Have the owner apply their change again, and run `terraform untaint` if this attachment is new. "+
			"With core = true, no write is lost.", target)
}

// Move takes an attachment from one target to another. The new target gets its rules first, and the old one keeps its
// own if they hold a change. It returns nil unless both writes have landed, so that the next apply finishes the move.
func (s *Server) Move(ctx context.Context, from, to Attachment) (*Attached, problem.List) {
	refusals, err := s.checkDetach(ctx, from)
	if err != nil {
		return nil, serverProblem(nil, err)
	} else if refusals.HasError() {
		return nil, refusals.Errors()
	}
	attached, problems := s.Attach(ctx, to)
	if attached == nil {
		return nil, problems
	}
	if !problems.HasError() {
		problems = append(problems, s.Detach(ctx, from)...)
	}
	if problems.HasError() {
		problems.Warnf(InTarget, "Attachment has not moved yet",
			"%s has the rules, and the state still names %s. Apply this configuration again to finish the move.", attached.Target, from.Target)
		return nil, problems
	}
	return attached, problems
}

// prepare makes every check that can refuse the write, so that a refusal leaves the target untouched.
func (s *Server) prepare(ctx context.Context, live document.Document, a Attachment) problem.List {
	result, previous, problems := a.compileOn(live)
	if result == nil {
		return problems.Errors()
	}
	problems, err := s.checkNotDeployed(ctx, live)
	if err == nil && !problems.HasError() {
		problems = s.preflightAtApply(ctx, a.proposal(result, previous, live))
	}
	if err == nil && !problems.HasError() && result.NeedsProgressiveSyncs() && !sameSpec(result.Document, live) {
		err = s.requireProgressive(live.Namespace(), func() error { return s.proveByTrialSet(ctx, live) })
	}
	switch {
	case errors.Is(err, errProgressiveOff):
		return progressiveOff(live.Name())
	case err != nil:
		return serverProblem(InTarget, err)
	}
	return problems
}

// checkKept settles a race between first writes over the Argo CD API. Two attachments can both read an object
// with no owner. The later write replaces all of the earlier, whose author gets errTaken by waiting.
func (s *Server) checkKept(ctx context.Context, stored document.Document, a Attachment, window time.Duration) error {
	select {
	case <-time.After(window):
	case <-ctx.Done():
	}
	latest, err := s.fetch(context.WithoutCancel(ctx), observed.RefTo(stored))
	if err == nil {
		_, err = a.ownOn(latest)
	}
	return err
}

// Detach restores the target, unless it has gone or is another's now.
func (s *Server) Detach(ctx context.Context, a Attachment) problem.List {
	problems, err := s.checkDetach(ctx, a)
	if err == nil && !problems.HasError() {
		_, err = s.patch(ctx, a.Target, func(live document.Document) (document.Document, error) {
			attached, err := a.ownOn(live)
			restored := attach.Detach(live, attached)
			restored.Delete("metadata", "annotations", policy.StatusAnnotation)
			return restored, err
		})
	}
	switch {
	case errors.Is(err, errOverwrote):
		return overwrote(a.Target)
	case err != nil && !errors.Is(err, argocd.ErrNotFound) && !errors.Is(err, errTaken):
		return serverProblem(nil, err)
	}
	return problems.Errors()
}
