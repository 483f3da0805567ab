// Package waves sums up what the Applications of a target need to know of each other: how far each wave has come with
// each class, what each Application requires, which are left behind, and which revision a wave takes under a class
// that finishes. It does that once for all of them, so that a pass stays linear. It writes record.Straggling.
//
// It is pure, and may import outcome, pending, deployment, evidence, explain and what those do.
package waves

import (
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// State is the package's part of the record.
type State = record.Straggling

// Target is a set with its Applications, or one standalone Application.
type Target struct {
	Ref     observed.Ref
	Policy  *policy.Policy
	Members []*Member

	byName map[observed.Name]*Member
}

// Member returns the one with a name, or nil.
func (t *Target) Member(name observed.Name) *Member {
	if t.byName == nil {
		t.byName = make(map[observed.Name]*Member, len(t.Members))
		for _, m := range t.Members {
			t.byName[m.Name] = m
		}
	}
	return t.byName[name]
}

// Member is one Application as the others see it. The caller fills in the exported fields. Until it has updated the
// Application, only the evidence.Facts that it gives itself are read.
type Member struct {
	outcome.View
	Target *Target
	// Position is that in the Target's Members.
	Position int

	// IsLeaving is true of one that is no longer generated, or is being deleted. A target has those only for DependentsOf.
	IsLeaving bool

	Straggling *State
	Pending    *record.Pending
	Trackers   []pending.Tracker
	// StartStop is the verdict against all that a new Application could start on, or nil.
	StartStop *ledger.Verdict
	// WaveMovedAt is when its wave was last seen to take another revision.
	WaveMovedAt evidence.PassNumber

	// leftBehindBy has the classes whose rollouts go on without it.
	leftBehindBy []*rule.RolloutClass
	// revisionWait says why it takes no newer revision yet.
	revisionWait *explain.Why
	// revisionAilment names an Application of an earlier wave that has stopped being Healthy with its wave's revision.
	revisionAilment *explain.Why
	// revisionUnsettled is true if the revision in its record may not be its wave's.
	revisionUnsettled bool
}

// ShortName is the Application's name for a status of its own target.
func (m *Member) ShortName() string { return m.NameOf(m.Evidence()) }

// IsRolledBack reports whether it has a change pending that was rolled back.
func (m *Member) IsRolledBack() bool { return m.Plan.Has((*pending.Item).IsRolledBack) }

// HowToEndRollback names the whole target if a class has rolled it back, since that has taken more than this Application.
func (m *Member) HowToEndRollback() status.NextStep {
	name := m.Name
	if m.Pending.Rejected.By == observed.AgentName {
		name = m.Target.Ref.Name
	}
	return status.Run("argosync retry %s", name).After("push a fix, or")
}

// isRollingBack is false for a rollback that cannot go on, which would keep the earlier waves from theirs.
func (m *Member) isRollingBack() bool {
	if attempt := &m.Syncs.Attempt; attempt.Purpose == record.Rollback && attempt.Outcome == record.Running {
		return true
	}
	if isGuarded := m.Pending.Releasable != nil && m.Pending.Releasable.Deletion != nil; isGuarded || m.Results.Rollback == nil {
		return false
	}
	isOutOfReach := m.Error != "" || m.Results.Unreachable != ""
	return !isOutOfReach && m.Pause == nil && m.CanDeploy(*m.Results.Rollback)
}

// awaitsRelease reports whether the Application has a release in that class which it has not deployed.
func (m *Member) awaitsRelease(class *rule.RolloutClass) bool {
	release := m.Pending.Release
	return pending.ReleaseClass(m.Policy, release) == class && !release.Deployed
}
