package evidence

import (
	"errors"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
)

// Pair is two inputs of one Application that differ only in commits. To find out whether they deploy the same, Argo CD's
// renders come first, since they need no access to Git. Where they are blind or cannot be had, the files decide.
type Pair struct {
	// Purpose keeps apart the pairs that one Application asks about at the same time.
	Purpose       string
	Before, After change.Inputs
}

// Finding is what is known of a Pair so far.
type Finding struct {
	// Likeness is Unknown while an answer is awaited.
	manifest.Likeness
	// Err is why the last question has no answer.
	Err error
	// IsRefused is true if Argo CD itself has failed to render one of the two.
	IsRefused bool
	Needs     Needs
}

type knownRender struct{ inputs, digest string }

// ByRenders asks Argo CD. Its finding turns Unrendered once an error has lasted.
func ByRenders(f *Facts, p Pair) Finding {
	switch {
	case f.Mode.Offline:
		return Finding{Likeness: manifest.Unrendered, Err: errors.New(NoAccount)}
	case !p.Before.SameInline(f.Desired) || !p.After.SameInline(f.Desired):
		return Finding{Likeness: manifest.Unrendered, Err: errors.New("the Argo CD API cannot render inline settings that are pinned")}
	}
	before := p.Before.Digest()
	reply, need := Renders.For(p.Purpose).Ask(f, before+f.digestOf(p.After), 0, func() RendersQuestion {
		question := RendersQuestion{Before: p.Before.Revisions(), After: p.After.Revisions(), beforeInputs: before}
		if f.memory.rendered.inputs == before {
			question.BeforeDigest = f.memory.rendered.digest
		}
		return question
	})
	return Finding{Likeness: manifest.Unrendered, IsRefused: reply.FromArgoCD}.with(reply.Receipt, reply.Answer.Likeness, need)
}

// OrByFiles asks Git where the renders have not settled it. The finding stays as it is once an error of Git's has lasted.
func (found Finding) OrByFiles(f *Facts, p Pair) Finding {
	if found.Likeness == manifest.Unknown || found.IsSame() || found.IsChange() {
		return found
	}
	reply, need := Files.For(p.Purpose).Ask(f, p.Before.Digest()+f.digestOf(p.After), 0, func() commit.Question {
		return commit.Question{Before: p.Before, After: p.After, Tools: f.Tools, Policy: f.Policy}
	})
	return found.with(reply.Receipt, reply.Answer, need)
}

// digestOf spares working out that of the desired inputs again.
func (f *Facts) digestOf(inputs change.Inputs) string {
	if f.Compared && inputs.Equal(f.Desired) {
		return f.memory.comparison.desired
	}
	return inputs.Digest()
}

// with takes in one reply. An answer replaces the likeness, and an error that has lasted leaves it as it is.
func (found Finding) with(receipt Receipt, answer manifest.Likeness, need Need) Finding {
	switch found.Needs.Add(need); {
	case !receipt.Arrived:
		found.Likeness = manifest.Unknown
	case receipt.Err == nil:
		found.Likeness, found.Err = answer, nil
	case !receipt.Lasting:
		found.Likeness, found.Err = manifest.Unknown, receipt.Err
	case found.Err != nil:
		found.Err = fmt.Errorf("%w; %w", found.Err, receipt.Err)
	default:
		found.Err = receipt.Err
	}
	return found
}

// IsOpen reports whether neither the renders nor the files have said anything.
func (found Finding) IsOpen() bool {
	return found.Likeness == manifest.Unknown || found.Likeness == manifest.Unrendered
}

// Explain describes a finding that is not an answer. The question reads like "whether values a -> b changes anything".
func (found Finding) Explain(question string) string {
	if found.Err == nil {
		return "checking " + question
	}
	return fmt.Sprintf("cannot tell %s: %v", question, found.Err)
}
