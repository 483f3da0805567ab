package operate

import (
	"context"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// MaxReasonBytes is the longest reason that a front end should accept, since every paused Application repeats it.
const MaxReasonBytes = 500

// Pause keeps the agent from starting, ending or repairing anything in the scope. With no duration, it lasts until someone resumes.
func (s *Session) Pause(ctx context.Context, scope Scope, reason string, duration time.Duration) (record.Pause, error) {
	pause, err := s.newPause(ctx, reason, duration)
	if err != nil {
		return pause, err
	}
	entry := scope.entry(record.BeginPause, pause.Stamp)
	entry.Until = pause.Until
	return pause, s.command(ctx, scope.Ref, entry, func(commands *record.Commands) {
		if scope.isWholeTarget() {
			commands.Pause = &pause
		} else {
			commands.Pauses[scope.Named.Name.Name] = pause
		}
	})
}

// PauseAll is Pause for every target, those that come later included.
func (s *Session) PauseAll(ctx context.Context, reason string, duration time.Duration) (record.Pause, error) {
	pause, err := s.newPause(ctx, reason, duration)
	if err != nil {
		return pause, err
	}
	entry := record.Command{Stamp: pause.Stamp, Verb: record.BeginPause, Until: pause.Until}
	return pause, s.command(ctx, store.Everything, entry, func(commands *record.Commands) { commands.Pause = &pause })
}

func (s *Session) newPause(ctx context.Context, reason string, duration time.Duration) (record.Pause, error) {
	stamp, err := s.stamp(ctx, reason)
	pause := record.Pause{Stamp: stamp}
	if duration > 0 {
		pause.Until = pause.At.Add(duration)
	}
	return pause, err
}

// SyncsDespitePause is true where Argo CD starts the syncs.
func (s Scope) SyncsDespitePause() bool {
	automatic := s.Set != nil && s.Set.Automatic || len(s.Members) > 0 && s.Members[0].AutoSync
	return automatic && s.Policy != nil && !s.Policy.AgentSyncs()
}

// ownPause returns the pause on exactly what the scope names.
func (s Scope) ownPause() (pause *record.Pause, isInForce bool) {
	pause = s.Commands.Pause
	if own, found := s.Commands.Pauses[s.Named.Name.Name]; !s.isWholeTarget() {
		if pause = nil; found {
			pause = &own
		}
	}
	return pause, pause.InForce(s.Now)
}
