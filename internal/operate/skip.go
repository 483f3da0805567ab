package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Skip lets the rollouts of a set go on without one Application, until that has caught up or someone unskips it.
func (s *Session) Skip(ctx context.Context, scope Scope, reason string) error {
	member, err := planSkip(scope)
	if err != nil {
		return err
	}
	return s.give(ctx, scope.Ref, order{verb: record.Skip, members: []decide.Member{member}}, reason)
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
	if a.Standing == status.StandingRolledOut && !a.Paused && scope.Set.Error == "" && len(scope.Policy.Checks) == 0 && !awaitsRollback(member, scope.Commands) {
		return decide.Member{}, fmt.Errorf("%s is up to date and Healthy, so nothing waits for it. To keep changes from it, run 'argosync pause %s'", member.Name.Name, member.Name)
	}
	return member, nil
}

// Unskip has the rollouts of a set wait for one Application again.
func (s *Session) Unskip(ctx context.Context, scope Scope, reason string) error {
	if err := scope.checkStored(); err != nil {
		return err
	}
	skipped := list.Where(scope.staying(), func(m decide.Member) bool { return isSkipped(m, scope.Commands) })
	if len(skipped) == 0 {
		return fmt.Errorf("%s is not skipped, so nothing was changed", scope.Named.Name.Name)
	}
	return s.give(ctx, scope.Ref, order{verb: record.Unskip, members: skipped}, reason)
}

func isSkipped(m decide.Member, commands record.Commands) bool {
	return willStand(m.Record.Skipped != nil, m, commands, record.Skip, record.Unskip, record.Resume)
}

// SkipWave lets the rollouts of a set go on without the Applications that have left a wave, and names those.
func (s *Session) SkipWave(ctx context.Context, scope Scope, wave, reason string) (left []string, _ error) {
	if err := scope.checkReadable(); err != nil {
		return nil, err
	}
	var names []string
	for _, w := range scope.Waves() {
		names = append(names, w.Name)
	}
	if !slices.Contains(names, wave) {
		return nil, fmt.Errorf("%s has no wave %q. %s", scope.Ref, wave, problem.Suggest(wave, names))
	}
	o := order{verb: record.Skip, wave: wave}
	for _, v := range scope.ledger().Vacancies {
		if v.Wave == wave && (scope.Group == "" || v.Group == scope.Group) {
			o.ended, left = append(o.ended, v.ID()), append(left, v.Applications...)
		}
	}
	if len(o.ended) == 0 {
		return nil, fmt.Errorf("no rollout of %s waits for Applications that have left wave %s. To go on without one that is still there, run 'argosync skip APP'", scope.Ref, wave)
	}
	return left, s.give(ctx, scope.Ref, o, reason)
}
