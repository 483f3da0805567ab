package frozen

import (
	"errors"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Whether two commits deploy the same is asked of two witnesses. Argo CD's renders come first, since they need no
// access to Git. Where they are blind or cannot be had, the files that the sources read decide.

// pair is two inputs of one Application that differ only in commits.
type pair struct {
	// purpose keeps apart the pairs that one Application asks about at the same time.
	purpose       string
	before, after change.Inputs
}

func (p pair) subject() string { return p.before.Digest() + p.after.Digest() }

// finding is what the witnesses have said of a pair so far.
type finding struct {
	// Likeness is Unknown while an answer is awaited.
	manifest.Likeness
	// err is why the last witness has given no answer.
	err error
	// followUps ask the witnesses, and ask again after an error.
	followUps []followUp
}

var errNoAccount = errors.New(noAccount)

// byRenders asks Argo CD. Its finding turns Unrendered once an error has lasted.
func (in *Input) byRenders(a *app, p pair) finding {
	switch {
	case in.Offline:
		return finding{Likeness: manifest.Unrendered, err: errNoAccount}
	case !p.before.SameInline(a.Desired) || !p.after.SameInline(a.Desired):
		return finding{Likeness: manifest.Unrendered, err: errors.New("the Argo CD API cannot render inline settings that are pinned")}
	}
	f := finding{Likeness: manifest.Unrendered}
	return f.consult(a, Topic("renders of "+p.purpose), p.subject(), func(q *Query) {
		q.Topic, q.Before, q.After, q.beforeInputs = Renders, p.before.Revisions(), p.after.Revisions(), p.before.Digest()
		if a.memory.rendered.inputs == q.beforeInputs {
			q.BeforeDigest = a.memory.rendered.digest
		}
	})
}

// orByFiles asks Git where the renders have not settled it. The finding stays as it is once an error of Git's has lasted.
func (f finding) orByFiles(a *app, p pair) finding {
	if f.Likeness == manifest.Unknown || f.IsSame() || f.IsChange() {
		return f
	}
	return f.consult(a, Topic("files of "+p.purpose), p.subject(), func(q *Query) {
		q.Topic, q.Question = Files, &commit.Question{Before: p.before, After: p.after, Tools: a.Tools, Policy: a.policy()}
	})
}

// consult takes in one witness. Its answer replaces the finding, and a lasting error leaves that as it is.
func (f finding) consult(a *app, key Topic, subject string, fill func(*Query)) finding {
	f.followUps = append(f.followUps, func(p *pass) { p.ask(a, key, subject, 0, fill) })
	switch response := a.memory.responseOn(key, subject); {
	case response == nil:
		f.Likeness = manifest.Unknown
	case response.Err == nil:
		f.Likeness, f.err = response.Likeness, nil
	case !response.lasting:
		f.Likeness, f.err = manifest.Unknown, response.Err
	case f.err != nil:
		f.err = fmt.Errorf("%w; %w", f.err, response.Err)
	default:
		f.err = response.Err
	}
	return f
}

// explain describes a finding that is not an answer. The question reads like "whether values a -> b changes anything".
func (f finding) explain(question string) *explanation {
	if f.err == nil {
		return because(status.ComparingRenders, "checking %s", question)
	}
	return because(status.ComparingRenders, "cannot tell %s: %v", question, f.err)
}
