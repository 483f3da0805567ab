package evidence

import (
	"maps"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Pass gathers the evidence for one decision about a target.
type Pass struct {
	memory *Memory
	now    time.Time
	// readOnly is true if the pass may request no refresh.
	readOnly bool
	// refreshing has the objects that the pass has requested a refresh of.
	refreshing map[observed.Ref]bool
	requests   Requests
}

// Requests are what a pass wants done, so that a later one knows more.
type Requests struct {
	Refreshes []Refresh
	Probes    []Probe
	Queries   []Query
	Watches   []Watch
	Polls     []Poll
	// Wake is when to decide again even if nothing changes, or the zero time.
	Wake time.Time
}

// Begin starts a pass. One that is read-only writes to no Application and no set.
func (m *Memory) Begin(now time.Time, readOnly bool) *Pass {
	if m.objects == nil {
		m.objects = map[observed.Ref]*object{}
	}
	m.now++
	return &Pass{memory: m, now: now, readOnly: readOnly, refreshing: map[observed.Ref]bool{}}
}

// Recall joins the facts of an Application with what earlier passes have heard of it and of its set, which may be nil.
// It must come before any other use of the facts.
func (p *Pass) Recall(f *Facts, set *observed.Set) {
	f.pass, f.Now, f.memory = p, p.now, p.memory.of(observed.Ref{Name: f.Name}, &f.Meta)
	for _, s := range f.memory.slots {
		if s.receipt.Arrived && s.receipt.SeenAt.IsZero() {
			s.receipt.SeenAt = p.now
		}
	}
	if f.set, f.setProvenAt = set, p.memory.now; set != nil {
		f.setProvenAt = p.memory.of(f.Target, &set.Meta).provenAt
	}
}

// Meet takes the needs in order.
func (p *Pass) Meet(needs ...Need) {
	for _, need := range needs {
		if need != nil {
			need.meet(p)
		}
	}
}

// End returns what the needs have come to, and forgets the objects that the pass has not recalled.
func (p *Pass) End() Requests {
	maps.DeleteFunc(p.memory.objects, func(_ observed.Ref, o *object) bool { return o.seenAt != p.memory.now })
	return p.requests
}
