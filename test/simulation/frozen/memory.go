package frozen

import (
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Memory is what the passes over one target know beyond the stored records. Losing it is safe:
// everything then counts as just changed, and is proven again. The zero value is ready for use.
// It is not safe for concurrent use.
type Memory struct {
	now     passNumber
	objects map[observed.Ref]*objectMemory
	// revisions says when each revision that an Application now desires was first seen.
	revisions map[trackedRevision]passNumber
	policy    string
	halts     map[string]bool
	// staleSince is when every status last stopped being evidence: at the first pass, with a new policy,
	// or when a halt ended, since one that was halted may still desire what failed.
	staleSince passNumber
}

func (m *Memory) noteHalts(halts map[string]bool) {
	for halt := range m.halts {
		if !halts[halt] {
			m.staleSince = m.now
		}
	}
	m.halts = halts
}

// passNumber counts passes. It orders what was seen and what was asked for without trusting any clock.
type passNumber uint64

const firstPass passNumber = 1

type trackedRevision struct{ track, revision string }

// objectMemory is the Memory of one Application or set.
type objectMemory struct {
	uid    string
	seenAt passNumber

	fingerprint string
	// revisions has the revision of each track that an automatic class follows, and when that was first seen.
	revisions map[string]datedRevision
	changedAt passNumber

	// requested is the refresh that Argo CD has yet to finish.
	requested *Refresh
	// provenAt says that the object reflects everything that was seen up to then.
	provenAt passNumber
	// refreshedAt is when the last finished refresh was requested.
	refreshedAt passNumber
	// running is the digest of the running sync's inputs, and runningAt is when they were first seen.
	running   string
	runningAt passNumber
	// reflects is the key of the last operation whose end the status is known to reflect.
	reflects string
	// awaited is what the application controller has had to do since awaitedSince.
	awaited      string
	awaitedSince time.Time
	// wait is the reason and the message that the status has had since waitSince, if that should take a moment.
	wait      string
	waitSince time.Time
	// dueSince is set by each pass in which a sync waits for treeGate, to when it began to.
	dueSince time.Time
	// appliedAt is when the last sync or repair ended. The status forgets a repair.
	appliedAt time.Time
	// followedCRDAt is by the agent's clock, so that Argo CD's cannot make those refreshes more frequent.
	followedCRDAt time.Time

	// rerenderedAt is when the last finished hard refresh was requested, and rerendering is true while anyone's is under way.
	rerenderedAt passNumber
	rerendering  bool
	// render is the ID of the pending change of that kind, and renderAt is when it was first seen.
	render   string
	renderAt passNumber

	// trying is the digest of the revisions that its wave is trying, and steppedAt is when they were first seen.
	trying    string
	steppedAt passNumber

	comparison  comparison
	queries     map[Topic]*queryMemory
	watching    watching
	polling     polling
	renderCheck renderCheck
	rendered    knownRender
	diff        lastDiff
	// repairs counts those that have ended.
	repairs int
	// failedComparisons counts the passes in which Argo CD could not compare the Application.
	failedComparisons int
	// shown is the last status from a real comparison.
	shown *status.Status
}

// knownRender spares rendering the baseline again for each commit.
type knownRender struct{ inputs, digest string }

// lastDiff spares most passes their dearest step, since a change waits through many.
type lastDiff struct {
	from, to  change.Inputs
	imageKeys []string
	changes   []change.Change
}

// between returns the same diff if it is of these inputs, and otherwise works one out.
func (d *lastDiff) between(from, to change.Inputs, imageKeys []string) lastDiff {
	if d.from.Equal(from) && d.to.Equal(to) && slices.Equal(d.imageKeys, imageKeys) {
		return *d
	}
	return lastDiff{from, to, imageKeys, change.Diff(from, to, imageKeys)}
}

type datedRevision struct {
	revision string
	at       passNumber
}

func (m *Memory) begin() {
	if m.objects == nil {
		m.objects = map[observed.Ref]*objectMemory{}
	}
	m.now++
}

func (m *Memory) end() {
	maps.DeleteFunc(m.objects, func(_ observed.Ref, s *objectMemory) bool { return s.seenAt != m.now })
}

// of returns the memory of an object, and notes a refresh that Argo CD has finished.
func (m *Memory) of(ref observed.Ref, meta *observed.Meta) *objectMemory {
	s := m.objects[ref]
	if s == nil || s.uid != meta.UID {
		s = &objectMemory{uid: meta.UID}
		m.objects[ref] = s
	}
	s.seenAt = m.now
	if s.requested != nil && !meta.Refreshing {
		proves := s.requested.proves
		if ref.IsSet {
			// A pass of the set controller that began too early can consume one request.
			// So a request is known to be obeyed only when the next is consumed too.
			proves = s.refreshedAt
		}
		s.provenAt, s.refreshedAt = max(s.provenAt, proves), s.requested.at
		if s.requested.Hard {
			s.rerenderedAt = s.requested.at
		}
		if s.requested.after != "" {
			s.reflects = s.requested.after
		}
		s.requested = nil
	}
	return s
}
