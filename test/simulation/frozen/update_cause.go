package frozen

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

const (
	// slowAfter is how long a sync or its objects may take before the agent asks what they wait for.
	slowAfter = 10 * time.Second
	// The cause of bad health is looked up again this often: while a rollout waits for its outcome, and otherwise.
	causeInterval     = 10 * time.Second
	idleCauseInterval = time.Minute
)

// findCause asks which object keeps an idle Application from being Healthy. Argo CD 3 keeps that only in the resource tree.
func (u update) findCause() {
	r, op := &u.record, u.Operation
	if u.cause = (observed.Cause{Health: u.Health}); u.Health == rule.Healthy || u.Health == rule.Missing || u.Health == "" {
		delete(u.memory.queries, Causes)
		return
	}
	if u.pass.Offline || u.isSyncing() || u.Error != "" {
		return
	}
	if u.Health == rule.Progressing && op != nil && u.now.Before(op.FinishedAt.Add(slowAfter)) && !r.Unhealthy.Blocks() {
		u.pass.wakeAt(op.FinishedAt.Add(slowAfter))
		return
	}
	every := idleCauseInterval
	if undecided := r.Attempt.Outcome == record.Applied || r.Unhealthy != nil; undecided && r.Failure == "" && u.Health != rule.Suspended {
		every = causeInterval
	}
	response := u.pass.ask(u.app, Causes, r.Attempt.Key+string(u.Health), every, nil)
	if u.causeAwaited = response == nil; response != nil {
		u.cause = u.CauseIn(response.Health)
	}
}
