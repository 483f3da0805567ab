package pending

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Under a class that finishes, each wave takes one revision at a time, which package waves picks. An Application's
// pending chart or commit is then cut at that revision, and the rest is deferred.

// unaffectedKept bounds Tracking.Unaffected, and abbreviated is the length of its entries.
const (
	unaffectedKept = 64
	abbreviated    = 12
)

func abbreviate(commit string) string { return commit[:min(len(commit), abbreviated)] }

func withUnaffected(t record.Tracking, commit string) record.Tracking {
	t.Unaffected = list.Last(list.With(t.Unaffected, abbreviate(commit)), unaffectedKept)
	return t
}

func (d *draft) track(key string, t record.Tracking) { d.State = withTracking(d.State, key, t) }

func withTracking(state State, key string, t record.Tracking) State {
	state.Tracking = maps.Clone(state.Tracking)
	state.Tracking[key] = t
	return state
}

// MoveWave stores the revision that an Application's wave has come to. It counts from the next pass.
func MoveWave(state State, key string, revision record.WaveRevision) State {
	t := state.Tracking[key]
	t.WaveRevision = revision
	return withTracking(state, key, t)
}

// trackDeployment takes note of a sync that has succeeded, with the baseline before it.
func trackDeployment(state State, before *change.Inputs, attempt *record.Attempt, f *evidence.Facts) State {
	isStart := state.Start != nil && attempt.Purpose == record.Rollout
	for _, s := range SourcesOf(f) {
		tracking, isTracked := state.Tracking[s.Key]
		if !isTracked {
			continue
		}
		t := Tracker{Source: s, Tracking: tracking}
		deployed := t.SourceIn(&attempt.Inputs).Revision
		isOfWave := deployed == t.Trying.Name || t.IsIn(&attempt.Inputs, t.Trying.Name)
		if deployed != t.SourceIn(before).Revision && !isOfWave && attempt.Purpose != record.Rollback {
			tracking.SyncedAt = f.Now
		}
		if isStart && deployed != s.Revision { // It starts behind, and catches up with its wave's revision.
			tracking.SyncedAt = time.Time{}
		}
		tracking.Unaffected = nil // Those were judged beside other inputs.
		state = withTracking(state, s.Key, tracking)
	}
	return state
}

func (f Facts) placeName() string { return f.Group + "/" + f.WaveName }

// hasLeftPlaceOf is true if the Application has changed wave or group. What the old wave has tried or passed says nothing of the new one.
func (f Facts) hasLeftPlaceOf(t record.Tracking) bool {
	return t.Place != "" && f.IsPlaced() && t.Place != f.placeName()
}

// followWaves keeps a Tracking for each Source, and no other.
func (d *draft) followWaves() {
	var tracking map[string]record.Tracking
	trying := ""
	for _, s := range SourcesOf(d.Evidence()) {
		t, isTracked := d.State.Tracking[s.Key]
		if !isTracked {
			t.SyncedAt = d.Now
		}
		if d.hasLeftPlaceOf(t) {
			t.WaveRevision = record.WaveRevision{}
		}
		if d.IsPlaced() {
			t.Place = d.placeName()
		}
		if !d.Syncs.New {
			t = d.withDesired(t, s)
		}
		if tracking == nil {
			tracking = map[string]record.Tracking{}
		}
		tracking[s.Key], trying = t, trying+t.Trying.Name
	}
	d.State.Tracking, d.Memory.trying = tracking, d.Memory.trying.See(trying, d.PassNumber())
}

// withDesired takes note of the revision that is desired of a source.
func (d *draft) withDesired(t record.Tracking, s Source) record.Tracking {
	switch c := d.Plan.pendingOf(s); {
	case c == nil:
	case c.IsInert() || c.hasOnlyHeldFiles():
		t = withUnaffected(t, c.Revision())
	case c.IsUnjudged() || d.awaitsRejectedComparison() && !s.Inspected:
		return t
	case c.IsRejected() || c.hasFilesAmong(d.State.Rejected.IDs) || c.hasFilesAmong(d.filesThatFailed()):
	default:
		t.Unsettled = true
		return t
	}
	if t.Unsettled || t.Settled.Name != s.Revision {
		t.Settled, t.Unsettled = record.Revision{Name: s.Revision, NewestAt: d.Now}, false
	}
	return t
}

// filesThatFailed has the ID of the automatic files of each source of the last sync, if that has failed.
func (d *draft) filesThatFailed() (ids []string) {
	for _, source := range d.Syncs.Attempt.Inputs.Sources {
		if d.Syncs.Attempt.HasFailed() && source.Files != "" {
			ids = append(ids, source.Files)
		}
	}
	return ids
}

// cutAtWaves cuts the automatic change of some sources at the revision that the wave is trying.
func (d *draft) cutAtWaves(isDue func(Source) bool) {
	if len(d.State.Tracking) == 0 || d.Plan.items.BringAll() {
		return
	}
	for _, t := range TrackersOf(&d.State, &d.Plan, d.Facts) {
		switch c := d.Plan.pendingOf(t.Source); {
		case !isDue(t.Source) || c == nil || c.releasedIn != nil:
		case !t.Awaits:
			d.judgeSkippedCommit(c, t)
		case c.IsUnjudged() && !t.Apart && !t.HasOutlived(t.Trying):
			d.findRevert(c, t) // Its questions need not wait for the others.
		case !c.IsAutomatic():
		case t.Apart:
			d.note("on_newer cannot finish it, because the Applications follow different repositories, branches or versions")
		case t.HasOutlived(t.Trying):
			d.judgeSkippedCommit(c, t)
			d.cutAtWave(c, t)
		default:
			d.cutUnlessReverted(c, t)
		}
	}
}

func (d *draft) cutAtWave(c *Item, t Tracker) {
	first := c
	if t.Trying.Name == t.Revision {
		d.noteFiles(t, c.verdict)
	} else if at, isDue := d.pointOfWave(c, t); isDue {
		rest := Deferred
		if at.Files != nil && slices.Contains(c.IDs, at.Files.ID) { // The later commits leave the automatic files alone.
			rest = Inert
		}
		d.Plan, first = d.Plan.Cut(c, at, Automatic, rest, d.State.Rejected.IDs)
	} else if first = nil; !c.Tied { // Otherwise it waits for a person, whichever revision the wave comes to.
		d.Plan = d.Plan.with(c, c.as(Deferred))
	}
	if first != nil {
		ofWave := *first
		ofWave.ofWave, d.Plan = true, d.Plan.with(first, &ofWave)
	}
}

// judgeSkippedCommit is for an Application that has had nothing to deploy of a newer commit, and has never desired its wave's.
// That commit may have had a change for it which a later one has taken back. If not, the Application is unaffected by it.
func (d *draft) judgeSkippedCommit(c *Item, t Tracker) {
	skipped := t.Trying.Name
	if d.Required || t.Apart || skipped == "" || c.Part != change.Commit || t.HasReached(t.Trying) {
		return
	}
	var isOpen bool
	if t.Inspected {
		_, isOpen = d.inspectWaveRevision(c, t)
	} else {
		pair := d.pairOf("the commit of its wave "+t.Key, c.Change)
		pair.After = pair.After.At(c.Change, skipped)
		found := d.compare(pair)
		if found.IsSame() || found.Likeness == manifest.EqualButSecrets {
			d.track(t.Key, withUnaffected(t.Tracking, skipped))
		}
		isOpen = found.Likeness == manifest.Unknown
	}
	if isOpen {
		d.Plan.judgingWave = list.With(d.Plan.judgingWave, t.Key)
	}
}

// pointOfWave returns where a sync of the wave's revision stops, if the Application has such a sync to make.
func (d *draft) pointOfWave(c *Item, t Tracker) (at change.Point, isDue bool) {
	if at.Revision = t.Trying.Name; at.Revision == "" || t.HasReached(t.Trying) || t.HasOutlived(t.Trying) {
		return at, false
	}
	if !t.Inspected {
		return at, true
	}
	at.Files, _ = d.inspectWaveRevision(c, t)
	return at, at.Files != nil
}

// inspectWaveRevision returns the verdict on the way to the wave's revision, or nil if no sync is to stop there.
// isOpen is true while that is not known.
func (d *draft) inspectWaveRevision(c *Item, t Tracker) (_ *change.Verdict, isOpen bool) {
	inputs := d.Desired.At(c.Change, t.Trying.Name)
	if t.Commits.Subject != subjectOfVerdicts(d.Facts, inputs) {
		found, receipt := d.askVerdicts(evidence.Commits.For(t.Key), inputs)
		if receipt.Lasting {
			d.note(explainUnread(t.Trying.Name, receipt).Message)
			d.Plan.stuck = list.With(d.Plan.stuck, t.Key)
		}
		if !receipt.IsAnswered() {
			return nil, !receipt.Lasting
		}
		t.Commits = found
		d.track(t.Key, t.Tracking)
	}
	v := verdictOn(c.Change, t.Commits.Verdicts)
	switch {
	case v == nil || v.Automatic.Count == 0:
		d.track(t.Key, withUnaffected(t.Tracking, t.Trying.Name))
		return nil, false
	case v.Held.Count > 0 && v.Split == nil:
		d.Plan.stuck = list.With(d.Plan.stuck, t.Key)
		return nil, false
	}
	d.noteFiles(t, v)
	return v, false
}

// noteFiles remembers which automatic files a sync of the wave's revision has, if there is a verdict on it.
func (d *draft) noteFiles(t Tracker, v *change.Verdict) {
	if v != nil && (t.InspectedCommit != t.Trying.Name || t.AutomaticFiles != v.ID) {
		t.InspectedCommit, t.AutomaticFiles = t.Trying.Name, v.ID
		d.track(t.Key, t.Tracking)
	}
}

// trackedVerdicts are those on the way to the wave's revision of a source.
func trackedVerdicts(state *State, source change.Source) []change.Verdict {
	if len(state.Tracking) == 0 {
		return nil
	}
	return state.Tracking[trackingKey(source)].Commits.Verdicts
}

// idsOfWave are those of the revisions that the wave is trying, so that a rollback of one holds although a newer one is desired.
func (d *draft) idsOfWave() []string {
	if len(d.State.Tracking) == 0 {
		return nil
	}
	sources := slices.Clone(d.Desired.Sources)
	for i, source := range sources {
		first := sources[slices.IndexFunc(sources, func(other change.Source) bool { return other.Origin() == source.Origin() })]
		sources[i].Revision = cmp.Or(d.State.Tracking[trackingKey(first)].Trying.Name, source.Revision)
	}
	return append(d.Desired.WithSources(sources).SourceIDs(), d.filesOfWave()...)
}

// filesOfWave are the IDs of the automatic files of those revisions, where they have been inspected.
func (d *draft) filesOfWave() []string {
	var ids []string
	for _, t := range d.State.Tracking {
		if t.InspectedCommit != "" && t.InspectedCommit == t.Trying.Name {
			ids = append(ids, t.AutomaticFiles)
		}
	}
	return ids
}
