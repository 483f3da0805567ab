package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Target is a set with its Applications, or one standalone Application.
type Target struct {
	Ref observed.Ref
	// Set is nil for a standalone Application.
	Set *observed.Set
	// Policy is nil if the target has none, or if PolicyError says why it cannot be read.
	Policy       *policy.Policy
	PolicyDigest string
	PolicyError  error
	// Members are in order of name.
	Members       []Member
	Commands      record.Commands
	CommandsError error
}

// Member is an Application with what the agent has stored about it.
type Member struct {
	*observed.Application
	Record record.Record
	// RecordError is set for a record that must be left as it is.
	RecordError error
}

// Fleet looks up other targets.
type Fleet interface {
	// TargetOf returns the set that ref names, or the target that the Application belongs to.
	TargetOf(ref observed.Ref) (Target, bool)
	// Renderers returns the Applications whose target has an object, in any cluster.
	Renderers(object manifest.Object) []*observed.Application
}

// target is a Target within a pass.
type target struct {
	Target
	apps   []*app
	byName map[observed.Name]*app
	// byLabels has an index for each list of label keys that a dependency compares.
	byLabels map[string]map[string][]*app
	// waves has a single unnamed entry if the policy has none. It is filled in only for the pass's own target.
	waves []*wave
	// misplaced is an Application that is in no wave or in several.
	misplaced *app
}

// app is a Member within a pass.
type app struct {
	*observed.Application
	// Desired is the Application's, with the Render that the record knows of.
	Desired     change.Inputs
	target      *target
	record      record.Record
	recordError error
	// waves are the positions of the waves that select the Application.
	waves []int

	// memory is nil until the Application has been assessed.
	memory *objectMemory
	// fresh is true if the status was computed after the last operation ended.
	fresh   bool
	changes []*pendingChange
	// judging says why a commit is unjudged, and adopting why a Synced Application has no baseline yet.
	judging, adopting *explanation
	judgingFailed     bool
	// secretsUnsure is true if an inert commit may have changed a Secret that another change explains too.
	secretsUnsure bool

	inspection inspection
	// live is the report of an Application that is inspected.
	live            *Response
	inspectionError string

	// requirements is nil until they have been resolved.
	requirements []requirement

	action         Action
	drift          []status.DriftedObject
	driftUnchecked bool
	notes          []string
}

func newTarget(given Target) *target {
	t := &target{Target: given, byName: make(map[observed.Name]*app, len(given.Members)), byLabels: map[string]map[string][]*app{}}
	if t.Policy == nil {
		t.Policy = impliedPolicy(given)
	}
	for _, member := range given.Members {
		if member.Deleting {
			continue
		}
		a := &app{Application: member.Application, Desired: member.Desired, target: t, record: member.Record, recordError: member.RecordError, waves: []int{0}}
		if waves := t.Policy.Waves(); len(waves) > 0 {
			a.waves = rule.SelectorsOf(waves).Matching(a.Labels)
		}
		t.apps, t.byName[a.Name] = append(t.apps, a), a
	}
	return t
}

// impliedPolicy lets a target that argosync does not govern be judged as a requirement.
func impliedPolicy(t Target) *policy.Policy {
	autoSyncs := slices.ContainsFunc(t.Members, func(m Member) bool { return m.AutoSync })
	if autoSyncs || t.Set != nil && t.Set.Automatic {
		return &policy.Policy{Classes: []rule.RolloutClass{{Changes: []rule.Change{rule.ChangeAny}}}}
	}
	return &policy.Policy{}
}

// lookUp finds the target of a set or an Application, or returns nil.
func (p *pass) lookUp(ref observed.Ref) *target {
	if ref == p.own.Ref || !ref.IsSet && p.own.byName[ref.Name] != nil {
		return p.own
	}
	if t, looked := p.others[ref]; looked {
		return t
	}
	p.out.Consulted, p.others[ref] = append(p.out.Consulted, ref), nil
	found, exists := p.Fleet.TargetOf(ref)
	if !exists || found.Ref == p.own.Ref {
		return nil
	}
	if p.others[found.Ref] == nil {
		p.out.Consulted, p.others[found.Ref] = append(p.out.Consulted, found.Ref), newTarget(found)
	}
	p.others[ref] = p.others[found.Ref]
	return p.others[ref]
}

// unreadable holds an Application whose rules, commands or record are not fully understood.
func (a *app) unreadable() *explanation {
	switch {
	case a.target.PolicyError != nil:
		return because(status.UnreadablePolicy, "%v; upgrade the agent, or apply the rules again", a.target.PolicyError)
	case a.target.CommandsError != nil:
		return because(status.UnreadableRecord, "%v", a.target.CommandsError)
	case a.recordError != nil:
		return because(status.UnreadableRecord, "%v", a.recordError)
	}
	return nil
}

func (a *app) policy() *policy.Policy { return a.target.Policy }

// isSyncing reports whether a sync runs that is not one of the agent's errands.
func (a *app) isSyncing() bool { return a.Operation.Active() && !a.Operation.IsRepairOrPrune() }

// nameOf writes an Application's name for the status of the pass's own target.
func (p *pass) nameOf(a *app) string { return a.Name.From(p.own.Ref.Name.Namespace) }
