package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// guardGate is closed to a sync that a change guard objects to, or cannot judge.
type guardGate struct{}

func (guardGate) stage() stage { return forSync }

func (guardGate) check(s *survey, on subject) *explanation {
	a, next := on.app, on.next
	isWaived := !slices.ContainsFunc(next.changes, func(c *pendingChange) bool { return !c.released || !a.record.Release.ThroughGuards })
	if len(a.policy().Guards) == 0 || isWaived {
		return nil
	}
	release := a.howToRelease()
	if s.Offline {
		return because(status.Guarded, "a guard cannot judge %s, because %s", next.summary, noAccount).advising("%s", release)
	}

	r := &a.record
	// The cluster changes with each sync, and the render with a hard refresh.
	subject := document.Digest(s.Target.PolicyDigest, next.inputs.Digest(), a.Desired.Digest(), a.Desired.Render, a.HardRefresh,
		r.Deployment, r.Attempt.Key, r.Attempt.Outcome, a.LeftOver, a.Objects)
	ask := func(p *pass) {
		p.ask(a, Effects, subject, 0, func(q *Query) {
			q.Sync = &guard.Sync{Next: a.asFormatted(next.inputs), Desired: a.Desired, Policy: a.policy()}
			if r.Baseline != nil && !r.New && !r.Attempt.Unfinished() {
				q.Sync.Baseline = new(a.asFormatted(*r.Baseline))
			}
		})
	}
	switch response := a.memory.responseOn(Effects, subject); {
	case response == nil:
		return because(status.ComparingRenders, "checking %s against the guards", next.summary).then(ask)
	case response.Err != nil:
		return because(status.Guarded, "a guard cannot get the render of %s: %v", next.summary, response.Err).advising("%s", release).then(ask)
	case response.Objection != "":
		return because(status.Guarded, "%s", response.Objection).advising("%s", release)
	}
	return nil
}

// asFormatted writes inline settings as the spec does where only their layout differs, since Argo CD renders no others.
func (a *app) asFormatted(inputs change.Inputs) change.Inputs {
	sources := slices.Clone(inputs.Sources)
	for _, c := range change.Diff(inputs, a.Desired, nil) {
		if c.Cosmetic && len(sources) == len(a.Desired.Sources) {
			i := c.Moves()[0].Position
			sources[i].Inline = a.Desired.Sources[i].Inline
		}
	}
	return inputs.WithSources(sources)
}
