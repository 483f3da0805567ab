package decide

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Memory is what the passes over one target know beyond the stored records. Losing it is safe:
// everything then counts as just changed, and is proven again. The zero value is ready for use.
// It is not safe for concurrent use.
type Memory struct {
	now       tick
	sightings map[observed.Ref]*sighting
	// revisions says when each revision that an Application now targets was first seen.
	revisions map[trackedRevision]tick
	policy    string
	halts     map[string]bool
	// doubtedAt is when every Application last came into doubt: at the first pass, with a new policy,
	// or when a halt ended, since one that was halted may still target what failed.
	doubtedAt tick
}

func (m *Memory) noteHalts(halts map[string]bool) {
	for halt := range m.halts {
		if !halts[halt] {
			m.doubtedAt = m.now
		}
	}
	m.halts = halts
}

// tick counts passes. It orders what was seen and what was asked for without trusting any clock.
type tick uint64

const firstPass tick = 1

type trackedRevision struct{ track, revision string }

// sighting is the Memory of one Application or set.
type sighting struct {
	uid    string
	seenAt tick

	fingerprint string
	// revisions has the revision of each track that an automatic class follows, and when that was first seen.
	revisions map[string]datedRevision
	changedAt tick

	// asked is the refresh that Argo CD has yet to finish.
	asked *Refresh
	// provenAt says that the object reflects everything that was seen up to then.
	provenAt tick
	// refreshedAt is when the last finished refresh was requested.
	refreshedAt tick
	// running is the digest of the running sync's inputs, and runningAt is when they were first seen.
	running   string
	runningAt tick
	// reflects is the key of the last operation whose end the status is known to reflect.
	reflects string
	// awaited is what the application controller has had to do since awaitedSince.
	awaited      string
	awaitedSince time.Time

	// rerenderedAt is when the last finished hard refresh was requested, and rerendering is true while anyone's is under way.
	rerenderedAt tick
	rerendering  bool
	// render is the ID of the pending change of that kind, and renderAt is when it was first seen.
	render   string
	renderAt tick

	comparison comparison
	answers    map[Topic]*inquiry
	watching   watching
	rendered   knownRender
	diff       lastDiff
	// repairs counts those that have ended.
	repairs int
	// shown is the last status from a real comparison.
	shown *policy.Status
}

// knownRender spares rendering the baseline again for each commit.
type knownRender struct{ inputs, digest string }

// lastDiff spares most passes their dearest step, since a change waits through many.
type lastDiff struct {
	from, to  change.Inputs
	imageKeys []string
	changes   []change.Change
}

func (d *lastDiff) between(from, to change.Inputs, imageKeys []string) []change.Change {
	if !d.from.Equal(from) || !d.to.Equal(to) || !slices.Equal(d.imageKeys, imageKeys) {
		*d = lastDiff{from, to, imageKeys, change.Diff(from, to, imageKeys)}
	}
	return d.changes
}

type datedRevision struct {
	revision string
	at       tick
}

func (m *Memory) begin() {
	if m.sightings == nil {
		m.sightings = map[observed.Ref]*sighting{}
	}
	m.now++
}

func (m *Memory) end() {
	maps.DeleteFunc(m.sightings, func(_ observed.Ref, s *sighting) bool { return s.seenAt != m.now })
}

// sight returns the memory of an object, and notes a refresh that Argo CD has finished.
func (m *Memory) sight(ref observed.Ref, meta *observed.Meta) *sighting {
	s := m.sightings[ref]
	if s == nil || s.uid != meta.UID {
		s = &sighting{uid: meta.UID}
		m.sightings[ref] = s
	}
	s.seenAt = m.now
	if s.asked != nil && !meta.Refreshing {
		proves := s.asked.proves
		if ref.IsSet {
			// A pass of the set controller that began too early can consume one request.
			// So a request is known to be obeyed only when the next is consumed too.
			proves = s.refreshedAt
		}
		s.provenAt, s.refreshedAt = max(s.provenAt, proves), s.asked.at
		if s.asked.Hard {
			s.rerenderedAt = s.asked.at
		}
		if s.asked.after != "" {
			s.reflects = s.asked.after
		}
		s.asked = nil
	}
	return s
}
