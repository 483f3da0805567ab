package decide

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// In a shared repository most commits change nothing for an Application. Synced does not show that: Argo CD
// compares no hooks, and can report a commit that it never rendered. So a commit is inert only if it renders
// the same as the baseline's. It stays pinned either way, so a wrong judgement cannot ship it.

// judgeCommits marks the pending commits that are inert, and those that are yet to be judged.
func (p *pass) judgeCommits(a *app) {
	known := map[string]bool{}
	mayAsk := a.target == p.own && a.desiredWithRejectedCommits().Equal(a.Desired) // The review of a rejection goes first.
	for _, c := range a.changes {
		if c.Part != change.Commit {
			continue
		}
		// The first key is for these exact inputs. The second remembers that the commit was inert with others.
		without := change.Pin(a.Desired, []change.Change{c.Change})
		exact, earlier := document.Digest(a.memory.comparison.desired, without.Revisions()), document.Digest(c.IDs)
		same, judged := a.record.Inert[exact]
		var response *Response
		if !judged && mayAsk && !p.Offline && !a.trustsSynced() {
			response, mayAsk = p.compareRenders(a, without), false
			if judged = response != nil && response.Err == nil; judged {
				same, mayAsk = response.Same, true
			}
		}
		switch {
		case judged:
			c.inert, known[exact] = same, same
		case a.trustsSynced():
			c.inert = a.Synced || a.record.Inert[earlier]
		case p.Offline:
			if c.inert = a.Synced || a.record.Inert[earlier]; !c.inert {
				a.notes = append(a.notes, "the commit may change nothing here, but "+noAccount)
			}
		case response != nil:
			a.judgeWithoutRenders(c, response, a.record.Inert[earlier])
		default:
			c.unjudged = !c.rejected
			a.judging = because(status.ComparingRenders, "checking whether %s changes anything", c.Summary)
		}
		if c.inert || !judged && a.record.Inert[earlier] {
			known[earlier] = true
		}
	}
	a.record.Inert = known
}

// compareRenders asks whether the target renders the same as other revisions of it.
func (p *pass) compareRenders(a *app, other change.Inputs) *Response {
	subject := other.Digest()
	response := p.ask(a, Renders, a.memory.comparison.desired+subject, 0, func(q *Query) {
		if q.Before, q.After = other.Revisions(), a.Desired.Revisions(); a.memory.rendered.inputs == subject {
			q.BeforeDigest = a.memory.rendered.digest
		}
	})
	if response != nil && response.Err == nil {
		a.memory.rendered = knownRender{subject, response.BeforeDigest}
	}
	return response
}

// judgeWithoutRenders lets a rollout go on while Argo CD cannot compare the renders, where the commit plainly matters.
func (a *app) judgeWithoutRenders(c *pendingChange, response *Response, wasInert bool) {
	trouble := fmt.Sprintf("cannot tell whether %s changes anything: %v", c.Summary, response.Err)
	otherIsAutomatic := slices.ContainsFunc(a.changes, func(other *pendingChange) bool { return other.Part != change.Commit && other.isAutomatic() })
	explainsOutOfSync := !a.Synced && len(a.record.Drift.Objects) == 0
	switch {
	case wasInert:
		c.inert = true
	case c.isHeld() || response.BeforeFailed || otherIsAutomatic || explainsOutOfSync:
		a.notes = append(a.notes, trouble)
	default:
		c.unjudged, a.judging, a.judgingFailed = true, because(status.ComparingRenders, "%s", trouble), true
	}
}

// awaitJudgement says why nothing can be started yet. An Application that is Synced, and has nothing else to do,
// keeps its status meanwhile, since nearly all such commits turn out to be inert.
func (a *app) awaitJudgement() *explanation {
	if !slices.ContainsFunc(a.changes, func(c *pendingChange) bool { return c.unjudged }) {
		return nil
	}
	isIdle := !a.record.Attempt.Unfinished() && !slices.ContainsFunc(a.changes, (*pendingChange).isAutomatic)
	if a.Synced && isIdle && !a.judgingFailed {
		return nil
	}
	return a.judging
}

// trustsSynced is true where Argo CD's own idea of a change is all that counts: it starts the syncs, or there is no policy.
func (a *app) trustsSynced() bool {
	return a.AutoSync && !a.policy().AgentStarts || a.target.PolicyDigest == ""
}

// unchangedCommits lists the commits that are known to change nothing.
func (a *app) unchangedCommits() []string {
	var commits []string
	for _, c := range a.changes {
		if c.inert && c.Part == change.Commit && !a.secretsUnsure {
			commits = append(commits, c.Revision())
		}
	}
	return commits
}
