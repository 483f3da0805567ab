package operate

import (
	"context"
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Skip lets the rollouts of a set go on without one Application, until that has caught up or someone resumes it.
func (s *Session) Skip(ctx context.Context, scope Scope, reason string) error {
	member, err := planSkip(scope)
	if err != nil {
		return err
	}
	return s.request(ctx, scope.Ref, record.Skip, []decide.Member{member}, reason)
}

func planSkip(scope Scope) (decide.Member, error) {
	if !scope.Ref.IsSet || len(scope.Waves()) == 0 || !scope.Policy.AgentSyncs() {
		return decide.Member{}, fmt.Errorf("the agent runs no waves in %s, so none waits for %s and there is nothing to skip", scope.Ref, scope.Named.Name.Name)
	}
	member, _, err := reportedApplication(scope)
	if err != nil {
		return member, err
	}
	a := status.Read(member.Application, scope.PolicyDigest)
	if a.Standing == status.StandingRolledOut && !a.Paused && len(scope.Policy.Checks) == 0 {
		return decide.Member{}, fmt.Errorf("%s is up to date and Healthy, so nothing waits for it. To keep changes from it, run 'argosync pause %s'", member.Name.Name, member.Name)
	}
	return member, nil
}
