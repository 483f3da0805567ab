package evidence

import (
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// PassNumber counts the passes over one target. It orders what was seen and what was asked for without trusting any clock.
type PassNumber uint64

// FirstPass is the one after a start of the agent. What it sees may have been so for long.
const FirstPass PassNumber = 1

// A Sighting is a value with the pass that first saw it.
type Sighting struct {
	Value string
	At    PassNumber
}

// See returns the sighting of a value in a pass, which is the same one if the value has not changed.
func (s Sighting) See(value string, now PassNumber) Sighting {
	if s.Value == value {
		return s
	}
	return Sighting{value, now}
}

// Memory is what the passes over one target have asked for and heard. Losing it is safe: everything then counts as
// just changed, and is proven again. The zero value is ready for use. It is not safe for concurrent use.
type Memory struct {
	now     PassNumber
	objects map[observed.Ref]*object
	// revisions says when each revision that an Application now desires was first seen.
	revisions map[trackedRevision]PassNumber
	policy    string
	halts     map[string]bool
	// staleSince is when every status last stopped being evidence.
	staleSince PassNumber
	census     censusMemory
}

// object is the Memory of one Application or set.
type object struct {
	uid    string
	seenAt PassNumber

	fingerprint string
	// revisions has the revision of each track that an automatic class follows.
	revisions map[string]Sighting
	changedAt PassNumber

	// requested is the refresh that Argo CD has yet to finish.
	requested *Refresh
	provenAt  PassNumber
	// refreshedAt is when the last finished refresh was requested, and renderedAt the same for a hard one.
	refreshedAt, renderedAt PassNumber
	// rendering is true while anyone's hard refresh is under way.
	rendering bool
	// reflects is the key of the last operation whose end the status is known to reflect.
	reflects string
	// running has the digest of the inputs of a sync that is not the agent's.
	running Sighting

	// appliedAt is when the last sync or repair ended. The status forgets a repair.
	appliedAt time.Time
	// followedCRDAt is by the agent's clock, so that Argo CD's cannot make those refreshes more frequent.
	followedCRDAt time.Time

	presence    presence
	comparison  comparison
	lastRefresh lastRefresh
	slots       map[string]*slot
	watching    watching
	polling     polling
	// rendered spares rendering the baseline again for each commit.
	rendered knownRender
}

// of returns the memory of an object, and notes a refresh that Argo CD has finished.
func (m *Memory) of(ref observed.Ref, meta *observed.Meta) *object {
	o := m.objects[ref]
	if o == nil || o.uid != meta.UID {
		o = &object{uid: meta.UID}
		m.objects[ref] = o
	}
	o.seenAt = m.now
	if o.requested != nil && !meta.Refreshing {
		o.finishRefresh()
	}
	return o
}
