package evidence

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type trackedRevision struct{ track, revision string }

// StaleSince is when every status last stopped being evidence: at the first pass, with a new policy, or when a halt
// ended, since an Application that was halted may still desire what failed.
func (p *Pass) StaleSince() PassNumber { return p.memory.staleSince }

// NoticeHalts takes a name for each halt that stands.
func (p *Pass) NoticeHalts(halts map[string]bool) {
	m := p.memory
	for halt := range m.halts {
		if !halts[halt] {
			m.staleSince = m.now
		}
	}
	m.halts = halts
}

// NoticeChanges dates what is new in the policy, the specs and the revisions of the pass's own target.
// Evidence has to be later than that.
func (p *Pass) NoticeChanges(policyDigest string, applications []*Facts) {
	m := p.memory
	if m.policy != policyDigest {
		m.policy, m.staleSince = policyDigest, m.now
	}
	revisions, newest := map[trackedRevision]PassNumber{}, map[string]PassNumber{}
	for _, f := range applications {
		if f.SpecIsNew() {
			f.memory.fingerprint, f.memory.changedAt = f.Fingerprint, m.now
		}
		if f.Compared {
			p.noticeRevisions(f)
		}
		for track, seen := range f.memory.revisions {
			key := trackedRevision{track, seen.Value}
			revisions[key], newest[track] = max(revisions[key], seen.At), max(newest[track], seen.At)
		}
	}
	m.revisions = revisions
	// What one Application has found, the others need not wait for Argo CD's next poll to find.
	for _, f := range applications {
		for track, seen := range f.memory.revisions {
			if revisions[trackedRevision{track, seen.Value}] < newest[track] {
				Prove{f, newest[track]}.meet(p)
			}
		}
	}
}

func (p *Pass) noticeRevisions(f *Facts) {
	revisions := map[string]Sighting{}
	for _, source := range f.Desired.Sources {
		if !f.Mode.AgentDecides() || !followsAutomatically(f.Policy, source) {
			continue
		}
		track := source.Track()
		seen := f.memory.revisions[track]
		if seen.Value != source.Revision {
			at := p.memory.revisions[trackedRevision{track, source.Revision}]
			if at <= seen.At { // The revision is new, or the track has gone back to it.
				at = p.memory.now
			}
			seen, f.memory.changedAt = Sighting{source.Revision, at}, max(f.memory.changedAt, at)
		}
		revisions[track] = seen
	}
	f.memory.revisions = revisions
}

// followsAutomatically is false for a source whose commits are all held. However often they land, they delay nothing.
func followsAutomatically(p *policy.Policy, source change.Source) bool {
	if p.Inspects() && !source.IsChart() && len(p.FileClaimants(source.Kinds())) > 0 {
		return true
	}
	return !slices.ContainsFunc(source.Kinds(), func(kind rule.Change) bool { return p.Holds(kind) })
}

// SpecIsNew reports whether the spec differs from the one that NoticeChanges has last seen.
func (f *Facts) SpecIsNew() bool { return f.memory.fingerprint != f.Fingerprint }

// RevisionSeenAt says when any Application of the target first desired the revision that a source of this one has.
// It is zero for a source that no automatic class follows.
func (f *Facts) RevisionSeenAt(source change.Source) PassNumber {
	return f.memory.revisions[source.Track()].At
}

// Outdate is the need to treat an Application as just changed, so that those which wait for it prove their statuses anew.
type Outdate struct{ Of *Facts }

func (o Outdate) meet(p *Pass) { o.Of.memory.changedAt = p.memory.now }
