package operate

import (
	"context"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Resumed says what Resume has done, and which pauses it has left.
type Resumed struct {
	EndedPause bool
	// Stopped are the Applications that have failed, or were rolled back or skipped. They are tried again unless a pause was ended.
	Stopped []observed.Name
	// StillFailed has those of them that no resume helps, with the status that says what does.
	StillFailed map[observed.Name]string

	// AllPaused and SetPaused are the pauses above the scope, and Paused has the Applications below it with one of their own.
	AllPaused, SetPaused bool
	Paused               []observed.Name
}

// Resume ends the scope's own pause. If there is none, it lets a failed sync be tried again and lifts a rollback's hold.
// It never does both, so that ending a pause redeploys nothing that was rejected.
func (s *Session) Resume(ctx context.Context, scope Scope, reason string) (Resumed, error) {
	resumed := planResume(scope)
	if !resumed.EndedPause {
		if err := scope.checkStored(); err != nil {
			return resumed, err
		}
		return resumed, s.request(ctx, scope.Ref, record.Resume, stoppedIn(scope), reason)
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

func planResume(scope Scope) Resumed {
	now := scope.Now
	resumed := Resumed{AllPaused: scope.PauseAll.InForce(now), StillFailed: map[observed.Name]string{}}
	var paused []observed.Name
	for _, member := range scope.members() {
		if isStopped(member, scope.PolicyDigest) {
			resumed.Stopped = append(resumed.Stopped, member.Name)
		}
		if current, _ := status.Current(member.Application, scope.PolicyDigest); current.State == status.Failed && !outcome.CanRetry(scope.Policy, &member.Record.Syncs, &member.Record.Results) {
			resumed.StillFailed[member.Name] = current.Message
		}
		if pause, found := scope.Commands.Pauses[member.Name.Name]; found && pause.InForce(now) {
			paused = append(paused, member.Name)
		}
	}
	if targetPaused := scope.Commands.Pause.InForce(now); scope.isWholeTarget() {
		resumed.EndedPause, resumed.Paused = targetPaused, paused
	} else {
		resumed.EndedPause, resumed.SetPaused = len(paused) > 0, targetPaused
	}
	return resumed
}

func stoppedIn(scope Scope) []decide.Member {
	return slices.DeleteFunc(slices.Clone(scope.members()), func(m decide.Member) bool { return !isStopped(m, scope.PolicyDigest) })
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

// isStopped takes an unhealthy deployment and contested drift from the status, which at worst makes a request that does nothing.
func isStopped(member decide.Member, policyDigest string) bool {
	current, _ := status.Current(member.Application, policyDigest)
	r := member.Record
	failed := r.Attempt.HasFailed() || current.State == status.Failed
	rolledBack := len(r.Rejected.IDs) > 0 || r.Rollback != nil
	backsOff := len(current.Drift) > 0 && len(r.Drift.Repairs) > 0
	return failed || rolledBack || backsOff || r.Skipped != nil
}
