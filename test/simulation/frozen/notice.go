package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// noticeChanges dates what is new in the target's policy, specs and revisions. Evidence has to be later than that.
func (p *pass) noticeChanges() {
	m := p.memory
	if m.policy != p.Target.PolicyDigest {
		m.policy, m.staleSince = p.Target.PolicyDigest, m.now
	}
	revisions, newest := map[trackedRevision]passNumber{}, map[string]passNumber{}
	for _, a := range p.own.apps {
		if a.memory.fingerprint != a.Fingerprint {
			a.memory.fingerprint, a.memory.changedAt = a.Fingerprint, m.now
		}
		if a.memory.render != a.Desired.Render && a.has(isAutomaticRender) {
			a.memory.render, a.memory.renderAt = a.Desired.Render, m.now
		}
		if a.Compared {
			p.noticeRevisions(a)
		}
		for track, seen := range a.memory.revisions {
			key := trackedRevision{track, seen.revision}
			revisions[key], newest[track] = max(revisions[key], seen.at), max(newest[track], seen.at)
		}
	}
	m.revisions = revisions

	// What one Application has found, the others need not wait for Argo CD's next poll to find.
	for _, a := range p.own.apps {
		for track, seen := range a.memory.revisions {
			if revisions[trackedRevision{track, seen.revision}] < newest[track] {
				p.prove(a, newest[track])
			}
		}
	}
}

func isAutomaticRender(c *pendingChange) bool { return c.Part == change.Content && c.isAutomatic() }

func (p *pass) noticeRevisions(a *app) {
	revisions := map[string]datedRevision{}
	for _, source := range a.Desired.Sources {
		if !a.policy().AgentStarts || !followsAutomatically(a.policy(), source) {
			continue
		}
		track := source.Track()
		seen := a.memory.revisions[track]
		if seen.revision != source.Revision {
			at := p.memory.revisions[trackedRevision{track, source.Revision}]
			if at <= seen.at { // The revision is new, or the track has gone back to it.
				at = p.memory.now
			}
			seen, a.memory.changedAt = datedRevision{source.Revision, at}, max(a.memory.changedAt, at)
		}
		revisions[track] = seen
	}
	a.memory.revisions = revisions
}

// followsAutomatically is false for a source whose commits are all held. However often they land, they delay nothing.
func followsAutomatically(p *policy.Policy, source change.Source) bool {
	isHeld := func(kind rule.Change) bool {
		return policy.NeedOf(p.ClassFor(kind), policy.NoWave) != policy.NeedsNobody
	}
	return !slices.ContainsFunc(source.Kinds(), isHeld) || p.Inspects() && !source.IsChart() && len(p.FileClaimants(source.Kinds())) > 0
}
