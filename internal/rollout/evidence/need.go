package evidence

import (
	"cmp"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/clock"
)

// A Need is something that a step lacks: a refresh, a reply or a later pass. It is only data, and does nothing until
// Pass.Meet takes it. The nil Need asks for nothing.
type Need interface{ meet(*Pass) }

// Needs are taken in order.
type Needs []Need

// Add appends those that are not nil.
func (n *Needs) Add(needs ...Need) {
	for _, need := range needs {
		if need != nil {
			*n = append(*n, need)
		}
	}
}

// HasPassed reports whether a moment has come, and adds the need to wake at it if not.
func (n *Needs) HasPassed(moment, now time.Time) bool {
	if now.Before(moment) {
		n.Add(WakeAt(moment))
	}
	return !now.Before(moment)
}

// WakeAt is the need for a pass at a moment.
type WakeAt time.Time

func (w WakeAt) meet(p *Pass) {
	if moment := time.Time(w); p.requests.Wake.IsZero() || moment.Before(p.requests.Wake) {
		p.requests.Wake = moment
	}
}

// Demand is evidence that is wanted of each of many Applications. Its zero fields ask for nothing.
type Demand struct {
	// ProvenSince is the pass that each status should reflect, and RenderedSince that after which each should be rendered anew.
	ProvenSince, RenderedSince PassNumber
	// TreesSince is the moment after which the health that Missing hides should have been read.
	TreesSince time.Time
	// AskEvery is how old the answers of their clusters, and those reads, may get.
	AskEvery time.Duration
}

// Raise is the need to make a demand at least as strict as another. Many Applications can wait for the same many, so
// their needs are summed up like this, and the owner of the total asks each Application once.
type Raise struct {
	Total *Demand
	To    Demand
}

func (r Raise) meet(*Pass) {
	total, to := r.Total, r.To
	total.ProvenSince, total.RenderedSince = max(total.ProvenSince, to.ProvenSince), max(total.RenderedSince, to.RenderedSince)
	total.TreesSince = clock.Latest(total.TreesSince, to.TreesSince)
	if to.AskEvery > 0 {
		total.AskEvery = min(cmp.Or(total.AskEvery, to.AskEvery), to.AskEvery)
	}
}
