package removal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// Owner is an Application that Argo CD tracks some of another's objects for.
type Owner struct {
	Fate Fate
	// Application is nil if it is gone. Deployed is nil unless its baseline is known.
	*observed.Application
	Deployed *change.Settings
	// Paused and Frozen explain a pause or a freeze that covers it, or are nil.
	Paused, Frozen *explain.Why
}

// Fate is what has become of an Owner.
type Fate int

// The fates.
const (
	Stays Fate = iota
	// MayLeave is being asked about, or is leaving and still has a sync or a deletion under way.
	MayLeave
	Leaves
	IsGone
)

// OwnerOf looks one up.
type OwnerOf func(observed.Name) Owner

// Succession says whether an Application takes over the objects of others.
type Succession struct {
	State State
	// StartsAnew is true of one that has come back to find its objects gone, and that would deploy just what it had.
	StartsAnew bool
	// Wait is set until it is known whether it does, and what that would change.
	Wait  *explain.Why
	Needs evidence.Needs
}

// FindTakeover is for an Application that stays, and whose syncs are the agent's. One that has never been deployed, has
// come back, or has no object of its own, may take over objects whose owners are all leaving. Its next sync then counts as its first.
func FindTakeover(state State, syncs *record.Syncs, f *evidence.Facts, m *Memory, ownerOf OwnerOf) Succession {
	if !syncs.New {
		state.Takeover = nil
	}
	if !f.Compared || !f.Fresh || f.IsSyncing() {
		return Succession{State: state}
	}
	owners := f.Owners()
	if state.Returned && f.Absent && syncs.Baseline != nil { // With a change pending, the sync of that deploys it.
		state.Takeover, state.Returned = nil, syncs.Baseline.Digest() != f.Desired.Digest()
		return Succession{State: state, StartsAnew: !state.Returned}
	}
	state.Returned = state.Returned && len(owners) > 0
	isFirst := syncs.New || syncs.LacksBaseline() && len(f.History) == 0 && f.Operation == nil
	hasMoved := syncs.Baseline != nil && !f.DeploysTo(*syncs.Baseline) // That is a change of its own, whatever it finds there.
	mayTakeOver := !hasMoved && (isFirst || state.Returned || f.HasOnlySharedObjects())
	if len(owners) == 0 && (f.Absent || state.Takeover == nil) || !mayTakeOver {
		state.Takeover = nil
		return Succession{State: state}
	}
	var from []string
	if state.Takeover != nil {
		from = state.Takeover.From
	}
	var paused, frozen *explain.Why
	for _, name := range owners {
		owner := ownerOf(name)
		paused, frozen = cmp.Or(paused, owner.Paused), cmp.Or(frozen, owner.Frozen)
		switch short, fate := name.From(f.Name.Namespace), owner.Fate; {
		case fate == MayLeave:
			return Succession{State: state, Wait: explain.Because(status.Refreshing, "%s has its objects, and may be leaving", short)}
		case fate == Stays, fate == IsGone && !slices.Contains(from, short):
			state.Takeover = nil
			return Succession{State: state}
		default:
			from = list.With(from, short)
		}
	}
	s := compareWithLive(state, from, f, m, ownerOf)
	s.Wait = cmp.Or(s.Wait, paused)
	// One that changes nothing takes no class's gates, and yet runs hooks. Those of any other see only the freeze of its own wave.
	if own := waves.AwaitFreeze(f); s.State.Takeover.Changes == "" {
		frozen = cmp.Or(own, frozen)
	} else if own != nil {
		frozen = nil
	}
	if frozen != nil && s.Wait == nil {
		s.Wait = frozen.WithNext(status.NextStep{})
	}
	return s
}

// compareWithLive finds out what the desired inputs would change in the objects that are taken over, in the hooks and in the settings.
func compareWithLive(state State, from []string, f *evidence.Facts, m *Memory, ownerOf OwnerOf) Succession {
	takeover, of := record.Takeover{From: from}, record.TakeoverID(f.Desired.IDs())
	state.Takeover = &takeover
	comparing := Succession{State: state, Wait: explain.Because(status.ComparingRenders, "comparing it with what %s has deployed", problem.Enumerate(from))}
	if f.Mode.Offline {
		takeover.Of, takeover.Changes = of, "may change its objects"
		return Succession{State: state}
	}
	question := evidence.TakeoverQuestion{Revisions: f.Desired.Revisions(), Deployed: map[observed.Name][]string{}}
	var operations []string // They change the objects, and that has Argo CD compare only their owner.
	var changed, doubted []string
	var leftOut []manifest.Object
	for _, short := range from {
		name := observed.ParseName(short, f.Name.Namespace)
		question.TrackedAs = append(question.TrackedAs, name.Instance(f.Home), name.Name)
		owner := ownerOf(name)
		for _, c := range f.Desired.Settings.ChangesFrom(*cmp.Or(owner.Deployed, &change.Settings{})) {
			if owner.Deployed == nil {
				doubted = list.With(doubted, c.Summary)
			} else {
				changed = list.With(changed, c.Summary)
			}
		}
		if owner.Fate == IsGone {
			continue
		}
		if leftOut = append(leftOut, objectsLeftOut(f, owner.Application)...); owner.Operation != nil {
			operations = append(operations, owner.Operation.Key)
		}
		if revisions := revisionsToRender(owner.Application); revisions != nil {
			question.Deployed[name] = revisions
		}
	}
	if m.owners = m.owners.See(document.Digest(from, operations), f.PassNumber()); !f.ReportsTruly(nil) || !f.IsRefreshedSince(m.owners.At) {
		comparing.Needs.Add(evidence.Compare{Of: f})
		return comparing
	}
	reply, need := evidence.Takeover.Ask(f, document.Digest(f.ComparisonID(), f.Shared, m.owners.Value), effectLasts, func() evidence.TakeoverQuestion { return question })
	if comparing.Needs.Add(need); !reply.IsAnswered() {
		return comparing
	}
	switch differing := list.Without(reply.Answer, f.LeftOver); {
	case len(differing) == 0:
	case len(question.Deployed) < len(from) && !slices.ContainsFunc(differing, f.Renders): // They are hooks, with no earlier render.
		doubted = append(doubted, f.NameObjects(differing))
	default:
		changed = append(changed, f.NameObjects(differing))
	}
	var changes []string
	switch {
	case len(f.LeftOver) == 0:
	case f.Policy.Prune:
		changes = append(changes, "prunes "+f.NameObjects(f.LeftOver))
	default:
		leftOut = append(leftOut, f.LeftOver...)
	}
	if len(changed) > 0 {
		changes = append(changes, "changes "+strings.Join(changed, ", "))
	}
	if len(doubted) > 0 {
		changes = append(changes, "may change "+strings.Join(doubted, ", "))
	}
	if len(leftOut) > 0 {
		changes = append(changes, "leaves out "+f.NameObjects(leftOut))
	}
	takeover.Of, takeover.Changes = of, strings.Join(changes, ", and ")
	return Succession{State: state, Needs: comparing.Needs}
}

// revisionsToRender give what an owner has deployed. They are nil if none do, since the API takes all else from its spec.
func revisionsToRender(owner *observed.Application) []string {
	if len(owner.History) == 0 {
		return nil
	}
	deployed := owner.Desired.WithSources(owner.History[len(owner.History)-1].Sources).FormattedAs(owner.Desired)
	if !deployed.SameButRevisions(owner.Desired) {
		return nil
	}
	return deployed.Revisions()
}

// objectsLeftOut are those that would go with an owner. To delete them may be a change that was held there.
func objectsLeftOut(f *evidence.Facts, owner *observed.Application) []manifest.Object {
	if owner.Deletion == nil || !owner.Deletion.Cascades() {
		return nil
	}
	return list.Where(owner.OwnObjects(owner.Deletion), func(object manifest.Object) bool { return !f.Renders(object) })
}
