package pending

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// forgotten stands for whoever has asked for a rollback whose record is lost.
const forgotten = "someone who is no longer on record"

// Follow returns the state after an event.
func Follow(state State, event deployment.Event, f *evidence.Facts) State {
	switch e := event.(type) {
	case deployment.Deployed:
		// What a person has replaced is rejected, in case they went back to something older.
		// FollowRejection drops whatever of that is not desired.
		if before := e.Before.Baseline; before != nil && !e.Automated && e.Inputs.IsResolved() {
			if e.Before.Attempt.Purpose == record.Rollback {
				e.Stamp = cmp.Or(state.Rejected.Stamp, record.Stamp{By: forgotten, At: e.Stamp.At})
			}
			state = Reject(state, change.Diff(e.Inputs, *before, nil), e.Stamp)
		}
		return trackDeployment(state, e.Before.Baseline, &e.Before.Attempt, f)
	case deployment.FoundRollback:
		return Reject(state, change.Diff(e.To, f.Desired, nil), record.Stamp{By: forgotten, At: e.At})
	case deployment.Retried:
		state.Rejected = record.Rejection{}
	case deployment.Recreated:
		// No consent covers its creation, and later waves must still wait for what a release has not shipped.
		release := state.Release
		state.PendingApprovals, state.Releasable, state.Release = nil, nil, nil
		if release != nil && !release.Deployed {
			state.Release = &record.Release{Stamp: release.Stamp, ReleaseOptions: release.ReleaseOptions, Void: true}
		}
	}
	return state
}
