package operate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// rollbackPatience is how long the agent gets to take a request up.
const rollbackPatience = 5 * time.Second

// RollBack has the agent deploy what ran before the scope's most recent change, and hold that change.
func (s *Session) RollBack(ctx context.Context, scope Scope, reason string) ([]Impact, error) {
	members, changes, err := planRollback(scope)
	if err != nil {
		return nil, err
	}
	if err := s.request(ctx, scope.Ref, record.RollBack, members, reason); err != nil {
		return nil, err
	}
	return changes, s.awaitRollbacks(ctx, scope.Ref, members)
}

// planRollback picks the Applications that have taken the most recent change, and refuses if it cannot tell which those are.
// A rollback is itself the most recent sync, so a second one finds nothing older to undo by mistake.
func planRollback(scope Scope) ([]decide.Member, []Impact, error) {
	if err := scope.checkReadable(); err != nil {
		return nil, nil, err
	}
	if scope.Policy == nil || !scope.Policy.AgentSyncs() {
		return nil, nil, fmt.Errorf("%w of %s, so it cannot keep a change from coming back. Revert it in Git, or set enforcement = \"agent\"", deployment.ErrOthersSync, scope.Ref)
	}
	var all []*lastChange
	for _, member := range scope.members() {
		all = append(all, lastChangeOf(scope.Policy, member))
	}
	latest := latestOf(all)
	var others string
	if len(all) > 1 {
		others = ". To roll back another Application of the set, run 'argosync rollback APP'"
	}
	switch {
	case latest != nil && latest.isUndone:
		return nil, nil, fmt.Errorf("the last change of %s is rolled back already, and a second rollback reaches no earlier deployment. To go further back, revert in Git%s", latest.Name.Name, others)
	case latest == nil:
		return nil, nil, fmt.Errorf("the agent knows no earlier deployment of %s, which has no Application", scope.Named)
	case errors.Is(latest.err, deployment.ErrNothingEarlier):
		return nil, nil, fmt.Errorf("the agent knows no earlier deployment of %s. Revert the change in Git, or roll back from the history in Argo CD%s", latest.Name.Name, others)
	}

	var members []decide.Member
	var changes []Impact
	for _, own := range all {
		took, isKnown := own.took(latest)
		switch {
		case !isKnown || took && own.isUndone:
			return nil, nil, fmt.Errorf("nothing was rolled back, because it is not clear whether %s (%s) should go back together with %s (%s). Name each Application, as in 'argosync rollback %s'",
				own.Name.Name, own.undoing(), latest.Name.Name, latest.undoing(), latest.Name)
		case took && own.err != nil:
			return nil, nil, fmt.Errorf("%s: %w, which a sync cannot undo. Revert that in its spec", own.Name, own.err)
		case took:
			members, changes = append(members, own.Member), append(changes, Impact{own.Name.Name, own.undoing()})
		}
	}
	return members, changes, nil
}

// awaitRollbacks gives the agent a moment to take the requests up, since one lapses if another sync gets in first.
// They are stored, so to stop waiting is no failure.
func (s *Session) awaitRollbacks(ctx context.Context, target observed.Ref, asked []decide.Member) error {
	earlierRequests := map[observed.Name]string{}
	for _, member := range asked {
		earlierRequests[member.Name] = member.Record.Request
	}
	ctx, cancel := context.WithTimeout(ctx, rollbackPatience)
	defer cancel()
	for {
		view, _ := s.backend.View(target)
		taken := 0
		for _, member := range view.Members {
			r := member.Record
			if earlier, wasAsked := earlierRequests[member.Name]; !wasAsked || r.Request == earlier {
				continue
			}
			if r.Rollback == nil && r.Attempt.Purpose != record.Rollback {
				return fmt.Errorf("%s was not rolled back, because a newer sync began first. Check 'argosync status', and run this again", member.Name)
			}
			taken++
		}
		if taken == len(asked) || !sleep(ctx, lookInterval) {
			return nil
		}
	}
}
