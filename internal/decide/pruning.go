package decide

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/observed"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/record"
)

// retryErrandAfter spaces out a dry run that failed.
const retryErrandAfter = 30 * time.Second

// checkPruning keeps auto-sync's guard against deleting everything. Argo CD has compared only the target,
// so a combination with pinned inputs is rehearsed in a dry run first.
func (p *pass) checkPruning(a *app, next candidate) *verdict {
	refusal := because(policy.WouldPruneEverything,
		"%s renders no objects; set syncPolicy.automated.allowEmpty, or sync the Application in Argo CD", next.summary)
	if a.wouldPruneTarget(next) {
		return refusal
	}
	if !a.guardsPruning() || next.inputs.Equal(a.Target) || len(next.changes) == 0 {
		return nil
	}
	switch last := a.record.Preflight; {
	case last.Inputs != next.inputs.Digest():
	case last.PrunesEverything:
		return refusal
	case last.Error == "":
		return nil
	case !p.reached(last.At.Add(retryErrandAfter)):
		return because(policy.ComparisonFailed, "a dry run of %s with the held changes pinned failed: %s", next.summary, last.Error)
	}
	p.occupySlot(a)
	p.start(a, record.Intent{Purpose: record.Rehearsal, Inputs: next.inputs, Summary: next.summary})
	return because(policy.Syncing, "deploys %s after a %s", next.summary, record.Rehearsal)
}

func (a *app) guardsPruning() bool { return a.policy().Prune && !a.policy().AllowEmpty }

func (a *app) wouldPruneTarget(next candidate) bool {
	return a.guardsPruning() && a.RendersNothing && next.inputs.Equal(a.Target)
}

func (p *pass) absorbRehearsal(a *app, intent *record.Intent) {
	op := a.Operation
	keepsAny := slices.ContainsFunc(op.Results, func(r observed.Result) bool { return !r.Hook && r.Applied })
	preflight := record.Preflight{Inputs: intent.Inputs.Digest(), At: p.Now}
	switch {
	case keepsAny:
	case op.Phase == observed.Failed:
		preflight.Error = op.Message
	default:
		preflight.PrunesEverything = len(op.Results) > 0
	}
	a.record.Preflight = preflight
}
