package pending

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// In a shared repository, commits keep landing while a change is on its way. One that deploys the same as the commit
// before it is the same change: it keeps that one's approval, its passes and its rollout.

// compare asks the renders, and the files where those leave a doubt.
func (d *draft) compare(pair evidence.Pair) evidence.Finding {
	found := evidence.ByRenders(d.Evidence(), pair).OrByFiles(d.Evidence(), pair)
	d.Needs.Add(found.Needs...)
	return found
}

// pairWith asks about another commit in the place of a change's.
func (d *draft) pairWith(purpose string, c *Item, other string) evidence.Pair {
	return evidence.Pair{
		Purpose: fmt.Sprint(purpose, " of source ", c.position(), c.ofWave),
		Before:  d.Desired.At(c.Change, other), After: d.Desired.At(c.Change, c.Revision()),
	}
}

// awaitComparison leaves a commit unjudged until a finding has come.
func (d *draft) awaitComparison(c *Item, found evidence.Finding, question string) {
	d.Plan = d.Plan.with(c, c.as(Unjudged))
	d.awaitJudgement(found.Explain(question), d.Plan.JudgingFailed || found.Err != nil)
}

// findSameCommits ties each commit that ships by itself to the first with its content.
func (d *draft) findSameCommits() {
	var kept []record.SameCommit
	isOpen := false
	for _, c := range d.Plan.items {
		if !c.IsCommit() || c.released || !c.MayShip() || !d.Mode.AgentDecides() {
			continue
		}
		if c.IsUnjudged() {
			if len(d.State.SameCommits) > 0 && !d.Policy.Inspects() && len(d.State.Tracking) == 0 {
				d.sameAs(c) // Its questions need not wait for the others.
			}
			continue
		}
		tied := *c
		var found evidence.Finding
		switch tied.same, found = d.sameAs(c); {
		case found.Likeness != manifest.Unknown:
			kept = append(kept, tied.same)
		case c.IsDeferred(): // It holds up nothing, and passes for the one before meanwhile.
			isOpen = true
		default:
			d.awaitComparison(c, found, "whether the new commit changes what was pending")
			continue
		}
		d.Plan = d.Plan.with(c, &tied)
	}
	isOpen = isOpen || d.Plan.Has((*Item).IsUnjudged)
	for _, earlier := range d.State.SameCommits {
		isKept := func(same record.SameCommit) bool {
			return same.Origin == earlier.Origin && same.Latest == earlier.Latest
		}
		if !slices.ContainsFunc(kept, isKept) && (isOpen || d.isSyncing(earlier.Origin, earlier.Latest)) {
			kept = append(kept, earlier)
		}
	}
	d.State.SameCommits = kept
}

// isSyncing reports whether a sync of a commit has been requested, and has not succeeded.
func (d *draft) isSyncing(origin, commit string) bool {
	intent, attempt, mark := d.Syncs.Intent, &d.Syncs.Attempt, change.Key{Origin: origin, Revision: commit}.Mark()
	return intent != nil && slices.Contains(intent.Inputs.Marks(), mark) || attempt.Unfinished() && slices.Contains(attempt.Inputs.Marks(), mark)
}

// sameAs tries the commits that the Application has had pending, and the one that its group is rolling out.
// While the finding is Unknown, it returns one that the commit may be the same as.
func (d *draft) sameAs(c *Item) (record.SameCommit, evidence.Finding) {
	key, settled := c.Key(), evidence.Finding{Likeness: manifest.Different}
	own := record.SameCommit{Origin: key.Origin, Latest: key.Revision, First: key.Revision, IDs: c.IDs}
	rollouts := d.Ledger.History.Recent(d.Group, key.Subject())
	hasRollout := slices.ContainsFunc(rollouts, func(r *history.Rollout) bool { return r.Key == key })
	taken := func(same record.SameCommit) record.SameCommit {
		if same.Latest = key.Revision; hasRollout && !d.isSyncing(key.Origin, key.Revision) { // It is a new change to another Application.
			same.First = key.Revision
		}
		return same
	}
	candidates := list.Where(d.State.SameCommits, func(same record.SameCommit) bool { return same.Origin == key.Origin })
	for _, same := range candidates {
		// The IDs of an inspected commit stand for its files.
		if slices.Equal(same.IDs, c.IDs) || same.Latest == key.Revision && c.verdict == nil {
			return taken(same), settled
		}
	}
	if c.verdict != nil {
		candidates = nil
	}
	if len(rollouts) > 0 && rollouts[0].IsOpen() && !hasRollout {
		open := rollouts[0].Key.Revision
		isTried := func(same record.SameCommit) bool { return same.First == open }
		if !slices.Contains(d.Syncs.Baseline.Marks(), rollouts[0].Key.Mark()) && !slices.ContainsFunc(d.State.SameCommits, isTried) {
			candidates = append(candidates, record.SameCommit{Origin: key.Origin, Latest: open, First: open, IDs: c.IDs})
		}
	}
	if d.Required {
		return own, settled
	}
	awaited, finding := own, settled
	for i, same := range candidates {
		switch found := d.compare(d.pairWith(fmt.Sprint("pending commit ", i), c, same.Latest)); {
		case found.IsSame():
			return taken(same), found
		case found.Likeness == manifest.Unknown:
			awaited, finding = same, found
		}
	}
	return awaited, finding
}

// withSameCommit is for a change of a sync, which was pending until that began.
func (c *Item) withSameCommit(state *State) *Item {
	for _, same := range state.SameCommits {
		if key := c.Key(); c.IsCommit() && same.Origin == key.Origin && same.Latest == key.Revision {
			c.same = same
		}
	}
	return c
}
