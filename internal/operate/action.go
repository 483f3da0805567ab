package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Verb names a command.
type Verb string

// The verbs.
const (
	Approve  Verb = "approve"
	Release  Verb = "release"
	Pause    Verb = "pause"
	Resume   Verb = "resume"
	Skip     Verb = "skip"
	RollBack Verb = "rollback"
)

// Action is a command for a front end that shows it first, and carries it out later.
type Action struct {
	Verb Verb
	// Wave is that of an approval.
	Wave          string
	ThroughFreeze bool
}

// Proposal is what an action would do now.
type Proposal struct {
	Action
	// Effect is a sentence or two, and Changes has the Applications that it is about.
	Effect  string
	Changes []Change
	// Token stands for the exact changes. It is another one once they have moved on.
	Token string

	carryOut func(ctx context.Context, s *Session, reason string) error
}

// ErrMovedOn means that an action is no longer what was proposed.
var ErrMovedOn = errors.New("the change has moved on since it was shown, so nothing was done")

// Act carries out an action, if that still does what the proposal with the token has said.
func (s *Session) Act(ctx context.Context, scope Scope, action Action, token, reason string) error {
	proposal, err := Propose(scope, action)
	if err != nil || proposal.Token != token {
		return ErrMovedOn
	}
	return proposal.carryOut(ctx, s, reason)
}

// Propose says what an action would do, or why it would do nothing.
func Propose(scope Scope, action Action) (Proposal, error) {
	propose := map[Verb]func(Scope, Action) (Proposal, error){
		Approve: proposeApproval, Release: proposeRelease, Pause: proposePause, Resume: proposeResume, Skip: proposeSkip, RollBack: proposeRollback,
	}[action.Verb]
	switch {
	case propose == nil:
		return Proposal{}, fmt.Errorf("there is no action %q", action.Verb)
	case scope.Policy == nil && action.Verb != Pause:
		return Proposal{}, fmt.Errorf("%s: %w. Upgrade argosync", scope.Ref, scope.PolicyError)
	}
	proposal, err := propose(scope, action)
	proposal.Action, proposal.Token = action, document.Digest(scope.Meta.UID, scope.Named.ID(), action, proposal.Effect, proposal.Changes, proposal.Token)
	return proposal, err
}

// Offers lists the actions that would help in the scope now, the most pressing first.
func Offers(scope Scope) []Action {
	var wanted []Action
	var holds, isFrozen, isSettled bool
	for _, member := range scope.members() {
		current, _ := status.Current(member.Application, scope.PolicyDigest)
		holds = holds || current.Reason != status.RolledBack && slices.ContainsFunc(current.Pending, func(c status.PendingChange) bool { return c.Held })
		isFrozen, isSettled = isFrozen || current.Reason == status.Frozen, current.Reason.IsRolledOut()
	}
	for _, wave := range scope.Waves() {
		wanted = append(wanted, Action{Verb: Approve, Wave: wave.Name})
	}
	if holds {
		wanted = append(wanted, Action{Verb: Release})
	}
	if isFrozen {
		wanted = append(wanted, Action{Verb: Release, ThroughFreeze: true})
	}
	if scope.Group == "" {
		wanted = append(wanted, Action{Verb: Resume}, Action{Verb: Pause})
	}
	if !isSettled {
		wanted = append(wanted, Action{Verb: Skip})
	}
	return slices.DeleteFunc(append(wanted, Action{Verb: RollBack}), func(action Action) bool {
		_, err := Propose(scope, action)
		return err != nil
	})
}

func proposeApproval(scope Scope, action Action) (Proposal, error) {
	changes, ids, err := planApproval(scope, action.Wave, "")
	if err == nil && !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(scope.Commands.Approvals[action.Wave].IDs, id) }) {
		err = fmt.Errorf("wave %s is approved already", action.Wave)
	}
	return Proposal{
		Effect:  fmt.Sprintf("Wave %s may deploy exactly these changes, once the waves before it are through. A newer change needs a new approval.", action.Wave),
		Changes: changes, Token: document.Digest(ids),
		carryOut: func(ctx context.Context, s *Session, reason string) error {
			_, err := s.Approve(ctx, scope, action.Wave, "", reason)
			return err
		},
	}, err
}

func proposeRelease(scope Scope, action Action) (Proposal, error) {
	plans, err := PlanReleases([]Scope{scope}, ReleaseOptions{ThroughFreeze: action.ThroughFreeze})
	if err != nil {
		return Proposal{}, err
	}
	plan := plans[0]
	proposal := Proposal{
		Effect: "The agent ships exactly these changes.", Token: document.Digest(plan.request),
		carryOut: func(ctx context.Context, s *Session, reason string) error { return s.Release(ctx, plan, reason) },
	}
	if plan.Class != nil {
		proposal.Effect += fmt.Sprintf(" They take the waves of class %s, with its soaks, checks and approvals.", plan.Class.Name)
	}
	if action.ThroughFreeze {
		proposal.Effect += " No freeze stops them."
	}
	for _, shipment := range plan.Shipments {
		if shipment.Objection != "" {
			shipment.Summary += "; overrules: " + shipment.Objection
		}
		proposal.Changes = append(proposal.Changes, shipment.Change)
	}
	return proposal, nil
}

func proposePause(scope Scope, _ Action) (Proposal, error) {
	if scope.Group != "" {
		return Proposal{}, errors.New("a pause is for a whole set or one Application, and not for a group")
	}
	if planResume(scope).EndedPause {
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
	plan := planResume(scope)
	proposal := Proposal{carryOut: func(ctx context.Context, s *Session, reason string) error {
		_, err := s.Resume(ctx, scope, reason)
		return err
	}}
	if plan.EndedPause {
		proposal.Effect = "The pause ends, and the agent goes on with whatever is pending. What has failed or was rolled back stays so."
		proposal.Token = document.Digest(scope.Commands.Pause, scope.Commands.Pauses[scope.Named.Name.Name])
		return proposal, nil
	}
	proposal.Effect = "The agent tries again what has failed or was rolled back, and ends any skip."
	stopped := stoppedIn(scope)
	proposal.Changes, proposal.Token = pendingIn(scope, stopped)
	if scope.Group != "" || len(stopped) == len(plan.StillFailed) && !slices.ContainsFunc(stopped, func(m decide.Member) bool { return m.Record.Skipped != nil }) {
		return proposal, fmt.Errorf("%s has no pause of its own, and nothing that can be tried again", scope.Named.Name.Name)
	}
	return proposal, nil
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
		Effect:   "The set's rollouts go on without this Application, until it has caught up or someone resumes it.",
		carryOut: func(ctx context.Context, s *Session, reason string) error { return s.Skip(ctx, scope, reason) },
	}
	proposal.Changes, proposal.Token = pendingIn(scope, []decide.Member{member})
	return proposal, nil
}

func proposeRollback(scope Scope, _ Action) (Proposal, error) {
	if len(scope.members()) == 0 {
		return Proposal{}, fmt.Errorf("%s has no Application", scope.Named.Name.Name)
	}
	members, changes, err := planRollback(scope)
	if err == nil && slices.ContainsFunc(members, func(m decide.Member) bool {
		return m.Record.Rollback != nil || m.Record.Attempt.Purpose == record.Rollback && !m.Record.Attempt.HasFailed()
	}) {
		err = fmt.Errorf("the last change of %s is rolled back already", scope.Named.Name.Name)
	}
	return Proposal{
		Effect:  "These Applications go back to what they ran before. The change is then held until someone resumes, or a newer one comes.",
		Changes: changes, Token: document.Digest(attemptsOf(members)),
		carryOut: func(ctx context.Context, s *Session, reason string) error {
			_, err := s.RollBack(ctx, scope, reason)
			return err
		},
	}, err
}

// pendingIn lists what the Applications would deploy, with a token for that and for their last syncs.
func pendingIn(scope Scope, members []decide.Member) (changes []Change, token string) {
	desired := make([]string, len(members))
	for i, member := range members {
		current, _ := status.Current(member.Application, scope.PolicyDigest)
		changes, desired[i] = append(changes, Change{member.Name.Name, summaryOf(current.Pending)}), member.Desired.Digest()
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
