package history

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// followUndoing is for a rollback that is due. It may take back a change that came before the last sync.
func (f *follower) followUndoing() {
	for _, key := range f.Undoing {
		for _, r := range f.Recent(f.Group, key.Subject()) {
			if s := f.stageIn(r); s == done || s == applied || s == rollingBack || s == failing {
				f.enter(r, rollingBack)
				f.accounted = append(f.accounted, r)
				break
			}
		}
	}
}

// followRollback tells the rollouts that a rollback is to undo how that has ended.
func (f *follower) followRollback() {
	failure := f.Sync.ID + " failed"
	for _, r := range slices.Clone(f.open) {
		switch {
		case f.stageIn(r) != rollingBack:
		case f.Sync.Phase == Reverted && len(f.Undoing) == 0:
			f.enter(r, rolledBack)
		case f.Sync.Phase == Reverting && f.Failure != "" && f.isNews(failure):
			f.note(r, Failure, record.Stamp{At: f.now, Reason: f.Failure})
			f.Applications[f.position].Sync = checksum(failure)
			fallthrough
		default:
			f.accounted = append(f.accounted, r)
		}
	}
}

func (f *follower) rejection() record.Stamp {
	stamp := *cmp.Or(f.Rejection, &record.Stamp{})
	stamp.At = cmp.Or(stamp.At, f.now)
	return stamp
}

// noteRollback makes one entry for all that a request has rolled back, at the time of the first.
func (f *follower) noteRollback(r *Rollout) {
	stamp, at := f.rejection(), f.now
	for _, e := range r.Entries {
		if f.Rejection == nil && e.Kind == RollbackRequest && e.Covers(f.Name) { // A newer change has replaced the rejected one.
			stamp = e.Stamp
		}
	}
	for _, e := range r.Entries {
		if e.Kind == Rollback && e.By == stamp.By && e.Reason == shortened(stamp.Reason) && !e.At.Before(stamp.At) {
			at = e.At
		}
	}
	stamp.At = clock.Latest(at, stamp.At)
	f.note(r, Rollback, stamp)
}
