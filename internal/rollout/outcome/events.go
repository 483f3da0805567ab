package outcome

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Follow returns the state after an event. For Deployed, shipped are the sync's changes over the baseline before it.
func Follow(state State, event deployment.Event, shipped pending.Items, p *policy.Policy) State {
	switch e := event.(type) {
	case deployment.Began:
		state.Rollback = nil
	case deployment.Described:
		state.Unhealthy = stillUnhealthy(state.Unhealthy, e.Changes, p)
	case deployment.Deployed:
		attempt := &e.Before.Attempt
		state.Soaks, state.HealthySince, state.SoakBreak = otherSoaks(&state, e.Before, shipped, p), time.Time{}, ""
		state = afterDeployment(state, e)
		state.Undoable = undoableAfter(state.Undoable, e.Before, shipped, p)
		state = JoinRollouts(restartChecks(state, attempt, p), attempt.Changes, e.Stamp.At, p)
	case deployment.Retried:
		state.Rollback = nil
		state.Readings = list.Where(state.Readings, func(readings record.Readings) bool { return !readings.HasFailed() })
	case deployment.Recreated:
		state.HealthySince, state.Soaks, state.Unhealthy, state.Unreachable, state.Readings = time.Time{}, nil, nil, "", nil
		state.Rollouts = nil
	}
	return state
}

// JoinRollouts is for the changes of a sync that has succeeded. They take the place of earlier ones of their classes.
func JoinRollouts(state State, changes record.Changes, at time.Time, p *policy.Policy) State {
	state.Rollouts = pending.NotReplaced(p, state.Rollouts, changes)
	for _, c := range changes {
		if class := p.ClassFor(c.Claim...); class != nil && class.IsAutomatic() {
			c.DeployedAt = at
			state.Rollouts = append(state.Rollouts, c)
		}
	}
	return state
}
