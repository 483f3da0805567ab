package pending

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
)

// comparedStops bounds how many of the commits that have failed or were rejected each new one is compared with.
const comparedStops = 3

// Stop is a verdict of the ledger's against a pending change, with the cause that makes it count for this Application.
type Stop struct {
	*ledger.Verdict
	Cause ledger.Cause
	// Resembles is true of another commit than the verdict's, which deploys the same here. It may differ where that has failed.
	Resembles bool
}

// applyStops finds the verdicts against each change. One that this Application has rolled back is rejected again.
func (d *draft) applyStops() {
	if len(d.Stops) == 0 || !d.Mode.AgentDecides() {
		return
	}
	for _, c := range d.Plan.Where(func(c *Item) bool { return !c.IsInert() && !c.IsUnjudged() }) {
		stopped, exact := *c, d.Stops.On(c.Marks())
		for _, v := range exact {
			if cause := d.causeAgainst(v); cause != nil {
				stopped.stops = append(stopped.stops, Stop{Verdict: v, Cause: *cause})
			}
		}
		if len(exact) == 0 && c.IsCommit() && c.MayShip() && !d.Required {
			var found evidence.Finding
			if stopped.stops, found = d.resembling(c); found.Likeness == manifest.Unknown {
				d.awaitComparison(c, found, "whether the new commit brings back one that has failed or was rolled back")
				continue
			}
		}
		for _, stop := range stopped.stops {
			if stop.Rejected && stop.Cause.Application == d.Name.Name && !stopped.rejected {
				stopped.rejected, d.State = true, RejectForRollback(d.State, []change.Change{c.Change}, d.Desired, stop.Stamp)
			}
		}
		d.Plan = d.Plan.with(c, &stopped)
	}
}

// causeAgainst returns why a verdict counts for the Application, or nil. A rejection counts in every wave, and a failure from its own on.
func (d *draft) causeAgainst(v *ledger.Verdict) *ledger.Cause {
	own, attempt := v.CauseOf(d.Name.Name), &d.Syncs.Attempt
	// The gates of the Application's own failure say what it may try next. A fix may need the same change beside it.
	isTrying := !v.Rejected && attempt.Unfinished() && attempt.Changes.HaveAny(v.Marks)
	switch {
	case isTrying && (own == nil || !own.Gone), own != nil && own.Retried:
		return nil
	case own != nil:
		return own
	}
	for i, cause := range v.Causes {
		wave := d.Policy.WaveNamed(cause.Wave)
		if v.Widespread || cause.StopsOthers() && (v.Rejected || !d.IsPlaced() || wave <= d.Wave()) {
			return &v.Causes[i]
		}
	}
	return nil
}

// resembling compares a commit with the last few that a revert could bring back. Where nothing can tell them apart,
// as with a random field and no access to Git, a rejection counts. One that Argo CD refuses to render is another.
func (d *draft) resembling(c *Item) (stops []Stop, awaited evidence.Finding) {
	recent := list.Where(d.Stops, func(v *ledger.Verdict) bool {
		isRunning := d.Syncs.Baseline != nil && slices.Contains(d.Syncs.Baseline.Marks(), v.Key.Mark())
		return v.Key.Subject() == c.Key().Subject() && !isRunning && d.causeAgainst(v) != nil
	})
	awaited.Likeness = manifest.Different
	for i, v := range list.Last(recent, comparedStops) {
		switch found := d.compare(d.pairWith(fmt.Sprint("stopped commit ", i), c, v.Key.Revision)); {
		case found.IsChange(), found.Likeness == manifest.Unrendered && (found.IsRefused || d.Mode.Offline):
		case found.IsOpen():
			awaited, awaited.Likeness = found, manifest.Unknown
		case found.IsSame(), v.Rejected:
			stops = append(stops, Stop{v, *d.causeAgainst(v), true})
		}
	}
	return stops, awaited
}
