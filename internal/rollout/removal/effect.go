package removal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/guard"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Live objects can change without a trace in the Application. So a deletion starts only on an answer that is newer than
// effectLasts, and a removal that waits is asked about again after shownEffectLasts.
const (
	effectLasts      = time.Minute
	shownEffectLasts = 5 * time.Minute
)

// The IDs of objections whose text varies.
const (
	unjudged   = "unjudged"
	required   = "required"
	uncompared = "uncompared"
	unpinned   = "unpinned"
	unrendered = "unrendered"
	unmade     = "unmade"
	inhabited  = "inhabited"
)

// findEffect works out what would go with the Application, and who objects to that or needs some of it.
// Until Argo CD has looked at it again, the record keeps what it has.
func (l *leaver) findEffect(others *neighbours, failing []*observed.Set) {
	if l.Deleting || l.Deletion == nil {
		return
	}
	heirs := others.heirsOf(l.Application)
	l.Memory.witness = l.Memory.witness.See(document.Digest(l.ID(), syncMarkOf(l.Application), heirs.marks, l.Memory.looks), l.PassNumber())
	l.followSuccessor(others)
	own := l.OwnObjects(l.Deletion)
	var guards []record.Objection
	unknown, areHeard := others.hearOut(l)
	l.isCurrent = l.IsRefreshedSince(l.Memory.witness.At)
	if l.followHeirs(heirs.names, len(own)); l.isCurrent {
		own, guards = l.judgeObjects(own, heirs.objects)
	} else {
		l.needs.Add(evidence.Compare{Of: l.Facts})
	}
	l.isCurrent = l.isCurrent && areHeard
	if !l.Deletion.Cascades() || l.Deletion.ClusterIsGone {
		own, guards = nil, nil
	}
	if l.sharer, l.tenant = others.awaitSharer(l, own, heirs), others.awaitLeavingTenant(l, own); !l.isCurrent {
		return
	}
	l.Effect.AwaitsHeirs, own = list.Overlap(own, heirs.objects), list.Without(own, heirs.objects)
	if l.Effect.IsKnown && len(own) > l.Effect.Count {
		l.renew()
	}
	l.Effect.IsKnown, l.Effect.ClusterIsGone = !l.Deletion.IsBlind || l.Deletion.ClusterIsGone, l.Deletion.ClusterIsGone
	l.Effect.Objects, l.Effect.Count, l.Objections = l.Filter().Objects(own[:min(len(own), record.MaxListed)]), len(own), guards
	_, ofHooks := l.pinHooks()
	l.Objections = append(l.Objections, ofHooks...)
	if len(own) > 0 && l.Deletion.LacksAnswer {
		l.Objections = append(l.Objections, record.Objection{ID: unrendered, Text: "Argo CD cannot render it for now, so it would run no delete hooks: " + l.Error})
		l.lookAgain()
	}
	if len(own) > 0 {
		l.doubt(uncompared, "Argo CD has not compared %s, which has the same destination, and may render its objects", nameOf(unknown))
		l.doubt(unmade, "the set %s has an error, and may be failing to make an Application in its place", l.setThatMayReplace(failing))
		l.doubt(inhabited, "%s has objects in a Namespace that would go, unless its cluster is another: one has a name, and one a URL", nameOf(others.possibleTenant(l, own)))
	}
	if dependent := l.dependents.Staying; dependent != nil && !l.isHarmless() && l.Deletion.Cascades() {
		l.Objections = append(l.Objections, record.Objection{ID: required, Text: l.NameOf(dependent.Evidence()) + " requires it, and is still generated"})
	}
}

// doubt objects for the sake of another Application or set, unless that has no name.
func (l *leaver) doubt(id, format string, other observed.Name) {
	if other.Name != "" {
		l.Objections = append(l.Objections, record.Objection{ID: id, Text: fmt.Sprintf(format, other.From(l.Name.Namespace))})
		l.needs.Add(evidence.WakeAt(l.Now.Add(otherSetInterval)))
	}
}

func nameOf(a *observed.Application) (name observed.Name) {
	if a != nil {
		name = a.Name
	}
	return name
}

// moveSlack is how long before a removal another set's error may have begun, and still be part of the same move.
// Without a bound, one set that nobody mends would hold the removals of every team.
const moveSlack = 24 * time.Hour

// setThatMayReplace names one whose error may hide a successor: the Application's own, or one that may deploy to its namespace.
func (l *leaver) setThatMayReplace(failing []*observed.Set) (name observed.Name) {
	i := slices.IndexFunc(failing, func(set *observed.Set) bool {
		return set.Name == l.Target.Name || set.MayDeployTo(l.Desired.Destination.Namespace) && set.ErrorSince.After(l.Since.Add(-moveSlack))
	})
	if i >= 0 && !l.isDrained() {
		name = failing[i].Name
	}
	return name
}

// renew has the grace and the approval begin again, since the removal has become worse than a person was shown.
func (l *leaver) renew() { l.RenewedAt = l.Now.UTC().Truncate(time.Second) }

// followSuccessor notes who may take the Application's place, and renews the removal if that one leaves before it is up.
func (l *leaver) followSuccessor(others *neighbours) {
	if l.Successor != "" && !others.names[observed.ParseName(l.Successor, l.Name.Namespace)] {
		l.renew()
	}
	l.Successor = ""
	if other := others.successorOf(l); other != nil {
		l.Successor = other.Name.From(l.Name.Namespace)
		l.successor = l.awaitOther(other, "waits for the first deployment of "+l.Successor+" to be Healthy, since that may take its place")
	}
}

// lookAgain has Argo CD compare the Application once more, after ever longer waits. A comparison may precede the
// event of an object's new owner, and that event wakes only the new owner.
func (l *leaver) lookAgain() {
	m := l.Memory
	if !l.isCurrent {
		return
	}
	m.nextLook = cmp.Or(m.nextLook, l.Now.Add(min(time.Second<<min(m.looks, 10), shownEffectLasts)))
	if l.needs.HasPassed(m.nextLook, l.Now) {
		m.looks, m.nextLook = m.looks+1, time.Time{}
		l.needs.Add(evidence.WakeAt(l.Now))
	}
}

// maxHeirs bounds a record.
const maxHeirs = 5

// followHeirs forgets the earlier heirs for as long as no object has passed to one. After that it keeps them, since
// an Application that Argo CD cannot render no longer lists the objects that it has lost.
func (l *leaver) followHeirs(present []string, own int) {
	e := &l.Effect
	if len(e.Heirs) == 0 || l.isCurrent && own >= e.BeforeHeirs {
		e.Heirs, e.BeforeHeirs = nil, 0
		if len(present) > 0 {
			e.BeforeHeirs = len(slices.DeleteFunc(slices.Clone(l.Deletion.Objects), manifest.Object.IsCRD))
		}
	}
	for _, name := range present {
		e.Heirs = list.Last(list.With(e.Heirs, name), maxHeirs)
	}
}

// judgeObjects asks Argo CD which of the objects are live, and the guards about those that no heir renders.
// Without an answer it goes by those of the status. While one is on its way, the leaver is not current.
func (l *leaver) judgeObjects(listed, inherited []manifest.Object) ([]manifest.Object, []record.Objection) {
	cannotJudge := func(format string, cause any) []record.Objection {
		return []record.Objection{{ID: unjudged, Text: fmt.Sprintf(format, cause)}}
	}
	switch {
	case !l.Deletion.Cascades() || l.Deletion.ClusterIsGone:
		return nil, nil
	case l.Deletion.IsBlind:
		return listed, cannotJudge("Argo CD cannot see its objects: %s", l.Error)
	case l.Mode.Offline && len(l.Policy.Guards) > 0:
		return listed, cannotJudge("a guard cannot judge it, because %s", evidence.NoAccount)
	case l.Mode.Offline:
		return listed, nil
	}
	kept := slices.Concat(list.Without(l.Deletion.Objects, listed), inherited)
	subject := document.Digest(l.PolicyDigest, l.Memory.witness.Value, l.Deletion.Objects, kept)
	question := func() guard.Sync {
		return guard.Sync{Purpose: guard.Removal, Policy: l.Policy, Filter: l.Filter(), Kept: kept}
	}
	topic := evidence.Effects.For("removal")
	reply, need := topic.Ask(l.Facts, subject, shownEffectLasts, question)
	l.needs.Add(need)
	if reply.IsAnswered() && !l.Now.Before(reply.SeenAt.Add(effectLasts)) {
		l.askEffects = topic.AskAgain(l.Facts, subject, question)
	}
	switch objection := reply.Answer.Objection; {
	case !reply.IsSettled():
		l.isCurrent = false
	case reply.Err != nil && len(l.Policy.Guards) > 0:
		return listed, cannotJudge("a guard cannot judge it: %v", reply.Err)
	case reply.Err != nil:
	case len(l.Effect.Heirs) > 0 && !list.Overlap(reply.Answer.Deleted, l.Deletion.Objects): // Only its hooks are left, and those may stay.
		return withInherited(nil, listed, inherited), nil
	case objection != "":
		return withInherited(reply.Answer.Deleted, listed, inherited), []record.Objection{{ID: document.Digest(objection), Text: objection}}
	default:
		return withInherited(reply.Answer.Deleted, listed, inherited), nil
	}
	return listed, nil
}

// withInherited adds the objects that heirs render and have yet to take.
func withInherited(deleted, own, inherited []manifest.Object) []manifest.Object {
	return slices.Concat(deleted, list.Without(own, list.Without(own, inherited)))
}

// awaitRecentEffect returns nil if a deletion may start on what is known of the objects.
func (l *leaver) awaitRecentEffect() *explain.Why {
	switch {
	case l.askEffects != nil:
		return explainLooking().Needing(l.askEffects)
	case !l.isCurrent:
		return explainLooking()
	}
	return nil
}

func (l *leaver) explainDeletion() *explain.Why {
	return explain.Because(status.Removing, "deleting the Application, with %s", l.describeEffect())
}
