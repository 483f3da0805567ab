package deployment

import (
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Confirm learns from a comparison that is Fresh, of an Application that is not being synced: that an attempt has turned
// Healthy or no longer matters, and what is deployed where no sync says so. Synced never moves a baseline that exists.
// awaitsSynced is true while a first baseline has to wait for another comparison.
func Confirm(state State, f *evidence.Facts) (_ State, awaitsSynced bool) {
	if state.Attempt.Unfinished() && isOvertaken(&state, f) {
		state.Attempt = state.Attempt.After(record.Overtaken)
	}
	switch isSynced := f.Synced && !state.Attempt.Unfinished(); {
	case state.Baseline != nil:
		state.New = state.New && !f.Synced
	case isSynced && !mayTrustSynced(f):
		awaitsSynced = true
	case isSynced:
		state.Baseline, state.New, state.Deployment = new(f.Desired), false, "adopted-"+f.Desired.Digest()
	case f.Absent && len(f.History) == 0 && state.History == 0:
		state.New = true
	}
	if f.Health == rule.Healthy {
		state.Attempt = state.Attempt.After(record.TurnedHealthy)
	}
	return state, awaitsSynced
}

// mayTrustSynced is false where a wrong first baseline could ship a held change, until the comparison is known to be right.
func mayTrustSynced(f *evidence.Facts) bool {
	return f.Mode.TrustsSynced() || f.Mode.Observes || !f.Required && f.ReportsTruly(nil)
}

// isOvertaken reports whether an unfinished sync has stopped mattering.
func isOvertaken(s *State, f *evidence.Facts) bool {
	hasMoved := !s.Attempt.Inputs.Equal(f.Desired)
	if f.Mode.AgentDecides() {
		desiresBaseline := f.Synced && s.Baseline != nil && s.Baseline.Equal(f.Desired)
		return hasMoved && desiresBaseline && s.Attempt.Purpose != record.Rollback
	}
	// With several sources, Argo CD 2.14 takes no revision that came during a sync until the sync's result is removed.
	if mayBeStuck := f.MultiSource && !f.Synced || !hasMoved; mayBeStuck && s.Attempt.Outcome == record.Interrupted {
		return f.Operation == nil || !f.AutoSync
	}
	return hasMoved
}

// AcceptRender takes the render with an ID, which may be empty, for the one that is deployed.
func AcceptRender(state State, id string) State {
	if state.Baseline.Render != id {
		accepted := *state.Baseline
		accepted.Render, state.Baseline = id, &accepted
	}
	return state
}

// ReplaceFailed takes the sync that has failed for one of other inputs, which are known to deploy the same.
func ReplaceFailed(state State, inputs change.Inputs) State {
	state.Attempt.Inputs = inputs
	return state
}

// Retry lets a failed sync or prune be tried again. One that cannot be stays as it is.
func Retry(state State, p *policy.Policy) (State, Event) {
	switch state.RendersNothing = ""; {
	case !CanRepeat(p, &state):
	case len(state.ToPrune) > 0:
		state.Attempt = state.Attempt.After(record.PruneRetried)
	default:
		state.Attempt = state.Attempt.After(record.Retried)
	}
	return state, Retried{}
}

// CanRepeat reports whether a retry has a failed sync tried again, under a policy that may be nil. It is false for a
// person's sync, which may have had held changes, and for one that would deploy what is deployed already.
func CanRepeat(p *policy.Policy, s *State) bool {
	switch {
	case !s.Attempt.HasFailed() || p == nil:
		return false
	case len(s.ToPrune) > 0:
		return true
	case s.Attempt.Purpose != record.Rollout && p.AgentStarts:
		return false
	}
	return s.Baseline == nil || s.New || !s.Baseline.Equal(s.Attempt.Inputs) || s.Baseline.Render != s.Attempt.Inputs.Render
}
