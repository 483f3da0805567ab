package outcome

import (
	"slices"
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
		if state.Rollback = nil; e.After.Purpose == record.Rollback {
			state = withoutChanges(state, e.After.Changes)
		}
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

// withoutChanges keeps what goes wrong after a later sync from counting against the good deployment that a rollback has brought back.
func withoutChanges(state State, ofRollback record.Changes) State {
	isOther := func(c record.Change) bool {
		return !slices.ContainsFunc(ofRollback, func(undoing record.Change) bool { return undoing.Key == c.Key })
	}
	if state.Rollouts = list.Where(state.Rollouts, isOther); state.Unhealthy != nil {
		remaining := *state.Unhealthy
		remaining.Changes = list.Where(remaining.Changes, isOther)
		state.Unhealthy = &remaining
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
