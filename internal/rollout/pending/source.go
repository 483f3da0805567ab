package pending

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Source is a chart or a repository of an Application's whose revisions its waves finish one at a time.
type Source struct {
	change.Source
	// Key is that of State.Tracking.
	Key string
	// Classes claim its revisions, and all of them finish. Only inspected commits can have more than one.
	Classes   []*rule.RolloutClass
	Inspected bool
}

// trackingKey has the URL as it is written, because records keep it.
func trackingKey(source change.Source) string {
	return document.Digest(source.RepoURL + "\n" + source.Chart)
}

// SourcesOf lists them. It leaves out a repository that the sources follow at several branches.
func SourcesOf(f *evidence.Facts) []Source {
	if !f.Mode.AgentSyncs() || !slices.ContainsFunc(f.Policy.Classes, func(class rule.RolloutClass) bool { return class.Finishes() }) {
		return nil
	}
	var all []Source
	for _, source := range f.Desired.Sources {
		if slices.ContainsFunc(all, func(s Source) bool { return s.Origin() == source.Origin() }) {
			continue
		}
		var kinds []rule.Change
		followsOne := true
		for _, other := range f.Desired.Sources {
			if other.Origin() == source.Origin() {
				kinds, followsOne = append(kinds, other.Kinds()...), followsOne && other.Track() == source.Track()
			}
		}
		inspected := f.Policy.Inspects() && !source.IsChart()
		if classes := f.Policy.Finishers(kinds, inspected); followsOne && len(classes) > 0 {
			all = append(all, Source{source, trackingKey(source), classes, inspected})
		}
	}
	return all
}

// Tracker tells how far an Application has come with a Source.
type Tracker struct {
	Source
	record.Tracking
	// IsTracked is false until the record has Tracking for the source.
	IsTracked bool
	// Awaits is true while the Application has a revision of the source to deploy, or may have.
	Awaits bool
	// IsStuck is true if no automatic sync can stop at the revision that the wave is trying.
	IsStuck bool
	// IsJudging is true while it is not known whether that revision has anything for the Application.
	IsJudging bool

	baseline *change.Inputs
}

// TrackersOf returns one for each Source.
func TrackersOf(state *State, plan *Plan, f Facts) []Tracker {
	var trackers []Tracker
	for _, s := range SourcesOf(f.Facts) {
		t := Tracker{Source: s, baseline: f.Syncs.Baseline, IsStuck: slices.Contains(plan.stuck, s.Key)}
		if t.Tracking, t.IsTracked = state.Tracking[s.Key]; f.hasLeftPlaceOf(t.Tracking) {
			t.WaveRevision = record.WaveRevision{}
		}
		c := plan.pendingOf(s)
		t.IsJudging = slices.Contains(plan.judgingWave, s.Key)
		t.Awaits = c != nil && !c.IsInert() && !c.hasOnlyHeldFiles() || t.IsJudging
		trackers = append(trackers, t)
	}
	return trackers
}

// pendingOf returns the first change of a source's revision, or nil.
func (p *Plan) pendingOf(s Source) *Item {
	for _, c := range p.items {
		if c.Revision() != "" && c.Moves()[0].Before.Origin() == s.Origin() {
			return c
		}
	}
	return nil
}

func (c *Item) hasOnlyHeldFiles() bool {
	return c.verdict != nil && c.verdict.Automatic.Count == 0 && !c.released
}

// SourceIn returns the source as some inputs have it. They may be nil, and it is zero if they lack it.
func (t *Tracker) SourceIn(inputs *change.Inputs) change.Source {
	if inputs != nil {
		if i := slices.IndexFunc(inputs.Sources, func(s change.Source) bool { return s.Origin() == t.Origin() }); i >= 0 {
			return inputs.Sources[i]
		}
	}
	return change.Source{}
}

// IsIn reports whether a sync of some inputs, which may be nil, deploys a revision, or all that is automatic of it.
func (t *Tracker) IsIn(inputs *change.Inputs, revision string) bool {
	source := t.SourceIn(inputs)
	hasItsFiles := t.InspectedCommit == revision && t.AutomaticFiles == source.Files
	return revision != "" && (source.Revision == revision || hasItsFiles)
}

// Runs reports whether the Application has deployed a revision, or has nothing to deploy of it.
func (t *Tracker) Runs(revision string) bool {
	return t.IsIn(t.baseline, revision) || revision != "" && slices.Contains(t.Unaffected, abbreviate(revision))
}

// IsAhead reports whether the Application may run something newer than a revision, as after a person's sync.
func (t *Tracker) IsAhead(revision record.Revision) bool {
	return revision.Name != t.Revision && t.SyncedAt.After(revision.NewestAt)
}

// HasReached reports whether the Application Runs a revision, or IsAhead of it.
func (t *Tracker) HasReached(revision record.Revision) bool {
	return t.Runs(revision.Name) || t.IsAhead(revision)
}

// HasOutlived reports whether a revision is no longer desired, and the Application has Settled on it or on a newer one.
// Whatever that revision has for it was reverted, has failed or was rolled back, so it never deploys that.
func (t *Tracker) HasOutlived(revision record.Revision) bool {
	return revision.Name != t.Revision && (t.Settled.Name == revision.Name || t.Settled.NewestAt.After(revision.NewestAt))
}
