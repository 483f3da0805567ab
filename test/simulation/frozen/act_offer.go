package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// makeOffer records what a person can release, since the status could be forged. While the pending changes
// are not known the last offer stays, and a release of that is held against them once they are.
func (p *pass) makeOffer(a *app, current state) {
	if current.name == unreadable || !a.Compared || a.has((*pendingChange).isUnjudged) {
		return
	}
	if a.record.Offer = nil; !a.policy().AgentSyncs() || a.lacksBaseline() {
		return
	}
	var offer record.Offer
	held := where(a.changes, func(c *pendingChange) bool { return (c.manual || c.releasedIn != nil) && !c.inert && !c.rejected })
	var automatic []*pendingChange
	if current.reason == status.Guarded && current.deletion == nil {
		offer.Guarded, offer.Unjudged = current.message, current.unjudged
	}
	if offer.Guarded != "" || a.has((*pendingChange).mayBeAutomatic) && p.hasFreeze() {
		automatic = where(a.changes, func(c *pendingChange) bool {
			// A guard has judged the step. An urgent fix is the newest revision, which may overtake that.
			isBeside := c.deferred && offer.Guarded != "" || c.isStep && offer.Guarded == "" && !a.Desired.Has(c.Change)
			return c.mayBeAutomatic() && c.releasedIn == nil && !isBeside
		})
	}
	if len(held)+len(automatic) > 0 {
		offer.Held, offer.Automatic = shipmentOf(held), shipmentOf(automatic)
		offer.Revisions = a.inputsWith(slices.Concat(held, automatic)).Revisions()
		for _, c := range held {
			offer.Claims = append(offer.Claims, c.Claims...)
		}
		a.record.Offer = &offer
	}
}

// hasFreeze reports whether one is in force for any wave, and asks for a pass when the next begins.
func (p *pass) hasFreeze() bool {
	inForce := false
	for _, freeze := range p.own.Policy.Freezes {
		if from := freeze.From.Value(); p.Now.Before(from) {
			p.wakeAt(from)
		}
		inForce = inForce || freeze.InForce(p.Now)
	}
	return inForce
}

func shipmentOf(changes []*pendingChange) record.Shipment {
	var shipment record.Shipment
	for _, c := range changes {
		shipment.IDs = append(shipment.IDs, c.IDs...)
	}
	if len(changes) > 0 {
		shipment.Summary = summarise(changes)
	}
	return shipment
}
