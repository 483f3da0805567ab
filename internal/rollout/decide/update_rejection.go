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
	if before := a.desiredWithRejectedCommits(); !before.Equal(a.Desired) && !p.Offline {
		response := p.compareRenders(a, before)
		if response == nil || response.Err != nil && !response.BeforeFailed {
			a.notes = append(a.notes, "checking whether the new commit replaces what was rolled back")
			return
		}
		if response.Same {
			a.reject(change.Diff(before, a.Desired, nil), rejected.Stamp)
		}
	}
	ids := a.Desired.IDs()
	rejected.IDs, rejected.Revisions = where(rejected.IDs, func(id string) bool { return slices.Contains(ids, id) }), a.Desired.Revisions()
	if len(rejected.IDs) == 0 {
		*rejected = record.Rejection{}
	}
}

// desiredWithRejectedCommits differs from the target while a rejected commit has a successor that is not reviewed yet.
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
	return change.Pin(then, where(change.Diff(a.Desired, then, nil), func(c change.Change) bool { return c.Part != change.Commit || !a.rejects(c) }))
}
