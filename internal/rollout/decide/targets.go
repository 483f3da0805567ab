package decide

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// target is a Target within a pass.
type target struct {
	// Target has the policy that the Applications are judged by, which is never nil.
	waves.Target
	given Target
	apps  []*app
	// leavers are the Applications that have a removal. They are not among the others.
	leavers   []*app
	approvals rule.Approvals
}

// targets are those that one pass has looked at.
type targets struct {
	own     *target
	fleet   Fleet
	offline bool
	// whole is true if Applications that are leaving count as members.
	whole bool
	// others has nil for one that does not exist. consulted lists their keys.
	others    map[observed.Ref]*target
	consulted []observed.Ref
	// known has the Applications of each target that was found by one of them, since the fleet copies a whole target to answer.
	known map[observed.Name]memberOf
}

// memberOf is a Member with its Target.
type memberOf struct {
	member *Member
	target *Target
}

func targetsOf(own Target, fleet Fleet, offline, whole bool) *targets {
	all := &targets{fleet: fleet, offline: offline, whole: whole, others: map[observed.Ref]*target{}, known: map[observed.Name]memberOf{}}
	all.own = all.newTarget(own)
	return all
}

// LookUp implements waves.Fleet.
func (all *targets) LookUp(ref observed.Ref) *waves.Target {
	if own := all.own; ref == own.Ref || !ref.IsSet && own.Member(ref.Name) != nil {
		return &own.Target
	}
	if _, isLookedUp := all.others[ref]; !isLookedUp {
		all.consulted, all.others[ref] = append(all.consulted, ref), nil
		if found, exists := all.targetOf(ref); exists && found.Ref != all.own.Ref {
			all.others[ref] = all.add(*found)
		}
	}
	if t := all.others[ref]; t != nil {
		return &t.Target
	}
	return nil
}

// targetOf is that of the fleet, but has the own target and the others as this pass has first seen them.
func (all *targets) targetOf(ref observed.Ref) (*Target, bool) {
	if ref.IsSet {
		found, exists := all.fleet.TargetOf(ref)
		return &found, exists
	}
	found := all.memberNamed(ref.Name)
	return found.target, found.member != nil
}

// memberNamed also finds an Application that is leaving. It returns zero for one that does not exist.
func (all *targets) memberNamed(name observed.Name) memberOf {
	learn := func(t *Target) {
		for i := range t.Members {
			all.known[t.Members[i].Name] = cmp.Or(all.known[t.Members[i].Name], memberOf{&t.Members[i], t})
		}
	}
	if len(all.known) == 0 {
		learn(&all.own.given)
	}
	if _, isKnown := all.known[name]; !isKnown {
		if found, exists := all.fleet.TargetOf(observed.Ref{Name: name}); exists && found.Ref != all.own.Ref {
			learn(&found)
		}
	}
	return all.known[name]
}

func (all *targets) appOf(m *waves.Member) *app {
	if m.Required {
		return all.others[m.Target.Ref].appOf(m)
	}
	return all.own.appOf(m)
}

func (t *target) appOf(m *waves.Member) *app { return t.apps[m.Position] }

func (all *targets) add(found Target) *target {
	if all.others[found.Ref] == nil {
		t := all.newTarget(found)
		t.read(bookkeeping.Shut(found.Ledger).Ledger)
		for _, a := range t.apps {
			a.Required = true
		}
		all.consulted, all.others[found.Ref] = append(all.consulted, found.Ref), t
	}
	return all.others[found.Ref]
}

func (all *targets) newTarget(given Target) *target {
	t := &target{Target: waves.Target{Ref: given.Ref, Policy: policyOf(given)}, given: given}
	placer := t.Policy.Placer()
	for _, member := range given.Members {
		a := newApp(member, t, placer.Place(member.Labels), policy.ModeOf(given.Policy, member.AutoSync, all.offline))
		switch a.IsLeaving = member.IsLeaving(); {
		case !a.IsLeaving || all.whole || a.Unreadable && !a.Deleting:
			a.Position = len(t.apps)
			t.apps, t.Members = append(t.apps, a), append(t.Members, &a.Member)
		case member.IsSubjectOf(member.Record.Removal) && !a.Unreadable:
			t.leavers = append(t.leavers, a)
		}
	}
	t.approvals = rule.ApprovalsOf(t.Policy.Approvals, t.desiredIn)
	return t
}

// read has the Applications judged by a ledger.
func (t *target) read(l *ledger.Ledger) {
	stops := map[string]ledger.Verdicts{}
	for _, a := range t.leavers {
		a.facts.Ledger = l
	}
	for _, a := range t.apps {
		if _, isListed := stops[a.Group]; !isListed {
			stops[a.Group] = l.VerdictsOf(a.Group)
		}
		a.facts.Ledger, a.facts.Stops = l, stops[a.Group]
	}
}

// policyOf adds the classes of releases, if the target has ever had one. For a target that argosync does not govern,
// it makes up a policy by which that can be judged as a requirement.
func policyOf(t Target) *policy.Policy {
	p := t.Policy
	if p == nil {
		p = &policy.Policy{}
		if t.Set != nil && t.Set.Automatic || slices.ContainsFunc(t.Members, func(m Member) bool { return m.AutoSync }) {
			p.Classes = []rule.RolloutClass{{Changes: []rule.Change{rule.ChangeAny}}}
		}
	}
	if len(t.Commands.Releases) > 0 || slices.ContainsFunc(t.Members, func(m Member) bool { return m.Record.Release != nil }) {
		return pending.WithReleaseClasses(p)
	}
	return p
}

// desiredIn lists the sources of the Applications that a wave selects.
func (t *target) desiredIn(wave string) []rule.Artifact {
	position := t.Policy.WaveNamed(wave)
	var artifacts []rule.Artifact
	for _, a := range t.apps {
		if slices.Contains(a.Waves, position) {
			artifacts = append(artifacts, a.Desired.Artifacts()...)
		}
	}
	return artifacts
}
