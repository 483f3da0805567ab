package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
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
	// KeepsObjects is that of ReleaseOptions.
	KeepsObjects bool
}

// Proposal is what an action would do now.
type Proposal struct {
	Action
	// Effect is a sentence or two, and Changes has the Applications that it is about.
	Effect  string
	Changes []Impact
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
	case scope.Policy == nil && action.Verb != Pause && action.Verb != Resume:
		return Proposal{}, fmt.Errorf("%s: %w", scope.Ref, scope.PolicyError)
	}
	proposal, err := propose(scope, action)
	proposal.Action, proposal.Token = action, document.Digest(scope.Meta.UID, scope.Named.ID(), action, proposal.Effect, proposal.Changes, proposal.Token)
	return proposal, err
}

// ActionsFor lists the actions that would help in the scope now, the most pressing first. With verbs, it asks only about those.
func ActionsFor(scope Scope, verbs ...Verb) []Action {
	var wanted []Action
	var holds, isFrozen, isSettled, removes bool
	for _, member := range scope.members() {
		a := status.Read(member.Application, scope.PolicyDigest)
		holds = holds || a.Reason != status.RolledBack && a.HasHeldChange()
		removes = removes || a.Removal != nil
		isFrozen, isSettled = isFrozen || a.Reason == status.Frozen, a.Deployed && !a.Has(status.MarkUnhealthy)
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
	if removes {
		wanted = append(wanted, Action{Verb: Release, KeepsObjects: true})
	}
	if scope.Group == "" {
		wanted = append(wanted, Action{Verb: Resume}, Action{Verb: Pause})
	}
	if !isSettled {
		wanted = append(wanted, Action{Verb: Skip})
	}
	return slices.DeleteFunc(append(wanted, Action{Verb: RollBack}), func(action Action) bool {
		if len(verbs) > 0 && !slices.Contains(verbs, action.Verb) {
			return true
		}
		_, err := Propose(scope, action)
		return err != nil
	})
}
