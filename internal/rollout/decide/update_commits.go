package decide

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// In a shared repository most commits change nothing for an Application. Synced does not show that: Argo CD
// compares no hooks, and can report a commit that it never rendered. So a commit is inert only if it renders
// the same as the baseline's. It stays pinned either way, so a wrong judgement cannot ship it.

// judgeCommits marks the pending commits that are inert, and those that are yet to be judged.
func (u update) judgeCommits() {
	known := map[string]bool{}
	mayAsk := u.target == u.pass.own && u.desiredWithRejectedCommits().Equal(u.Desired) // followRejection asks first.
	for _, c := range u.changes {
		if c.Part != change.Commit || c.unjudged || c.isUnread() || c.HasOverlay() {
			continue
		}
		// The first key is for these exact inputs. The second remembers that the commit was inert with others.
		without := change.Pin(u.Desired, []change.Change{c.Change})
		exact, earlier := document.Digest(u.memory.comparison.desired, without.Revisions()), document.Digest(c.IDs)
		same, judged := u.record.Inert[exact]
		var response *Response
		if !judged && mayAsk && !u.pass.Offline && !u.trustsSynced() {
			response, mayAsk = u.compareRenders(without), false
			if judged = response != nil && response.Err == nil; judged {
				same, mayAsk = response.Same, true
			}
		}
		switch {
		case judged:
			c.inert, known[exact] = same, same
		case u.trustsSynced():
			c.inert = u.Synced || u.record.Inert[earlier]
		case u.pass.Offline:
			if c.inert = u.Synced || u.record.Inert[earlier]; !c.inert {
				u.note("the commit may change nothing here, but " + noAccount)
			}
		case response != nil:
			u.judgeWithoutRenders(c, response, u.record.Inert[earlier])
		default:
			c.unjudged = !c.rejected
			u.judging = because(status.ComparingRenders, "checking whether %s changes anything", c.Summary)
		}
		if c.inert || !judged && u.record.Inert[earlier] {
			known[earlier] = true
		}
	}
	u.record.Inert = known
}

// compareRenders asks whether the desired inputs render the same as other revisions of them.
func (u update) compareRenders(other change.Inputs) *Response {
	subject := other.Digest()
	response := u.pass.ask(u.app, Renders, u.memory.comparison.desired+subject, 0, func(q *Query) {
		q.Before, q.After = other.Revisions(), u.Desired.Revisions()
		if u.memory.rendered.inputs == subject {
			q.BeforeDigest = u.memory.rendered.digest
		}
	})
	if response != nil && response.Err == nil {
		u.memory.rendered = knownRender{subject, response.BeforeDigest}
	}
	return response
}

// judgeWithoutRenders lets a rollout go on while Argo CD cannot compare the renders, where the commit plainly matters.
func (u update) judgeWithoutRenders(c *pendingChange, response *Response, wasInert bool) {
	trouble := fmt.Sprintf("cannot tell whether %s changes anything: %v", c.Summary, response.Err)
	otherIsAutomatic := u.has(func(other *pendingChange) bool { return other.Part != change.Commit && other.isAutomatic() })
	explainsOutOfSync := !u.Synced && len(u.record.Drift.Objects) == 0
	switch {
	case wasInert:
		c.inert = true
	case c.isHeld() || response.BeforeFailed || otherIsAutomatic || explainsOutOfSync:
		u.note(trouble)
	default:
		c.unjudged, u.judging, u.judgingFailed = true, because(status.ComparingRenders, "%s", trouble), true
	}
}

// hasEqualRender is true if a commit is inert by its render alone, which shows no Secret.
func (a *app) hasEqualRender() bool {
	return !a.secretsUnsure && a.has(func(c *pendingChange) bool { return c.inert && c.Part == change.Commit && !c.isUnread() })
}

// unchangedCommits lists the commits that are known to change nothing.
func (a *app) unchangedCommits() []string {
	var commits []string
	for _, c := range a.changes {
		if c.inert && c.Part == change.Commit && (c.isUnread() || !a.secretsUnsure) {
			commits = append(commits, c.Revision())
		}
	}
	return commits
}
