package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// rollbackPatience is how long the agent gets to take a request up.
const rollbackPatience = 5 * time.Second

// RollBack has the agent deploy what ran before the scope's most recent change, and hold that change.
func (s *Session) RollBack(ctx context.Context, scope Scope, reason string) ([]Change, error) {
	members, changes, err := planRollback(scope)
	if err != nil {
		return nil, err
	}
	if err := s.request(ctx, scope.Ref, record.RollBack, members, reason); err != nil {
		return nil, err
	}
	return changes, s.awaitRollbacks(ctx, scope.Ref, members)
}

// planRollback picks the Applications that have taken the most recent change.
// A rollback is itself the most recent sync, so a second one finds nothing older to undo by mistake.
func planRollback(scope Scope) ([]decide.Member, []Change, error) {
	var latest decide.Member
	for _, member := range scope.members() {
		if !startOf(member).Before(startOf(latest)) {
			latest = member
		}
	}
	last, err := decide.RollbackOf(scope.Policy, latest.Application, latest.Record)
	if errors.Is(err, decide.ErrOthersSync) {
		return nil, nil, fmt.Errorf("%w of %s, so it cannot keep a change from coming back. Revert it in Git, or set enforcement = \"agent\"", err, scope.Ref)
	}
	rejected := change.Diff(last.To, last.From, nil)
	if len(rejected) == 0 {
		return nil, nil, fmt.Errorf("the agent knows no earlier deployment of %s. Revert the change in Git, or roll back from the history in Argo CD", scope.Named)
	}

	var members []decide.Member
	var changes []Change
	for _, member := range scope.members() {
		rollback, err := decide.RollbackOf(scope.Policy, member.Application, member.Record)
		if !slices.EqualFunc(change.Diff(rollback.To, rollback.From, nil), rejected, change.Change.Resembles) {
			continue
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w, which a sync cannot undo. Revert that in its spec", member.Name, err)
		}
		var summaries []string
		for _, c := range change.Diff(rollback.From, rollback.To, scope.Policy.ImageKeys()) {
			summaries = append(summaries, c.Summary)
		}
		members, changes = append(members, member), append(changes, Change{member.Name.Name, strings.Join(summaries, ", ")})
	}
	return members, changes, nil
}

func startOf(member decide.Member) time.Time {
	if attempt := member.Record.Attempt; attempt.Outcome != record.Running || !attempt.StartedAt.IsZero() {
		return attempt.StartedAt
	}
	return time.Now() // Argo CD has yet to begin it.
}

// awaitRollbacks gives the agent a moment to take the requests up, since one lapses if another sync gets in first.
func (s *Session) awaitRollbacks(ctx context.Context, target observed.Ref, asked []decide.Member) error {
	earlierRequests := map[observed.Name]string{}
	for _, member := range asked {
		earlierRequests[member.Name] = member.Record.Request
	}
	patience := time.After(rollbackPatience)
	for {
		view, _ := s.fleet.View(target)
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
		if taken == len(asked) {
			return nil
		}
		select {
		case <-time.After(lookInterval):
		case <-patience:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
