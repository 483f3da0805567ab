package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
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
	// Renderers returns the Applications that render an object, in any cluster.
	Renderers(object manifest.Object) []*observed.Application
}

// target is a Target within a pass.
type target struct {
	Target
	apps      []*app
	byName    map[observed.Name]*app
	approvals rule.Approvals
	// provenAt is the pass that the specs of the Applications are known to reflect. The update of any of them fills it in.
	provenAt passNumber
}

func newTarget(given Target) *target {
	t := &target{Target: given, byName: make(map[observed.Name]*app, len(given.Members))}
	if t.Policy == nil {
		t.Policy = impliedPolicy(given)
	}
	t.Policy = withReleaseClasses(t.Target)
	selectors := rule.SelectorsOf(t.Policy.Waves())
	for _, member := range given.Members {
		if member.Deleting {
			continue
		}
		a := &app{
			Application: member.Application, Desired: member.Desired, target: t,
			record: member.Record, recordError: member.RecordError, waves: []int{0},
		}
		if len(selectors) > 0 {
			a.waves = selectors.Matching(a.Labels)
		}
		group, ok := t.Policy.GroupOf(a.Labels)
		a.group, a.ungrouped = group, !ok
		t.apps, t.byName[a.Name] = append(t.apps, a), a
	}
	t.approvals = rule.ApprovalsOf(t.Policy.Approvals, t.desiredIn)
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

// nameOf writes an Application's name for a status of this target.
func (t *target) nameOf(a *app) string { return a.Name.From(t.Ref.Name.Namespace) }
