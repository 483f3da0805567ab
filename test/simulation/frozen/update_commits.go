package frozen

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// In a shared repository most commits change nothing for an Application. Synced does not show that: Argo CD
// compares no hooks, and can report a commit that it never rendered. So a commit is inert only where its render or
// its files show that. It stays pinned either way, so a wrong judgement cannot ship it.

// judgeCommits marks the pending commits that are inert, those that are yet to be judged, and those that cannot be.
func (u update) judgeCommits() {
	compared, inert := map[string]manifest.Likeness{}, map[string]bool{}
	for _, c := range u.changes {
		if c.Part != change.Commit || c.unjudged || c.isUnread() || c.HasOverlay() {
			continue
		}
		p := pair{fmt.Sprint("source ", c.Moves()[0].Position), change.Pin(u.Desired, []change.Change{c.Change}), u.Desired}
		// The first key is for these exact inputs. The second is for the commit, whatever else is pending.
		exact, alone := document.Digest(u.memory.comparison.desired, p.before.Revisions()), document.Digest(c.IDs)
		f := finding{Likeness: u.record.Compared[exact]}
		if u.mayJudge() {
			f = u.findLikeness(c, p, f.Likeness)
		}
		if f.Likeness == manifest.Unrendered && u.pass.Offline {
			f.Likeness = u.likenessByStatus(u.record.Compared[alone])
			compared[alone] = f.Likeness
		}
		if f.Likeness != manifest.Unknown {
			compared[exact] = f.Likeness
		}
		u.mark(c, f, u.record.Inert[alone])
		if c.inert || c.unjudged && u.record.Inert[alone] {
			inert[alone] = true
		}
	}
	u.record.Compared, u.record.Inert = compared, inert
}

// mayJudge is false where another target's pass asks, where followRejection asks first, and where auto-sync is about to sync anyway.
func (u update) mayJudge() bool {
	return u.target == u.pass.own && u.desiredWithRejectedCommits().Equal(u.Desired) && (u.Synced || !u.trustsSynced())
}

// findLikeness goes on from what the record has. It returns Blind or Unrendered only where Git has lastingly failed too.
func (u update) findLikeness(c *pendingChange, p pair, stored manifest.Likeness) finding {
	f := finding{Likeness: stored}
	if stored == manifest.Unknown || stored == manifest.Unrendered {
		f = u.pass.byRenders(u.app, p)
	}
	if f.Likeness == manifest.EqualButSecrets && u.hidesSecrets() {
		f.Likeness = manifest.Blind
	}
	switch {
	case f.Likeness != manifest.EqualButSecrets:
		f = f.orByFiles(u.app, p)
	case slices.ContainsFunc(u.OutOfSync, manifest.Object.IsSecret):
		// Git can acquit the commit. Otherwise readRenders finds out whether it is the cause.
		f = f.orByFiles(u.app, p)
		if c.editsFiles = f.Likeness == manifest.Edited; c.editsFiles {
			f.Likeness = manifest.EqualButSecrets
		}
	}
	u.pass.run(f.followUps)
	if f.Likeness == manifest.Unknown && (stored == manifest.Blind || stored == manifest.Unrendered) {
		f.Likeness = stored // A restart does not start the wait again.
	}
	return f
}

// likenessByStatus is the last resort of an agent with no account and no access to Git. An Application that has been
// Synced at the commit shows only that the commit changes nothing which Argo CD compares.
func (a *app) likenessByStatus(earlier manifest.Likeness) manifest.Likeness {
	if a.Synced || earlier == manifest.Blind {
		return manifest.Blind
	}
	return manifest.Different
}

// mark gives a commit the disposition that follows from a finding. wasInert is about the commit beside other inputs.
func (u update) mark(c *pendingChange, f finding, wasInert bool) {
	question := fmt.Sprintf("whether %s changes anything", c.Summary)
	c.likeness, c.inert = f.Likeness, false
	switch {
	case f.IsSame(), f.Likeness == manifest.EqualButSecrets:
		c.inert = true
	case u.trustsSynced() && !u.Synced: // Auto-sync deploys it in any case.
		c.inert = wasInert && f.Likeness == manifest.Unknown
	case f.IsChange():
		if u.trustsSynced() {
			c.manual = true
			u.note("auto-sync does not deploy " + c.Summary + ", since it changes nothing that Argo CD compares")
		}
	case f.Likeness != manifest.Unknown:
		// For want of renders, a commit that its class holds may be any change, and so holds others as any would.
		c.mayBeNothing, c.manual = f.Likeness == manifest.Blind || !c.manual, true
		if f.err != nil {
			u.note(f.explain(question).message)
		}
		if f.Likeness == manifest.Blind {
			u.note("a Secret or a random field hides the effect of " + c.Summary + ", so the agent needs to read Git")
		}
	case u.trustsSynced() && u.target != u.pass.own:
		c.inert = true
	default:
		c.unjudged = !c.rejected
		u.judging, u.judgingFailed = f.explain(question), u.judgingFailed || f.err != nil
	}
}

// hasEqualRender is true if a commit is inert by its render alone, which shows no Secret.
func (a *app) hasEqualRender() bool {
	return a.has(func(c *pendingChange) bool { return c.inert && c.Part == change.Commit && !c.isUnread() })
}

// unchangedCommits lists the commits that are known to change nothing.
func (a *app) unchangedCommits() []string {
	var commits []string
	for _, c := range a.changes {
		secretsAreSame := c.likeness == manifest.EqualButSecrets && a.showsSecretsUnchanged()
		if c.inert && c.Part == change.Commit && (c.isUnread() || c.likeness == manifest.Equal || secretsAreSame) {
			commits = append(commits, c.Revision())
		}
	}
	return commits
}
