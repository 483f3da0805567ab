package decide

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/removal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

// takeCensus begins and ends the removals in the records of the target's members. It changes none while anything cannot be read.
func (p *pass) takeCensus() {
	t := &p.Target
	if t.Set == nil || t.Policy == nil || cmp.Or(t.CommandsError, t.LedgerError) != nil {
		return
	}
	if t.Policy.AgentRemoves {
		applications := make([]*observed.Application, len(t.Members))
		for i, m := range t.Members {
			applications[i] = m.Application
		}
		p.census = p.evidence.TakeCensus(t.Set, applications, p.Offline, t.Ledger != nil && t.Ledger.UID == t.Set.UID && t.Ledger.WipesProbes)
	}
	isCopied := false
	for i, m := range t.Members {
		if next := removal.Follow(m.Record.Turnover, m.Application, p.census, p.Now); next != m.Record.Turnover && m.RecordError == nil {
			if !isCopied {
				t.Members, isCopied = slices.Clone(t.Members), true
			}
			t.Members[i].Record.Turnover = next
		}
	}
}

// findTakeover lets an Application of the pass's own target deploy over the objects of others that are leaving.
func (p *pass) findTakeover(a *app) {
	r := &a.record
	if a.Required || !a.Mode.AgentSyncs() || len(a.Shared) == 0 && r.Turnover == (removal.State{}) {
		return
	}
	tookOver := r.Takeover != nil
	found := removal.FindTakeover(r.Turnover, &r.Syncs, &a.facts, &a.memory.removal, p.ownerOf)
	r.Turnover, a.awaitsTakeover = found.State, found.Wait
	p.evidence.Meet(found.Needs...)
	if isFirst := r.Takeover != nil || found.StartsAnew; isFirst || tookOver && !a.Absent {
		if isFirst && !r.New { // It begins again, and what people have let it do before covers none of that.
			r.Pending = pending.Follow(r.Pending, deployment.Recreated{}, &a.facts)
		}
		r.Syncs = deployment.TakeOver(r.Syncs, isFirst)
	}
}

func (p *pass) ownerOf(name observed.Name) removal.Owner {
	p.targets.LookUp(observed.Ref{Name: name}) // So that its next step wakes this target.
	found := p.targets.memberNamed(name)
	m := found.member
	if m == nil {
		return removal.Owner{Fate: removal.IsGone}
	}
	owner := removal.Owner{Fate: removal.Stays, Application: m.Application}
	if pause, resumeArgument := p.pauseOf(name, found.target); pause != nil {
		owner.Paused = explain.Because(status.Paused, "%s has its objects: %s", name, pause).WithNext(status.Run("argosync resume %s", resumeArgument))
	}
	if rules := found.target.Policy; rules != nil && len(rules.Freezes) > 0 {
		owner.Frozen = waves.AwaitFreeze(&evidence.Facts{Target: found.target.Ref, Policy: rules, Place: rules.Placer().Place(m.Labels), Now: p.Now})
	}
	if m.Record.Baseline != nil {
		owner.Deployed = &m.Record.Baseline.Settings
	}
	switch {
	case m.IsSubjectOf(m.Record.Removal) && !m.Deleting && !m.Operation.Active():
		owner.Fate = removal.Leaves
	case m.IsLeaving(), found.target.Ref == p.Target.Ref && p.census != nil && !p.census.IsSettled:
		owner.Fate = removal.MayLeave
	}
	return owner
}

// decideRemovals returns a decision, and the facts for the history, of each Application that has a removal.
func (p *pass) decideRemovals() (decisions []Decision, progress []history.Leaver) {
	if p.census == nil || len(p.own.leavers) == 0 {
		return nil, nil
	}
	t := removal.Target{Commands: &p.Target.Commands, Census: p.census, SetError: p.Target.SetError(), Staying: p.own.Members, Dependents: p.findDependents()}
	for _, a := range p.own.leavers {
		a.memory = p.memory.of(a.Application)
		p.evidence.Recall(&a.facts, p.Target.Set)
		p.findPause(a)
		t.Leaving = append(t.Leaving, removal.Member{
			Facts: &a.facts, State: a.record.Turnover, Syncs: &a.record.Syncs, IsRerendered: a.record.Content.Render != "", Paused: pauseGate(nil, a), Memory: &a.memory.removal,
		})
	}
	t.Others, t.OthersLeaving = p.findNeighbours(removal.Near(t.Leaving))
	t.FailingSets = p.Fleet.FailingSets()
	for i, result := range removal.Decide(t) {
		a := p.own.leavers[i]
		p.evidence.Meet(result.Needs...)
		if blocker := result.Why.Blocker; blocker != nil && blocker.Application != "" { // So that its next step wakes this target.
			p.targets.LookUp(observed.Ref{Name: observed.ParseName(blocker.Application, "")})
		}
		a.record.Turnover = result.State
		shown, needs := report.StatusOfRemoval(&a.facts, result, &a.memory.report)
		p.evidence.Meet(needs...)
		d := Decision{Application: a.Application, Record: a.record, Status: shown, Finalizers: result.Finalizers, Sources: result.Sources}
		d.Transitions = report.Transitions{OnStatus: report.OfStatus(a.Application, shown), OnAction: report.OfRemoval(&a.facts, result)}
		d.Action = map[removal.Step]Action{removal.EndSync: Terminate, removal.Delete: Remove}[result.Step]
		leaver := report.ProgressOfRemoval(&a.facts, result, shown)
		leaver.Subscriptions = a.SubscriptionsWith(p.Subscriptions)
		decisions, progress = append(decisions, d), append(progress, leaver)
	}
	return decisions, progress
}

// findNeighbours lists the Applications of the fleet that pass a test. The own target's are those of this pass.
func (p *pass) findNeighbours(isNear func(*observed.Application) bool) (staying, leaving []*observed.Application) {
	var near []Neighbour
	for _, m := range p.Target.Members {
		if isNear(m.Application) {
			near = append(near, Neighbour{Application: m.Application, IsLeaving: m.IsLeaving()})
		}
	}
	for _, other := range append(near, p.Fleet.Where(func(a *observed.Application) bool { return a.Owner() != p.Target.Ref && isNear(a) })...) {
		if other.IsLeaving {
			leaving = append(leaving, other.Application)
		} else {
			staying = append(staying, other.Application)
		}
	}
	return staying, leaving
}

// findDependents looks at every target that may require an Application which is leaving.
func (p *pass) findDependents() map[observed.Name]waves.Dependents {
	names, isLeaving := []string{p.Target.Ref.Name.Name}, map[observed.Name]bool{}
	for _, a := range p.own.leavers {
		names, isLeaving[a.Name] = append(names, a.Name.Name), true
	}
	refs := p.Fleet.Mentioning(names)
	for _, m := range p.Fleet.Where(func(a *observed.Application) bool {
		return slices.ContainsFunc(a.DependsOn, func(name observed.Name) bool { return isLeaving[name] })
	}) {
		refs = list.With(refs, m.Owner())
	}
	if len(refs)+len(p.own.Policy.Dependencies) == 0 {
		return nil
	}
	whole := targetsOf(p.Target, p.Fleet, p.Offline, true)
	requiring := []*waves.Target{&whole.own.Target}
	for _, ref := range refs {
		if t := whole.LookUp(ref); t != nil {
			requiring = list.With(requiring, t)
		}
	}
	dependents := waves.DependentsOf(&whole.own.Target, requiring, whole)
	p.targets.consulted = append(p.targets.consulted, whole.consulted...)
	return dependents
}
