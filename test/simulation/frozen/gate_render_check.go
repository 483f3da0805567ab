package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// renderCheckGate makes sure that a sync renders with the other changes pinned, and keeps auto-sync's guard against deleting
// everything. Argo CD has compared only the desired inputs. A dry run would tell more, but is not harmless.
type renderCheckGate struct{}

func (renderCheckGate) stage() stage { return forContent }

func (renderCheckGate) check(s *survey, on subject) *explanation {
	a, next := on.app, on.next
	digest := next.inputs.Digest()
	refusal := because(status.WouldPruneEverything,
		"%s renders no objects; set syncPolicy.automated.allowEmpty, or sync the Application in Argo CD", next.summary)
	switch {
	case a.wouldPruneEverything(next): // Once something has to be pinned, Argo CD's comparison no longer shows it.
		return refusal.then(func(*pass) { a.record.RendersNothing = digest })
	case !a.pinsAnything(next):
		return nil
	case a.guardsPruning() && a.record.RendersNothing == digest:
		return refusal
	case !s.canRender(a, next):
		return nil
	}

	ask := func(p *pass) { p.ask(a, Pins, digest, 0, func(q *Query) { q.After = next.inputs.Revisions() }) }
	switch response := a.memory.responseOn(Pins, digest); {
	case response == nil:
		return because(status.ComparingRenders, "checking that %s renders with the other changes pinned", next.summary).then(ask)
	case response.Err != nil && !response.lasting:
		return because(status.ComparingRenders, "cannot tell yet that %s renders with the other changes pinned: %v", next.summary, response.Err).then(ask)
	case response.FromArgoCD:
		return because(status.ComparisonFailed, "%s cannot be rendered with the other changes pinned: %v; "+
			"if a pinned revision is gone, sync the Application in Argo CD", next.summary, response.Err).then(ask)
	case response.Err == nil && response.Empty && a.guardsPruning() && !a.record.New:
		return refusal
	}
	return nil
}

// defersPruning is for a sync that renderCheckGate has let through. It is true where nothing shows that objects are left.
func (s *survey) defersPruning(a *app, next *candidate) bool {
	if !a.guardsPruning() || !a.pinsAnything(next) {
		return false
	}
	return !s.canRender(a, next) || a.memory.responseOn(Pins, next.inputs.Digest()).Err != nil
}

// canRender is false for pinned inline settings, since the Argo CD API renders other revisions and nothing else.
func (s *survey) canRender(a *app, next *candidate) bool {
	return !s.Offline && next.inputs.SameInline(a.Desired)
}

func (a *app) pinsAnything(next *candidate) bool {
	return len(next.changes) > 0 && !a.desiresSources(next.inputs.Sources)
}

func (a *app) guardsPruning() bool { return a.policy().Prune && !a.policy().AllowEmpty }

func (a *app) wouldPruneEverything(next *candidate) bool {
	return a.guardsPruning() && a.RendersNothing && a.desiresSources(next.inputs.Sources)
}
