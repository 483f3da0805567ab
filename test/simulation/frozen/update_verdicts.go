package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/commit"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Where a class inspects commits, each pending one gets a verdict from Git, which the record keeps. Until then it
// is unjudged, and holds later waves. With a verdict it is nothing, or an automatic part and a held part.

// rulesOfReading changes whenever package commit would give an old commit another verdict, so that stored ones are asked for again.
const rulesOfReading = 2

func (a *app) commitsSubject() string {
	return document.Digest(rulesOfReading, a.target.PolicyDigest, a.record.Baseline.Digest(), a.Desired.Digest(), a.Tools, a.isInLaterWave())
}

func (a *app) isInLaterWave() bool { return !a.isPlaced() || a.wave() > 0 }

// recallVerdicts finds out whether the record's verdicts still hold.
func (u update) recallVerdicts() {
	r := &u.record
	if !u.policy().Inspects() || r.Baseline == nil {
		r.Commits = record.Commits{}
		return
	}
	u.commitsKnown = u.Compared && r.Commits.Subject == u.commitsSubject()
	if u.Desired.Sources = u.Application.Desired.Sources; u.commitsKnown {
		u.Desired = u.Desired.WithFiles(r.Commits.Verdicts)
	}
}

// mayRejectFiles is true while it cannot be told whether files that were rolled back are still desired.
func (a *app) mayRejectFiles() bool {
	r := &a.record
	if !a.policy().Inspects() || r.Baseline == nil {
		return false
	}
	isCommit := func(c change.Change) bool { return c.Part == change.Commit }
	return r.Rollback != nil || !a.commitsKnown && slices.ContainsFunc(a.differencesUpTo(a.Desired), isCommit)
}

func (a *app) verdictOn(c change.Change) *change.Verdict {
	verdicts := a.record.Commits.Verdicts
	if i := slices.IndexFunc(verdicts, func(v change.Verdict) bool { return v.IsAbout(c) }); i >= 0 {
		return &verdicts[i]
	}
	return nil
}

// asInspected gives a commit of a sync the kinds that it was found to have, if it is one that was inspected.
func (a *app) asInspected(c change.Change, inputs change.Inputs) change.Change {
	v := a.verdictOn(c)
	if v == nil {
		return c
	}
	switch source := inputs.Sources[v.Position]; {
	case v.ID != "" && source.Files == v.ID:
		return v.Divide(c)[0]
	case !a.commitsKnown || !a.Desired.Has(c):
		return c
	case v.IsEmpty():
		c.Cosmetic = true
		return c
	}
	return v.Whole(c)
}

// inspectCommits gives each pending commit its verdict, or marks it as unjudged.
func (u update) inspectCommits() {
	commits := where(u.changes, func(c *pendingChange) bool { return c.Part == change.Commit })
	if !u.policy().Inspects() || len(commits) == 0 {
		u.record.Commits = record.Commits{}
		return
	}
	failed := u.askVerdicts()
	for _, c := range commits {
		if !u.commitsKnown {
			c.unjudged, c.manual, c.classes = true, false, u.policy().FileClaimants(c.Kinds())
			u.judging = because(status.InspectingCommit, "reading what commit %s changes", change.Short(c.Revision()))
			if u.judgingFailed = failed != nil; u.judgingFailed && failed.lasting {
				u.judging = because(status.UnreadableCommit, "cannot tell what commit %s changes: %v", change.Short(c.Revision()), failed.Err).
					advising("correct that, or sync the Application in Argo CD to release it")
			} else if u.judgingFailed {
				u.judging = u.judging.noting("the last try failed: " + failed.Err.Error())
			}
			continue
		}
		if c.verdict = u.verdictOn(c.Change); c.isUnread() {
			c.inert = true
		} else if c.verdict != nil {
			if u.rejects(c.Change) && c.verdict.ID != "" { // So that a later commit of other files does not end the rollback.
				u.reject([]change.Change{{IDs: []string{c.verdict.ID}}}, u.record.Rejected.Stamp)
			}
			*c = *u.partOf(c, c.verdict.Whole(c.Change))
		}
	}
}

// askVerdicts returns the last response if that has failed, and otherwise nil.
func (u update) askVerdicts() *Response {
	r := &u.record
	if u.commitsKnown || u.target != u.pass.own {
		return nil
	}
	subject := u.commitsSubject()
	response := u.pass.ask(u.app, Commits, subject, 0, func(q *Query) {
		q.Question = &commit.Question{Before: *r.Baseline, After: u.Desired, Tools: u.Tools, Policy: u.policy(), InLaterWave: u.isInLaterWave()}
	})
	if response == nil || response.Err != nil {
		return response
	}
	r.Commits = record.Commits{Subject: subject, Verdicts: response.Verdicts}
	u.recallVerdicts()
	return nil
}

// partOf classifies a commit, or a part of it, by its files.
func (a *app) partOf(whole *pendingChange, part change.Change) *pendingChange {
	classified := a.classify([]change.Change{part})[0]
	classified.verdict, classified.rejected = whole.verdict, whole.rejected || a.rejects(part)
	return classified
}

// divideCommits puts the parts of each commit that changes something in its place.
func (u update) divideCommits() {
	var changes []*pendingChange
	for _, c := range u.changes {
		if c.Part == change.Inline && c.Obstacle != "" {
			u.note(c.Summary + " is held, because " + c.Obstacle)
		}
		if c.verdict == nil || c.inert || c.unjudged || c.released {
			changes = append(changes, c)
			continue
		}
		for _, part := range c.verdict.Divide(c.Change) {
			changes = append(changes, u.partOf(c, part))
		}
		if c.verdict.Automatic.Count == 0 && c.verdict.Obstacle != "" {
			u.note("no split is exact: " + c.verdict.Obstacle)
		}
	}
	u.changes = changes
}
