package operate

import (
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Resumed says what Resume has done, and which pauses it has left.
type Resumed struct {
	// EndedLoss says what was lost, if the resume has ended the hold for that.
	EndedLoss  string
	EndedPause bool
	// Retried is what is stopped. That is tried again unless a hold or a pause was ended.
	Retried
	// AllPaused and SetPaused are the pauses above the scope, and Paused has the Applications below it with one of their own.
	AllPaused, SetPaused bool
	Paused               []observed.Name
}

// Resume ends the hold after a loss of the agent's memory, or else the scope's own pause. With neither, it is Retry and Unskip.
// It does only one of the three, so that ending a pause redeploys nothing that was rejected.
func (s *Session) Resume(ctx context.Context, scope Scope, reason string) (Resumed, error) {
	resumed, o := planResume(scope)
	if loss := scope.ledger().Loss; resumed.EndedLoss == "" && scope.isHeldForLoss() {
		return resumed, fmt.Errorf("nothing was changed, because %s is held as a whole: %s. Run 'argosync resume %s' first", scope.Ref, loss.What, scope.Ref.Name)
	}
	if !resumed.EndedPause {
		if err := scope.checkStored(); err != nil {
			return resumed, err
		}
		return resumed, s.give(ctx, scope.Ref, o, reason)
	}
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return resumed, err
	}
	return resumed, s.command(ctx, scope.Ref, scope.entry(record.EndPause, stamp), func(commands *record.Commands) {
		if commands.Resumed = stamp; scope.isWholeTarget() {
			commands.Pause = nil
		} else {
			delete(commands.Pauses, scope.Named.Name.Name)
		}
	})
}

// isHeldForLoss is true from a loss of the agent's memory until a person has resumed.
func (s Scope) isHeldForLoss() bool {
	loss := s.ledger().Loss
	return loss != nil && !slices.Contains(s.Commands.Ended, loss.ID())
}

func planResume(scope Scope) (Resumed, order) {
	now := scope.Now
	retried, o := planRetry(scope, record.Resume)
	resumed := Resumed{AllPaused: scope.PauseAll.InForce(now), Retried: retried}
	var paused []observed.Name
	for _, member := range scope.members() {
		if pause, found := scope.Commands.Pauses[member.Name.Name]; found && pause.InForce(now) {
			paused = append(paused, member.Name)
		}
	}
	switch targetPaused, loss := scope.Commands.Pause.InForce(now), scope.ledger().Loss; {
	case !scope.isWholeTarget():
		resumed.EndedPause, resumed.SetPaused = len(paused) > 0, targetPaused
	case scope.isHeldForLoss():
		resumed.EndedLoss, resumed.SetPaused, resumed.Paused = loss.What, targetPaused, paused
		o = order{verb: record.EndLoss, ended: []string{loss.ID()}}
	default:
		resumed.EndedPause, resumed.Paused = targetPaused, paused
	}
	return resumed, o
}

// TakeOver lets this namespace's agent take the target from the one that has claimed it, and returns the namespace of that.
func (s *Session) TakeOver(ctx context.Context, scope Scope, reason string) (from string, _ error) {
	claim := status.ClaimOn(scope.Meta)
	if !scope.isWholeTarget() {
		return "", fmt.Errorf("an agent takes a whole set: run 'argosync resume %s --take-over'", scope.Ref.Name)
	} else if !claim.IsForeignTo(s.cluster.Namespace) {
		return "", fmt.Errorf("no agent outside namespace %s governs %s, so nothing was changed", s.cluster.Namespace, scope.Ref)
	}
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return "", err
	}
	entry := record.Command{Stamp: stamp, Verb: record.HandOver, Summary: "from namespace " + claim.Namespace}
	return claim.Namespace, s.command(ctx, scope.Ref, entry, func(commands *record.Commands) {
		commands.TakeOver = &record.TakeOver{Stamp: stamp, Claim: claim.ID()}
	})
}

// ResumeAll ends the pause that PauseAll began, and no other.
func (s *Session) ResumeAll(ctx context.Context, reason string) (wasPaused bool, err error) {
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return false, err
	}
	err = s.command(ctx, store.Everything, record.Command{Stamp: stamp, Verb: record.EndPause}, func(commands *record.Commands) {
		if wasPaused = commands.Pause.InForce(s.Now()); wasPaused {
			commands.Pause, commands.Resumed = nil, stamp
		}
	})
	return wasPaused, err
}
