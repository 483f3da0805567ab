package pending

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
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
	for _, c := range d.Plan.items {
		if !c.IsCommit() || c.released || !c.IsAutomatic() && !c.IsDeferred() || !d.Mode.AgentDecides() {
			continue
		}
		same, found := d.sameAs(c)
		if found.Likeness == manifest.Unknown {
			d.awaitComparison(c, found, "whether the new commit changes what was pending")
			continue
		}
		tied := *c
		tied.same, kept, d.Plan = same, append(kept, same), d.Plan.with(c, &tied)
	}
	isUnjudged := d.Plan.Has((*Item).IsUnjudged)
	for _, earlier := range d.State.SameCommits {
		isKept := func(same record.SameCommit) bool {
			return same.Origin == earlier.Origin && same.Latest == earlier.Latest
		}
		if !slices.ContainsFunc(kept, isKept) && (isUnjudged || d.isSyncing(earlier.Latest)) {
			kept = append(kept, earlier)
		}
	}
	d.State.SameCommits = kept
}

// isSyncing reports whether a sync of a commit has been requested, and has not succeeded.
func (d *draft) isSyncing(commit string) bool {
	intent, attempt := d.Syncs.Intent, &d.Syncs.Attempt
	return intent != nil && slices.Contains(intent.Inputs.Revisions(), commit) || attempt.Unfinished() && slices.Contains(attempt.Inputs.Revisions(), commit)
}

// sameAs tries the commits that the Application has had pending, and then the one that its group is rolling out.
func (d *draft) sameAs(c *Item) (record.SameCommit, evidence.Finding) {
	key, settled := c.Key(), evidence.Finding{Likeness: manifest.Different}
	own := record.SameCommit{Origin: key.Origin, Latest: key.Revision, First: key.Revision, IDs: c.IDs}
	rollouts := d.Ledger.History.Recent(d.Group, key.Subject())
	hasRollout := slices.ContainsFunc(rollouts, func(r *history.Rollout) bool { return r.Key == key })
	taken := func(same record.SameCommit) record.SameCommit {
		if same.Latest = key.Revision; hasRollout && !d.isSyncing(key.Revision) { // It is a new change to another Application.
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
		if open != d.Syncs.Baseline.Sources[min(c.position(), len(d.Syncs.Baseline.Sources)-1)].Revision && !slices.ContainsFunc(d.State.SameCommits, isTried) {
			candidates = append(candidates, record.SameCommit{Origin: key.Origin, Latest: open, First: open, IDs: c.IDs})
		}
	}
	for i, same := range candidates {
		if d.Required {
			break
		}
		switch found := d.compare(d.pairWith(fmt.Sprint("pending commit ", i), c, same.Latest)); {
		case found.Likeness == manifest.Unknown:
			return own, found
		case found.IsSame():
			return taken(same), found
		}
	}
	return own, settled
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
