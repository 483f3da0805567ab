package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/bookkeeping"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/drift"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Target is a set with its Applications, or one standalone Application.
type Target struct {
	Ref observed.Ref
	// Set is nil for a standalone Application.
	Set *observed.Set
	// Policy is nil if the target has none, or if PolicyError says why it cannot be read and what to do.
	Policy       *policy.Policy
	PolicyDigest string
	PolicyError  error
	// Members are in order of name.
	Members       []Member
	Commands      record.Commands
	CommandsError error
	// Ledger is nil if there is none, or if LedgerError says why it cannot be read.
	Ledger      *ledger.Ledger
	LedgerError error
	// EarlierUIDs are those that the target had before a restore.
	EarlierUIDs []string
}

// Head returns what the set or the standalone Application has in common with the other kind.
func (t *Target) Head() *observed.Meta {
	if t.Set != nil {
		return &t.Set.Meta
	}
	return &t.Members[0].Meta
}

// WithCommands returns a target that has its members and its ledger with the commands that are stored under its name, if they are its own.
func (t Target) WithCommands(stored record.Commands) Target {
	applications := make([]*observed.Application, len(t.Members))
	for i, m := range t.Members {
		applications[i] = m.Application
	}
	t.EarlierUIDs = ledger.EarlierUIDs(t.Ledger, stored.UID, t.Head(), applications)
	t.Commands = stored.For(t.Head().UID, t.EarlierUIDs...)
	return t
}

// Claim returns the claim on the target, with the edition of a ledger that has been stored if that is the target's. It may be nil.
func (t *Target) Claim(stored *ledger.Ledger) status.Claim {
	claim := status.ClaimOn(t.Head())
	if stored != nil && stored.UID == t.Head().UID {
		claim.Edition = max(claim.Edition, stored.Edition)
	}
	return claim
}

// SetError says why the set may not have kept its Applications current. It is empty for a standalone Application.
func (t *Target) SetError() string {
	if t.Set == nil {
		return ""
	}
	return t.Set.Error
}

// Member is an Application with what the agent has stored about it.
type Member struct {
	*observed.Application
	// Record has passed package migrate.
	Record record.Record
	// RecordError is set for a record that must be left as it is.
	RecordError error
}

// IsLeaving is true of an Application that its set no longer generates, or that is being deleted.
func (m Member) IsLeaving() bool { return m.Deleting || m.IsSubjectOf(m.Record.Removal) }

// Neighbour is an Application of any target.
type Neighbour struct {
	*observed.Application
	// IsLeaving is that of Member.
	IsLeaving bool
}

// Fleet looks up other targets.
type Fleet interface {
	// Where returns the Applications of any target that pass a test, in order of name.
	Where(test func(*observed.Application) bool) []Neighbour
	// Mentioning returns the targets whose policy may require a set or an Application with one of the names.
	Mentioning(names []string) []observed.Ref
	// Wanted has a set for each Application that is the Wants of one.
	Wanted() map[observed.Name]observed.Name
	// TargetOf returns the set that ref names, or the target that the Application belongs to.
	TargetOf(ref observed.Ref) (Target, bool)
	drift.Fleet
}

// Requirements returns which Applications each of the target's requires, named as from a namespace.
// A requirement that matches nothing appears as a node that says so.
func Requirements(t Target, fleet Fleet, namespace string) graph.Graph {
	all := targetsOf(t, fleet, false, false)
	return waves.RequirementsOf(&all.own.Target, all).Graph(namespace)
}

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
}

func targetsOf(own Target, fleet Fleet, offline, whole bool) *targets {
	all := &targets{fleet: fleet, offline: offline, whole: whole, others: map[observed.Ref]*target{}}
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
		if found, exists := all.fleet.TargetOf(ref); exists && found.Ref != all.own.Ref {
			all.others[ref] = all.add(found)
		}
	}
	if t := all.others[ref]; t != nil {
		return &t.Target
	}
	return nil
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
