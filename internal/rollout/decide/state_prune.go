package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// checkPins makes sure that a candidate can be rendered, and keeps auto-sync's guard against deleting everything.
// Argo CD has compared only the target, and its API renders other revisions but not other inline settings.
// Where nothing shows that objects are left, the sync defers its pruning. A dry run would tell, but is not harmless.
func (p *pass) checkPins(a *app, next candidate) (defersPruning bool, wait *explanation) {
	refusal := because(status.WouldPruneEverything,
		"%s renders no objects; set syncPolicy.automated.allowEmpty, or sync the Application in Argo CD", next.summary)
	digest := next.inputs.Digest()
	if a.wouldPruneEverything(next) {
		a.record.RendersNothing = digest
		return false, refusal
	}
	sameInline := next.inputs.SameInline(a.Desired)
	switch {
	case len(next.changes) == 0 || a.Desired.WithSources(next.inputs.Sources).Equal(a.Desired):
		return false, nil
	case a.guardsPruning() && a.record.RendersNothing == digest:
		return false, refusal
	case !sameInline || p.Offline:
		return a.guardsPruning(), nil
	}
	response := p.ask(a, Pins, digest, 0, func(q *Query) { q.After = next.inputs.Revisions() })
	switch {
	case response == nil:
		return false, because(status.ComparingRenders, "checking that %s renders with the other changes pinned", next.summary)
	case response.Refused:
		return false, because(status.ComparisonFailed, "%s cannot be rendered with the other changes pinned: %v; "+
			"if a pinned revision is gone, sync the Application in Argo CD", next.summary, response.Err)
	case response.Err != nil:
		return a.guardsPruning(), nil
	case response.Empty && a.guardsPruning() && !a.record.New:
		return false, refusal
	}
	return false, nil
}

func (a *app) guardsPruning() bool { return a.policy().Prune && !a.policy().AllowEmpty }

func (a *app) wouldPruneEverything(next candidate) bool {
	return a.guardsPruning() && a.RendersNothing && a.Desired.WithSources(next.inputs.Sources).Equal(a.Desired)
}

// absorbDeferredPruning reports whether a sync that has succeeded is a deployment. One that rendered nothing is not.
func (a *app) absorbDeferredPruning() bool {
	r, op := &a.record, a.Operation
	if !r.Attempt.DefersPruning {
		return true
	}
	left := op.Objects(func(result observed.Result) bool { return result.Left })
	if len(left) > 0 && len(op.Objects(func(result observed.Result) bool { return result.Applied })) == 0 {
		r.Attempt.Outcome, r.RendersNothing = record.Closed, r.Attempt.Inputs.Digest()
		return false
	}
	r.ToPrune = left
	return true
}

// prune finishes a sync that deferred its pruning. It returns nil if there is nothing to do, or if that has to wait for a person.
func (p *pass) prune(a *app) *explanation {
	r := &a.record
	if len(r.ToPrune) == 0 || r.Attempt.HasFailed() || a.isSyncing() || p.pauseOf(a) != nil || a.policy().Observe {
		return nil
	}
	if !a.policy().Prune || !a.canDeploy(*r.Baseline) {
		r.ToPrune = nil
		return nil
	}
	if a.Operation.Active() {
		return because(status.Syncing, "pruning %s: %s", enumerate(r.ToPrune), a.Operation.Message)
	}
	if wait := p.checkWindow(a, false); wait != nil {
		return wait
	}
	p.start(a, record.Intent{Purpose: record.Prune, Inputs: *r.Baseline, Objects: r.ToPrune, Summary: "prune " + enumerate(r.ToPrune)})
	return because(status.Syncing, "pruning %s", enumerate(r.ToPrune))
}

func (a *app) absorbPruning() {
	if r := &a.record; a.Operation.Phase == observed.Failed {
		r.Attempt.Outcome, r.Attempt.Message = record.Failed, "pruning: "+a.Operation.Message
	} else {
		r.ToPrune = nil
	}
}
