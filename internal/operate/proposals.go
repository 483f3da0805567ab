package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func proposeApproval(scope Scope, action Action) (Proposal, error) {
	plan, err := planApproval(scope, action.Wave, "")
	if err == nil && !slices.ContainsFunc(plan.ids, func(id string) bool { return !slices.Contains(scope.Commands.Approvals[action.Wave].IDs, id) }) {
		err = fmt.Errorf("wave %s is approved already", action.Wave)
	}
	return Proposal{
		Effect:  fmt.Sprintf("Wave %s may deploy exactly these changes, once the waves before it are through. A newer change needs a new approval.", action.Wave),
		Changes: plan.changes, Token: document.Digest(plan.ids),
		carryOut: func(ctx context.Context, s *Session, reason string) error {
			_, err := s.Approve(ctx, scope, action.Wave, "", reason)
			return err
		},
	}, err
}

func proposeRelease(scope Scope, action Action) (Proposal, error) {
	plans, err := PlanReleases([]Scope{scope}, ReleaseOptions{ThroughFreeze: action.ThroughFreeze, KeepsObjects: action.KeepsObjects})
	if err != nil {
		return Proposal{}, err
	}
	plan := plans[0]
	proposal := Proposal{
		Effect: "The agent ships exactly these changes.", Token: document.Digest(plan.request, plan.removals),
		carryOut: func(ctx context.Context, s *Session, reason string) error { return s.Release(ctx, plan, reason) },
	}
	switch {
	case action.KeepsObjects:
		proposal.Effect = "The agent deletes these Applications. All that they have deployed stays in the cluster, and Argo CD no longer looks after it."
	case plan.HasRemovals():
		proposal.Effect += " To remove an Application deletes its objects, which cannot be rolled back."
	}
	if plan.Class != nil {
		proposal.Effect += fmt.Sprintf(" They take the waves of class %s, with its soaks, checks and approvals.", plan.Class.Name)
	}
	if action.ThroughFreeze {
		proposal.Effect += " No freeze stops them."
	}
	for _, obstacle := range plan.Obstacles() {
		proposal.Effect += " " + obstacle + "."
	}
	for _, part := range plan.Parts {
		if part.Objection != "" {
			part.Summary += "; overrules: " + part.Objection
		}
		proposal.Changes = append(proposal.Changes, part.Impact)
	}
	return proposal, nil
}

func proposePause(scope Scope, _ Action) (Proposal, error) {
	if scope.Group != "" {
		return Proposal{}, errors.New("a pause is for a whole set or one Application, and not for a group")
	}
	if _, isPaused := scope.ownPause(); isPaused {
		return Proposal{}, fmt.Errorf("%s is paused already", scope.Named.Name.Name)
	}
	proposal := Proposal{
		Effect: "The agent starts, ends and repairs nothing here until someone resumes. A sync that is running goes on, and people can still sync in Argo CD.",
		carryOut: func(ctx context.Context, s *Session, reason string) error {
			_, err := s.Pause(ctx, scope, reason, 0)
			return err
		},
	}
	if scope.SyncsDespitePause() {
		proposal.Effect += " Argo CD starts these syncs itself, and a pause does not stop it."
	}
	return proposal, nil
}

func proposeResume(scope Scope, _ Action) (Proposal, error) {
	plan, o := planResume(scope)
	proposal := Proposal{carryOut: func(ctx context.Context, s *Session, reason string) error {
		_, err := s.Resume(ctx, scope, reason)
		return err
	}}
	if plan.EndedLoss != "" {
		proposal.Effect = fmt.Sprintf("The agent goes on with what it knows now, although %s. What has failed, was rolled back or was paused may be forgotten.", plan.EndedLoss) + plan.otherPauses()
		proposal.Token = document.Digest(o.ended)
		return proposal, nil
	}
	if plan.EndedPause {
		proposal.Effect = "This pause ends. What has failed or was rolled back stays so." + plan.otherPauses()
		proposal.Token = document.Digest(scope.Commands.Pause, scope.Commands.Pauses[scope.Named.Name.Name])
		return proposal, nil
	}
	if scope.Policy == nil || scope.Group != "" || scope.isHeldForLoss() {
		return proposal, fmt.Errorf("%s has no pause of its own", scope.Named.Name.Name)
	}
	proposal.Effect = "The agent takes up again what it has stopped in these Applications." + plan.otherPauses()
	_, proposal.Token = pendingIn(scope, o.members)
	proposal.Token += document.Digest(o.ended)
	for _, member := range o.members {
		_, staysFailed := plan.StillFailed[member.Name]
		if effect := resumeOf(member, scope.PolicyDigest, staysFailed); effect != "" {
			proposal.Changes = append(proposal.Changes, Impact{member.Name.Name, effect})
		}
	}
	if len(proposal.Changes) == 0 && len(plan.StillFailed) == 0 {
		for _, verdict := range plan.Ended {
			proposal.Changes = append(proposal.Changes, Impact{scope.Ref.Name.Name, "tries again, although " + verdict})
		}
	}
	if len(proposal.Changes) == 0 {
		return proposal, fmt.Errorf("%s has no pause of its own, and nothing that can be tried again", scope.Named.Name.Name)
	}
	return proposal, nil
}

func (r Resumed) otherPauses() (text string) {
	if r.AllPaused {
		text += " Everything stays paused until someone runs 'argosync resume --all'."
	}
	if r.SetPaused {
		text += " Its set stays paused."
	}
	if len(r.Paused) > 0 {
		text += " Applications with a pause of their own keep it."
	}
	return text
}

// resumeOf says what a resume does to an Application that isStopped.
func resumeOf(member decide.Member, policyDigest string, staysFailed bool) string {
	current, _ := status.Current(member.Application, policyDigest)
	r := member.Record
	var effects []string
	if isRejected := len(r.Rejected.IDs) > 0 || r.Rollback != nil; isRejected || !staysFailed && (r.Attempt.HasFailed() || current.State == status.Failed) {
		effects = append(effects, strings.TrimSuffix("tries again: "+summaryOf(current.Pending), ": "))
	}
	if len(current.Drift) > 0 && len(r.Drift.Repairs) > 0 {
		effects = append(effects, "overwrites its drift again")
	}
	if r.Skipped != nil {
		effects = append(effects, "ends its skip")
	}
	return strings.Join(effects, "; ")
}

func proposeSkip(scope Scope, _ Action) (Proposal, error) {
	if scope.isWholeTarget() {
		return Proposal{}, errors.New("only one Application of a set can be skipped")
	}
	member, err := planSkip(scope)
	if err == nil && member.Record.Skipped != nil {
		err = fmt.Errorf("%s is skipped already", member.Name.Name)
	}
	if err != nil {
		return Proposal{}, err
	}
	proposal := Proposal{
		Effect:   "The set's rollouts go on without this Application, until it has caught up or someone unskips it.",
		carryOut: func(ctx context.Context, s *Session, reason string) error { return s.Skip(ctx, scope, reason) },
	}
	proposal.Changes, proposal.Token = pendingIn(scope, []decide.Member{member})
	return proposal, nil
}

func proposeRollback(scope Scope, _ Action) (Proposal, error) {
	if len(scope.members()) == 0 {
		return Proposal{}, fmt.Errorf("%s has no Application", scope.Named.Name.Name)
	}
	plan, err := PlanRollback(scope, "")
	proposal := Proposal{
		Effect:  "These Applications go back to their last good deployments. The change is then held until someone retries it.",
		Changes: plan.Changes, Token: document.Digest(attemptsOf(plan.order.members)),
		carryOut: func(ctx context.Context, s *Session, reason string) error { return s.RollBack(ctx, plan, reason) },
	}
	if len(plan.Staying) > 0 {
		proposal.Effect += fmt.Sprintf(" %s stays, because %s.", plan.Staying[0].Application, plan.Staying[0].Summary)
	}
	return proposal, err
}

// pendingIn lists what the Applications would deploy, with a token for that and for their last syncs.
func pendingIn(scope Scope, members []decide.Member) (changes []Impact, token string) {
	desired := make([]string, len(members))
	for i, member := range members {
		current, _ := status.Current(member.Application, scope.PolicyDigest)
		changes, desired[i] = append(changes, Impact{member.Name.Name, summaryOf(current.Pending)}), member.Desired.Digest()
	}
	return changes, document.Digest(desired, attemptsOf(members))
}

func attemptsOf(members []decide.Member) []string {
	keys := make([]string, len(members))
	for i, member := range members {
		keys[i] = member.Record.Attempt.Key
	}
	return keys
}
