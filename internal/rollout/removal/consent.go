package removal

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A removal goes by an automatic class, by a person's release or by an enrollment's consent.
//
//   - A release ends the grace, and overrules max_removals and the objections that the person has seen. It takes a class's waves.
//   - An enrollment drains one cluster, so it takes no waves and needs no approval. It overrules no objection, and no protection.

// Summary is that of every removal.
const Summary = "remove"

func (l *leaver) findConsent(commands *record.Commands) {
	if class := l.Policy.ClassFor(rule.ChangeRemove); class != nil && class.IsAutomatic() {
		l.own, l.class = class, class
	}
	l.release = commands.ReleaseOf(l.Name.Name, l.Removal)
	if l.release != nil && l.own == nil && l.release.Class != "" {
		if i := slices.IndexFunc(l.Policy.Classes, func(c rule.RolloutClass) bool { return c.Name == l.release.Class }); i >= 0 {
			l.class = &l.Policy.Classes[i]
		} else { // The person has not seen it go without waves.
			l.release = nil
		}
	}
}

func (l *leaver) isDrained() bool { return l.Drain == policy.DrainConsents && !l.Policy.HoldsRemovals }

func (l *leaver) keepsObjects() bool { return l.release != nil && l.release.KeepsObjects }

// isHarmless reports whether nothing that runs can notice the removal. It then waits only for consent, its grace and a pause.
func (l *leaver) isHarmless() bool {
	return l.keepsObjects() || l.Effect.ClusterIsGone || l.Effect.IsKnown && l.Effect.Count == 0 && len(l.Effect.Heirs) > 0
}

func (l *leaver) takesWaves() bool {
	return l.class != nil && l.class.HasWaves() && l.IsPlaced() && !l.isDrained() && !l.isHarmless()
}

// whyHeld returns nil unless the removal waits for a release.
func (l *leaver) whyHeld() *explain.Why {
	var why *explain.Why
	switch hasConsent := l.release != nil || l.isDrained(); {
	case hasConsent:
	case l.Policy.HoldsRemovals:
		why = explain.Because(status.RemovalHeld, "the set is protected")
	case l.own == nil:
		why = explain.Because(status.RemovalHeld, "no automatic class covers remove")
	case l.TooMany.Count > 0:
		why = explain.Because(status.RemovalHeld, "%d of %s have left at once, and max_removals is %s", l.TooMany.Count, problem.Count(l.TooMany.Of, "Application"), l.own.LimitOfRemovals())
	case l.own.HasWaves() && !l.IsPlaced():
		why = explain.Because(status.RemovalHeld, "it is not in exactly one wave")
	}
	for _, objection := range l.Objections {
		switch isOverruled := l.release != nil && (l.release.KeepsObjects || slices.Contains(l.release.Seen[l.Name.Name].Objections, objection.ID)); {
		case isOverruled:
		case why == nil:
			why = explain.Because(status.Guarded, "%s", objection.Text)
		default:
			why = why.Noting(objection.Text)
		}
	}
	if why == nil {
		return nil
	}
	return why.WithNext(status.Run("argosync release %s", l.Name).After("restore it in the generator, or"))
}

// listConsent records what a person can release or approve, since the status could be forged.
func (l *leaver) listConsent() {
	l.IsHeld, l.IsFrozen, l.Approval = l.whyHeld() != nil, freezeGate(nil, l) != nil, nil
	if l.takesWaves() && l.WaveOf(l.class).Approval && !l.IsHeld {
		shown := document.Digest(l.ID(), l.RenewedAt.Unix())
		l.Approval = &record.PendingApproval{
			ID: document.Digest(shown, l.class.Name, l.WaveName), Class: l.class.Name, Wave: l.WaveName, Change: shown,
			Keys: []change.Key{change.RemoveKey}, Summary: Summary,
		}
	}
}
