package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func (a *app) reject(changes []change.Change, stamp record.Stamp) {
	rejected := &a.record.Rejected
	for _, c := range changes {
		for _, id := range c.IDs {
			if !slices.Contains(rejected.IDs, id) {
				rejected.IDs, rejected.Stamp = append(slices.Clip(rejected.IDs), id), stamp
			}
		}
	}
}

func (a *app) rejects(c change.Change) bool {
	return slices.ContainsFunc(c.IDs, func(id string) bool { return slices.Contains(a.record.Rejected.IDs, id) })
}

// reviewRejection keeps of a rejection what the target still has. A later commit that
// renders the same, as most do in a monorepo, takes the rejected one's place.
func (p *pass) reviewRejection(a *app) {
	rejected := &a.record.Rejected
	if len(rejected.IDs) == 0 {
		return
	}
	if before := a.targetWithRejectedCommits(); !before.Equal(a.Target) && !p.Offline {
		answer := p.compareRenders(a, before)
		if answer == nil || answer.Err != nil && !answer.BeforeFailed {
			a.notes = append(a.notes, "checking whether the new commit replaces what was rolled back")
			return
		}
		if answer.Same {
			a.reject(change.Diff(before, a.Target, nil), rejected.Stamp)
		}
	}
	ids := a.Target.IDs()
	rejected.IDs, rejected.Revisions = where(rejected.IDs, func(id string) bool { return slices.Contains(ids, id) }), a.Target.Revisions()
	if len(rejected.IDs) == 0 {
		*rejected = record.Rejection{}
	}
}

// targetWithRejectedCommits differs from the target while a rejected commit has a successor that is not reviewed yet.
func (a *app) targetWithRejectedCommits() change.Inputs {
	revisions := a.record.Rejected.Revisions
	if len(revisions) != len(a.Target.Sources) {
		return a.Target
	}
	sources := slices.Clone(a.Target.Sources)
	for i := range sources {
		sources[i].Revision = revisions[i]
	}
	then := a.Target.WithSources(sources)
	return change.Pin(then, where(change.Diff(a.Target, then, nil), func(c change.Change) bool { return c.Part != change.Commit || !a.rejects(c) }))
}
