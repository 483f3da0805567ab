package pending

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// In a shared repository most commits change nothing for an Application. Synced does not show that: Argo CD
// compares no hooks, and can report a commit that it never rendered. So a commit is inert only where its render or
// its files show that. It stays pinned either way, so a wrong judgement cannot ship it.

// judgeCommits marks the pending commits that are inert, those that are yet to be judged, and those that cannot be.
func (d *draft) judgeCommits() {
	var compared map[string]manifest.Likeness
	var inert map[string]bool
	for _, c := range d.Plan.items {
		if !c.IsCommit() || c.IsUnjudged() || c.isUnread() || c.HasOverlay() {
			continue
		}
		if compared == nil {
			compared, inert = map[string]manifest.Likeness{}, map[string]bool{}
		}
		pair := d.pairOf(fmt.Sprint("source ", c.position()), c.Change)
		// The first key is for these exact inputs. The second is for the commit, whatever else is pending.
		exact, alone := document.Digest(d.DesiredSince().Value, pair.Before.Revisions()), document.Digest(c.IDs)
		judged, found := *c, evidence.Finding{Likeness: d.State.Compared[exact]}
		if d.mayJudge() {
			found, judged.editsFiles = d.findLikeness(pair, found.Likeness)
		}
		if found.Likeness == manifest.Unrendered && d.Mode.Offline {
			found.Likeness = d.likenessByStatus(d.State.Compared[alone])
			compared[alone] = found.Likeness
		}
		if found.Likeness != manifest.Unknown {
			compared[exact] = found.Likeness
		}
		if found.Likeness == manifest.EqualButSecrets && d.mayMissSecret(c) {
			d.Needs.Add(evidence.Compare{Of: d.Evidence()})
			found.Likeness = manifest.Unknown
		}
		d.mark(&judged, found, d.State.Inert[alone])
		if judged.IsInert() || judged.IsUnjudged() && d.State.Inert[alone] {
			inert[alone] = true
		}
		d.Plan = d.Plan.with(c, &judged)
	}
	d.State.Compared, d.State.Inert = compared, inert
}

// mayMissSecret is true until Argo CD has compared a second time with a commit that would deploy by itself. Only its
// comparison shows a changed Secret, and the first may be of the commit before.
func (d *draft) mayMissSecret(c *Item) bool {
	return d.mayJudge() && !c.IsManual() && d.NeedsSecondComparison(d.Syncs.Baseline)
}

// pairOf asks about the desired inputs without some changes, and with them.
func (d *draft) pairOf(purpose string, changes ...change.Change) evidence.Pair {
	return evidence.Pair{Purpose: purpose, Before: change.Pin(d.Plan.Desired, changes), After: d.Plan.Desired}
}

// mayJudge is false where another target's pass asks, where FollowRejection asks first, and where auto-sync is about to sync anyway.
func (d *draft) mayJudge() bool {
	return !d.Required && !d.awaitsRejectedComparison() && !d.autoSyncIsDue()
}

func (d *draft) autoSyncIsDue() bool { return d.Mode.TrustsSynced() && !d.Synced }

// findLikeness goes on from what the record has. It returns Blind or Unrendered only where Git has lastingly failed too.
// editsFiles is true if the render is equal but for Secrets, and Git shows that the commit is not.
func (d *draft) findLikeness(pair evidence.Pair, stored manifest.Likeness) (found evidence.Finding, editsFiles bool) {
	if found.Likeness = stored; found.IsOpen() {
		found = evidence.ByRenders(d.Evidence(), pair)
	}
	if found.Likeness == manifest.EqualButSecrets && d.hidesSecrets() {
		found.Likeness = manifest.Blind
	}
	switch {
	case found.Likeness != manifest.EqualButSecrets:
		found = found.OrByFiles(d.Evidence(), pair)
	case slices.ContainsFunc(d.OutOfSync, manifest.Object.IsSecret):
		// Git can show that the commit is not why the Secret differs. Otherwise the inspection finds out whether it is.
		found = found.OrByFiles(d.Evidence(), pair)
		if editsFiles = found.Likeness == manifest.Edited; editsFiles {
			found.Likeness = manifest.EqualButSecrets
		}
	}
	d.Needs.Add(found.Needs...)
	if found.Likeness == manifest.Unknown && (stored == manifest.Blind || stored == manifest.Unrendered) {
		found.Likeness = stored // A restart does not start the wait again.
	}
	return found, editsFiles
}

// likenessByStatus is the last resort of an agent with no account and no access to Git. An Application that has been
// Synced at the commit shows only that the commit changes nothing which Argo CD compares.
func (d *draft) likenessByStatus(earlier manifest.Likeness) manifest.Likeness {
	if d.Synced || earlier == manifest.Blind {
		return manifest.Blind
	}
	return manifest.Different
}

// mark gives a copy of a commit the disposition that follows from a finding. wasInert is about the commit beside other inputs.
func (d *draft) mark(c *Item, found evidence.Finding, wasInert bool) {
	question := func() string { return found.Explain(fmt.Sprintf("whether %s changes anything", c.Summary)) }
	c.likeness, c.effect = found.Likeness, certain
	switch {
	case found.IsSame(), found.Likeness == manifest.EqualButSecrets:
		c.effect = inert
	case d.autoSyncIsDue(): // Auto-sync deploys it in any case.
		if wasInert && found.Likeness == manifest.Unknown {
			c.effect = inert
		}
	case found.IsChange():
		if d.Mode.TrustsSynced() {
			c.byRules = Held
			d.note("auto-sync does not deploy " + c.Summary + ", since it changes nothing that Argo CD compares")
		}
	case found.Likeness != manifest.Unknown:
		// For want of renders, a commit that its class holds may be any change, and so holds others as any would.
		if found.Likeness == manifest.Blind || !c.IsManual() {
			c.effect, c.byRules = doubtful, Held
		}
		if found.Err != nil {
			d.note(question())
		}
		if found.Likeness == manifest.Blind {
			d.note("a Secret or a random field hides the effect of " + c.Summary + ", so the agent needs to read Git")
		}
	case d.Mode.TrustsSynced() && d.Required:
		c.effect = inert
	default:
		if !c.rejected {
			c.effect = unjudged
		}
		d.awaitJudgement(question(), d.Plan.JudgingFailed || found.Err != nil)
	}
}

func (d *draft) awaitJudgement(message string, hasFailed bool) {
	d.Plan.Judging, d.Plan.JudgingFailed = explain.Because(status.ComparingRenders, "%s", message), hasFailed
}

// compareWithFailed returns the inputs of a failed rollout at a later commit, if that is shown to deploy the same.
// So a commit to another folder is no fix, and ends no halt. Inspected commits and a wave's revisions have identities of their own.
func (d *draft) compareWithFailed() (same *change.Inputs) {
	attempt := &d.Syncs.Attempt
	isFailedRollout := attempt.HasFailed() && attempt.Purpose == record.Rollout && len(attempt.Inputs.Sources) == len(d.Desired.Sources)
	if !isFailedRollout || d.Required || d.Policy.Inspects() || len(SourcesOf(d.Evidence())) > 0 {
		return nil
	}
	for _, c := range d.Plan.Automatic().Where((*Item).IsCommit) {
		failed, later := c.Cut(change.Point{Revision: attempt.Inputs.Sources[c.position()].Revision}, d.Plan.Desired)
		if failed == nil || later == nil {
			continue
		}
		pair := d.pairOf(fmt.Sprint("the failed commit of source ", c.position()), *later)
		switch found := d.compare(pair); {
		case found.Likeness == manifest.Unknown:
			d.awaitComparison(c, found, "whether the new commit changes what has failed")
		case found.IsSame():
			same = new(cmp.Or(same, &attempt.Inputs).At(c.Change, c.Revision()))
		}
	}
	return same
}
