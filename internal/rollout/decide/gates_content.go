package decide

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// renderCheckGate makes sure that a sync renders with the other changes pinned, and keeps auto-sync's guard against deleting
// everything. Argo CD has compared only the desired inputs. A dry run would tell more, but is not harmless.
func renderCheckGate(_ *survey, next *candidate) *explain.Why {
	refusal := func() *explain.Why {
		return explain.Because(status.WouldPruneEverything, "%s renders no objects; set syncPolicy.automated.allowEmpty, or sync the Application in Argo CD", next.summary)
	}
	switch {
	case next.wouldPruneEverything():
		return refusal()
	case !next.pinsAnything():
		return nil
	case next.refusesEmpty() && next.record.RendersNothing == next.inputs.Digest():
		return refusal()
	case !next.canBeRendered():
		return nil
	}
	switch rendersAny, need := evidence.Pins.Ask(&next.facts, next.inputs.Digest(), 0, next.inputs.Revisions); {
	case !rendersAny.Arrived:
		return explain.Because(status.ComparingRenders, "checking that %s renders with the other changes pinned", next.summary).Needing(need)
	case !rendersAny.IsSettled():
		return explain.Because(status.ComparingRenders, "cannot tell yet that %s renders with the other changes pinned: %v", next.summary, rendersAny.Err).Needing(need)
	case rendersAny.FromArgoCD && next.start.ExplainUnfit != nil:
		return next.start.ExplainUnfit(fmt.Sprintf("it cannot be rendered without that: %v", rendersAny.Err)).Needing(need)
	case rendersAny.FromArgoCD:
		return explain.Because(status.ComparisonFailed, "%s cannot be rendered with the other changes pinned: %v; "+
			"if a pinned revision is gone, sync the Application in Argo CD", next.summary, rendersAny.Err).Needing(need)
	case rendersAny.IsAnswered() && !rendersAny.Answer && next.refusesEmpty() && !next.record.New:
		return refusal()
	}
	return nil
}

// mayRenderNothing is for a sync that renderCheckGate has let through. It is true where nothing shows that objects are left.
func (next *candidate) mayRenderNothing() bool {
	if !next.refusesEmpty() || !next.pinsAnything() {
		return false
	}
	return !next.canBeRendered() || evidence.Pins.Reply(&next.facts, next.inputs.Digest()).Err != nil
}

// canBeRendered is false for pinned inline settings, since the Argo CD API renders other revisions and nothing else.
func (next *candidate) canBeRendered() bool {
	return !next.Mode.Offline && next.inputs.SameInline(next.Desired)
}

func (next *candidate) pinsAnything() bool {
	return len(next.changes) > 0 && !next.DesiresSources(next.inputs.Sources)
}

func (next *candidate) refusesEmpty() bool { return next.Policy.Prune && !next.Policy.AllowEmpty }

// wouldPruneEverything goes by Argo CD's own comparison.
func (next *candidate) wouldPruneEverything() bool {
	return next.refusesEmpty() && next.facts.RendersNothing && next.DesiresSources(next.inputs.Sources)
}
