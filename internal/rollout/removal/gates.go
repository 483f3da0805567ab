package removal

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// gates are the conditions of a removal, in the order in which they give the reason for a wait.
var gates = []func(*survey, *leaver) *explain.Why{
	pauseGate, successorGate, otherSetGate, effectGate, consentGate, graceGate, dependentGate, earlierWaveGate, soakGate, freezeGate, approvalGate, maxUpdateGate,
}

// ask returns the answer of the first gate that is closed, or nil.
func (s *survey) ask(l *leaver) *explain.Why {
	l.listConsent()
	s.followEarlierWaves(l)
	for _, gate := range gates {
		if wait := gate(s, l); wait != nil {
			l.Memory.dueSince = 0
			return l.explain(wait)
		}
	}
	l.Memory.dueSince = cmp.Or(l.Memory.dueSince, l.PassNumber())
	if wait := lastGate(s, l); wait != nil {
		return l.explain(wait)
	}
	return nil
}

// explain opens the answer of any gate with what the removal is.
func (l *leaver) explain(wait *explain.Why) *explain.Why {
	why := *wait
	why.Message = status.Join("no longer generated, and its removal deletes "+l.describeEffect(), wait.Message)
	return &why
}

func (l *leaver) describeEffect() string {
	if l.keepsObjects() {
		return "no object, as it was released " + l.release.String()
	}
	return l.Effect.Describe()
}

func pauseGate(_ *survey, l *leaver) *explain.Why { return l.Paused }

// successorGate is closed while another Application may be about to take this one's place, or needs one of its objects.
// No release opens it but one that keeps the objects, so a rename is no outage.
func successorGate(_ *survey, l *leaver) *explain.Why {
	switch {
	case l.Effect.ClusterIsGone:
		return nil
	case l.keepsObjects():
		return l.landlord
	case l.isDrained():
		return l.sharer
	}
	return cmp.Or(l.successor, l.sharer)
}

// otherSetGate is closed while Applications move to another set under the same names. That set can make one only once
// it is gone, and Argo CD names only the first. So it is closed for all, unless no object would go.
func otherSetGate(s *survey, l *leaver) *explain.Why {
	if s.wanted == nil || l.isHarmless() || l.isDrained() {
		return nil
	}
	set := s.wantedBy.From(l.Name.Namespace)
	why := explain.Because(status.StillNeeded, "the set %s generates it now, and can have it once it is gone", set)
	if s.wanted != l {
		why = explain.Because(status.StillNeeded, "the set %s waits for %s, and may generate this one too", set, l.NameOf(s.wanted.Facts))
	}
	return why.Behind(observed.Name{}, status.NeedsPerson).Needing(evidence.WakeAt(l.Now.Add(otherSetInterval))).
		WithNext(status.Run("argosync release %s --keep-objects", s.wanted.Name).After("to hand " + l.NameOf(s.wanted.Facts) + " over with its objects,"))
}

// otherSetInterval is how often a wait for another set is looked at, since no event of that reaches this one.
const otherSetInterval = 30 * time.Second

// effectGate is closed until there is something to show a person.
func effectGate(_ *survey, l *leaver) *explain.Why {
	if l.Effect.IsKnown || len(l.Objections) > 0 || l.keepsObjects() {
		return nil
	}
	return explainLooking()
}

func explainLooking() *explain.Why {
	return explain.Because(status.Refreshing, "waiting for Argo CD to say which objects it has")
}

func consentGate(_ *survey, l *leaver) *explain.Why { return l.whyHeld() }

func graceGate(_ *survey, l *leaver) *explain.Why {
	if l.release != nil || l.isDrained() {
		return nil
	}
	end := cmp.Or(l.RenewedAt, l.Since).Add(l.own.GraceOfRemovals().Value())
	if !l.Now.Before(end) {
		return nil
	}
	return explain.Because(status.RemovalGrace, "its grace ends at %s", record.FormatTime(end)).Needing(evidence.WakeAt(end)).
		WithNext(status.Run("argosync pause %s", l.Name).After("to keep it, restore it in the generator, or"))
}

// dependentGate is closed until the Applications that require this one or its Namespace, and are leaving too, are gone.
func dependentGate(_ *survey, l *leaver) *explain.Why {
	first := l.dependents.Leaving
	switch {
	case l.isHarmless():
		return nil
	case first == nil:
		return l.tenant
	}
	return explain.Because(status.StillNeeded, "%s requires it, and goes first", l.NameOf(first.Evidence())).Behind(first.Name, status.NeedsSync)
}

// ahead returns a removal in the nearest earlier wave that has any. Where waves and requirements disagree, the dependent goes first.
func (s *survey) ahead(l *leaver) *leaver {
	goesFirst := func(other *leaver) bool {
		dependent := other.dependents.Leaving
		awaitsLater := dependent != nil && dependent.Target.Ref == l.Target && dependent.IsPlaced() && dependent.Wave() > other.Wave()
		holdsItsNamespace := other.tenant != nil && other.ClusterName() == l.ClusterName()
		return !other.isHarmless() && !awaitsLater && !holdsItsNamespace && (dependent == nil || other.ClusterName() != l.ClusterName() || dependent.Target.Ref == l.Target)
	}
	for wave := l.Wave() - 1; wave >= 0; wave-- {
		earlier := s.byPlace[waves.Place{Group: l.Group, Wave: wave}]
		if i := slices.IndexFunc(earlier, goesFirst); i >= 0 {
			return earlier[i]
		}
	}
	return nil
}

// followEarlierWaves notes when their removals end, since no record of theirs is left to say that.
func (s *survey) followEarlierWaves(l *leaver) {
	if !l.IsPlaced() {
		return
	}
	if l.ahead = s.ahead(l); l.ahead != nil {
		l.Ahead, l.AheadEndedAt = l.ahead.WaveName, time.Time{}
	} else if l.Ahead != "" {
		l.AheadEndedAt = cmp.Or(l.AheadEndedAt, l.Now.UTC().Truncate(time.Second))
	}
}

func earlierWaveGate(_ *survey, l *leaver) *explain.Why {
	if !l.takesWaves() || l.ahead == nil {
		return nil
	}
	return explain.Because(status.EarlierWave, "waits for wave %s: %s goes first", l.ahead.WaveName, l.NameOf(l.ahead.Facts)).Behind(l.ahead.Name, status.NeedsSync)
}

func soakGate(_ *survey, l *leaver) *explain.Why {
	wave := l.Policy.WaveNamed(l.Ledger.PresentName(l.Ahead))
	if !l.takesWaves() || wave < 0 {
		return nil
	}
	soaking := l.class.Waves[wave]
	end := l.AheadEndedAt.Add(soaking.Soak.Value())
	if !l.Now.Before(end) {
		return nil
	}
	why := explain.Because(status.Soaking, "wave %s soaks its removals until %s", soaking.Name, record.FormatTime(end)).Needing(evidence.WakeAt(end))
	why.Soak = &status.Soak{Wave: soaking.Name, Until: end}
	return why
}

func freezeGate(_ *survey, l *leaver) *explain.Why {
	if l.isHarmless() || l.release != nil && l.release.ThroughFreeze {
		return nil
	}
	frozen := waves.AwaitFreeze(l.Facts)
	if frozen == nil {
		return nil
	}
	return frozen.WithNext(status.Run("argosync release %s --through-freeze --reason WHY", l.Name).After("if it cannot wait,"))
}

func approvalGate(s *survey, l *leaver) *explain.Why {
	switch {
	case l.takesWaves() && l.WaveOf(l.class).MaxUpdate.Holds():
		return explain.Because(status.WaveClosed, "wave %s has max_update 0; delete the Application in Argo CD, or raise the limit", l.WaveName)
	case l.Approval == nil || slices.Contains(s.Commands.Approvals[l.WaveName].IDs, l.Approval.ID):
		return nil
	}
	return &explain.Why{Reason: status.AwaitingApproval, Next: status.Run("argosync approve %s --wave %s", l.Target.Name, l.WaveName)}
}

func maxUpdateGate(s *survey, l *leaver) *explain.Why {
	if !l.takesWaves() || l.hasBegun() {
		return nil
	}
	place := placeOf(l.Facts)
	if limit := l.WaveOf(l.class).MaxUpdate.Of(s.sizes[place]); s.deleting[place] >= limit {
		return explain.Because(status.MaxUpdateReached, "wave %s removes %d at a time", l.WaveName, limit)
	}
	return nil
}

// lastGate is closed until all that the others have judged by is newer than their last wait.
func lastGate(s *survey, l *leaver) *explain.Why {
	isKnown, needs := s.Census.AwaitDropped(l.Facts, l.Memory.dueSince)
	switch {
	case !isKnown && s.SetError != "":
		return explain.Because(status.Refreshing, "the set has an error, so it is not sure that this still holds: %s", s.SetError).Needing(needs...)
	case !isKnown:
		return explain.Because(status.Refreshing, "waiting for Argo CD to confirm that once more").Needing(needs...)
	case l.keepsObjects():
		return nil
	}
	return l.awaitRecentEffect()
}
