package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Reject keeps changes from being deployed again for as long as they are desired. The ledger remembers them for longer.
func Reject(state State, changes []change.Change, stamp record.Stamp) State {
	for _, c := range changes {
		for _, id := range c.RejectionIDs() {
			if !slices.Contains(state.Rejected.IDs, id) {
				state.Rejected.IDs, state.Rejected.Stamp = append(slices.Clip(state.Rejected.IDs), id), stamp
			}
		}
	}
	return state
}

// RejectForRollback is Reject for changes that came with the inputs from. A later commit is compared with those.
func RejectForRollback(state State, changes []change.Change, from change.Inputs, stamp record.Stamp) State {
	state = Reject(state, changes, stamp)
	state.Rejected.Revisions = from.Revisions()
	return state
}

// Blame notes whether the reason of the rejection is the Application's own failure.
func Blame(state State, isOwnFailure bool) State {
	state.Rejected.Failed = isOwnFailure
	return state
}

// FollowRejection keeps of a rejection what is still desired. A later commit takes the rejected one's place unless it
// is seen to render differently: in a monorepo, most have all that was wrong with it. It needs a fresh comparison.
func FollowRejection(state State, plan Plan, f Facts) Result {
	d := draft{f, Result{State: state, Plan: plan}}
	isRollingBack := f.Rollback != nil || f.Syncs.Attempt.Purpose == record.Rollback && f.Syncs.Attempt.Outcome == record.Running
	if len(state.Rejected.IDs) == 0 && !isRollingBack {
		d.State.Rejected = record.Rejection{}
	}
	if len(state.Rejected.IDs) == 0 || d.mayRejectFiles() || f.Rollback != nil && f.RollsBackItself {
		return d.Result
	}
	if d.awaitsRejectedComparison() && !d.desiresBaselineCommits() {
		before := d.desiredWithRejectedCommits()
		switch found := d.compareWithRejected(before); {
		case found.IsChange():
		case found.IsOpen():
			d.note(found.Explain("whether the new commit replaces what was rolled back"))
			return d.Result
		default:
			d.State = Reject(d.State, change.Diff(before, plan.Desired, nil), state.Rejected.Stamp)
		}
	}
	wanted := slices.Concat(plan.Desired.IDs(), plan.Desired.RespelledIDs(), d.idsOfWave())
	rejected := &d.State.Rejected
	rejected.IDs, rejected.Revisions = list.Where(rejected.IDs, func(id string) bool { return slices.Contains(wanted, id) }), plan.Desired.Revisions()
	if len(rejected.IDs) == 0 && isRollingBack { // It is still needed who has asked for that.
		*rejected = record.Rejection{Stamp: rejected.Stamp}
	} else if len(rejected.IDs) == 0 {
		*rejected = record.Rejection{}
	}
	return d.Result
}

// mayRejectFiles is true while it cannot be told whether files that were rolled back are still desired.
func (d *draft) mayRejectFiles() bool {
	if !d.Policy.Inspects() || d.Syncs.Baseline == nil {
		return false
	}
	return d.Rollback != nil || !d.Plan.inspected && slices.ContainsFunc(d.differencesUpTo(d.Plan.Desired), change.Change.IsCommit)
}

// compareWithRejected asks Git only for want of an account, since an edit of a file need not be a fix.
func (d *draft) compareWithRejected(rejected change.Inputs) evidence.Finding {
	pair := evidence.Pair{Purpose: "the rejected commit", Before: rejected, After: d.Plan.Desired}
	found := evidence.ByRenders(d.Evidence(), pair)
	if d.Mode.Offline {
		found = found.OrByFiles(d.Evidence(), pair)
	}
	d.Needs.Add(found.Needs...)
	return found
}

// desiresBaselineCommits is true where the branch has been set back to what runs, which leaves nothing to reject.
func (d *draft) desiresBaselineCommits() bool {
	baseline := d.Syncs.Baseline
	return baseline != nil && d.Rollback == nil && !slices.ContainsFunc(change.Diff(*baseline, d.Desired, nil), change.Change.IsCommit)
}

// awaitsRejectedComparison is true from a commit that follows a rejected one until the two have been compared.
func (d *draft) awaitsRejectedComparison() bool {
	return len(d.State.Rejected.Revisions) > 0 && !d.desiredWithRejectedCommits().Equal(d.Desired)
}

// desiredWithRejectedCommits returns the desired inputs with each rejected commit in the place of its successor.
func (d *draft) desiredWithRejectedCommits() change.Inputs {
	desired, rejected := d.Plan.Desired, &d.State.Rejected
	if len(rejected.Revisions) != len(desired.Sources) {
		return desired
	}
	sources := slices.Clone(desired.Sources)
	for i := range sources {
		sources[i].Revision = rejected.Revisions[i]
	}
	then := desired.WithSources(sources)
	isAccepted := func(c change.Change) bool { return !c.IsCommit() || !c.IsAmong(rejected.IDs) }
	return change.Pin(then, list.Where(change.Diff(desired, then, nil), isAccepted))
}
