package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func (u update) reject(changes []change.Change, stamp record.Stamp) {
	rejected := &u.record.Rejected
	for _, c := range changes {
		for _, id := range c.RejectionIDs() {
			if !slices.Contains(rejected.IDs, id) {
				rejected.IDs, rejected.Stamp = append(slices.Clip(rejected.IDs), id), stamp
			}
		}
	}
}

func (a *app) rejects(c change.Change) bool {
	return c.IsAmong(a.record.Rejected.IDs)
}

// followRejection keeps of a rejection what is still desired. A later commit takes the rejected one's
// place unless it is seen to render differently: in a monorepo, most have all that was wrong with it.
func (u update) followRejection() {
	rejected := &u.record.Rejected
	if len(rejected.IDs) == 0 || u.mayRejectFiles() || u.record.Rollback != nil && u.record.RollsBackItself {
		return
	}
	if before := u.desiredWithRejectedCommits(); !before.Equal(u.Desired) && !u.desiresBaselineCommits() {
		f := u.compareWithRejected(before)
		switch {
		case f.IsChange():
		case f.Likeness == manifest.Unknown, f.Likeness == manifest.Unrendered:
			u.note(f.explain("whether the new commit replaces what was rolled back").message)
			return
		default:
			u.reject(change.Diff(before, u.Desired, nil), rejected.Stamp)
		}
	}
	ids := slices.Concat(u.Desired.IDs(), u.Desired.RespelledIDs(), u.stepIDs())
	rejected.IDs = where(rejected.IDs, func(id string) bool { return slices.Contains(ids, id) })
	rejected.Revisions = u.Desired.Revisions()
	if len(rejected.IDs) == 0 {
		*rejected = record.Rejection{}
	}
}

// compareWithRejected asks Git only for want of an account, since an edit of a file need not be a fix.
func (u update) compareWithRejected(rejected change.Inputs) finding {
	p := pair{"the rejected commit", rejected, u.Desired}
	f := u.pass.byRenders(u.app, p)
	if u.pass.Offline {
		f = f.orByFiles(u.app, p)
	}
	u.pass.run(f.followUps)
	return f
}

// desiresBaselineCommits is true where the branch has been set back to what runs, which leaves nothing to reject.
func (a *app) desiresBaselineCommits() bool {
	isCommit := func(c change.Change) bool { return c.Part == change.Commit }
	return a.record.Baseline != nil && a.record.Rollback == nil && !slices.ContainsFunc(change.Diff(*a.record.Baseline, a.Desired, nil), isCommit)
}

// desiredWithRejectedCommits differs from the desired inputs until a rejected commit has been compared with its successor.
func (a *app) desiredWithRejectedCommits() change.Inputs {
	revisions := a.record.Rejected.Revisions
	if len(revisions) != len(a.Desired.Sources) {
		return a.Desired
	}
	sources := slices.Clone(a.Desired.Sources)
	for i := range sources {
		sources[i].Revision = revisions[i]
	}
	then := a.Desired.WithSources(sources)
	isAccepted := func(c change.Change) bool { return c.Part != change.Commit || !a.rejects(c) }
	return change.Pin(then, where(change.Diff(a.Desired, then, nil), isAccepted))
}
