package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Where a class inspects commits, each pending one gets a verdict from Git, which the record keeps. Until then it
// is unjudged, and holds later waves. With a verdict it is nothing, or an automatic part and a held part.

// rulesOfReading changes whenever package commit would give an old commit another verdict, so that stored ones are asked for again.
const rulesOfReading = 2

// subjectOfVerdicts identifies all that the verdicts on the way from the baseline to some inputs depend on.
func subjectOfVerdicts(f Facts, inputs change.Inputs) string {
	return document.Digest(rulesOfReading, f.PolicyDigest, f.Syncs.Baseline.Digest(), inputs.Digest(), f.Tools, f.isInLaterWave())
}

func (f Facts) isInLaterWave() bool { return !f.IsPlaced() || f.Wave() > 0 }

// askVerdicts returns those on the way from the baseline to some inputs, once the receipt is answered.
func (d *draft) askVerdicts(topic evidence.Topic[commit.Question, []change.Verdict], inputs change.Inputs) (record.Commits, evidence.Receipt) {
	if d.Required {
		return record.Commits{}, evidence.Receipt{}
	}
	subject := subjectOfVerdicts(d.Facts, inputs)
	reply, need := topic.Ask(d.Evidence(), subject, 0, func() commit.Question {
		return commit.Question{Before: *d.Syncs.Baseline, After: inputs, Tools: d.Tools, Policy: d.Policy, InLaterWave: d.isInLaterWave()}
	})
	d.Needs.Add(need)
	return record.Commits{Subject: subject, Verdicts: reply.Answer}, reply.Receipt
}

func verdictOn(c change.Change, verdicts []change.Verdict) *change.Verdict {
	if i := slices.IndexFunc(verdicts, func(v change.Verdict) bool { return v.IsAbout(c) }); i >= 0 {
		return &verdicts[i]
	}
	return nil
}

// inspectCommits gives each pending commit its verdict, or marks it as unjudged.
func (d *draft) inspectCommits() {
	commits := d.Plan.Where((*Item).IsCommit)
	if !d.Policy.Inspects() || len(commits) == 0 {
		d.State.Commits = record.Commits{}
		return
	}
	var receipt evidence.Receipt
	if !d.Plan.inspected {
		var found record.Commits
		if found, receipt = d.askVerdicts(evidence.Commits, d.Plan.Desired); receipt.IsAnswered() {
			d.State.Commits, d.Plan = found, d.Plan.withVerdicts(found.Verdicts)
		}
	}
	for _, c := range commits {
		if d.Plan.inspected {
			d.Plan = d.Plan.with(c, d.withVerdict(c))
			continue
		}
		unread := c.as(Automatic).as(Unjudged)
		unread.Classes = d.Policy.FileClaimants(c.Kinds())
		d.Plan = d.Plan.with(c, unread)
		d.Plan.Judging, d.Plan.JudgingFailed = explainUnread(c.Revision(), receipt), receipt.Err != nil
	}
}

func explainUnread(revision string, receipt evidence.Receipt) *explain.Why {
	reading := explain.Because(status.InspectingCommit, "reading what commit %s changes", change.Short(revision))
	switch {
	case receipt.Lasting:
		return explain.Because(status.UnreadableCommit, "cannot tell what commit %s changes: %v", change.Short(revision), receipt.Err).
			Advising("correct that, or sync the Application in Argo CD to release it")
	case receipt.Err != nil:
		return reading.Noting("the last try failed: " + receipt.Err.Error())
	}
	return reading
}

// withVerdict returns a commit as its files classify it.
func (d *draft) withVerdict(c *Item) *Item {
	v := verdictOn(c.Change, d.Plan.verdicts)
	if v == nil {
		return c
	}
	if v.IsEmpty() {
		unread := c.as(Inert)
		unread.verdict = v
		return unread
	}
	if c.IsAmong(d.State.Rejected.IDs) && v.ID != "" { // So that a later commit of other files does not end the rollback.
		d.State = Reject(d.State, []change.Change{{IDs: []string{v.ID}}}, d.State.Rejected.Stamp)
	}
	whole := d.Plan.classify(v.Whole(c.Change))
	whole.verdict, whole.rejected = v, c.rejected || c.IsAmong(d.State.Rejected.IDs)
	return whole
}

// cutByFiles divides each inspected commit that changes something, and is not released, into its automatic and its held files.
func (d *draft) cutByFiles() {
	for _, c := range d.Plan.items {
		if c.Part == change.Inline && c.Obstacle != "" {
			d.note(c.Summary + " is held, because " + c.Obstacle)
		}
		if c.verdict == nil || c.released || c.IsInert() || c.IsUnjudged() {
			continue
		}
		d.Plan, _ = d.Plan.Cut(c, change.Point{Files: c.verdict}, Automatic, Held, d.State.Rejected.IDs)
		if c.verdict.Automatic.Count == 0 && c.verdict.Obstacle != "" {
			d.note("no split is exact: " + c.verdict.Obstacle)
		}
	}
}

// asInspected gives a commit of a sync with some inputs the kinds that it was found to have, if it was inspected.
func asInspected(c change.Change, inputs change.Inputs, state *State, plan *Plan) change.Change {
	if !c.IsCommit() {
		return c
	}
	source := inputs.Sources[c.Moves()[0].Position]
	v := verdictOn(c, state.Commits.Verdicts)
	for _, synced := range []*change.Verdict{v, verdictOn(c, trackedVerdicts(state, source))} {
		if synced != nil && synced.ID != "" && synced.ID == source.Files {
			automatic, _ := c.Cut(change.Point{Files: synced}, inputs)
			return *automatic
		}
	}
	switch {
	case v == nil || !plan.inspected || !plan.Desired.Has(c):
		return c
	case v.IsEmpty():
		c.Cosmetic = true
		return c
	}
	return v.Whole(c)
}
