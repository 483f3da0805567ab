package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// makeOffers records the exact changes that a person can approve. An offer keeps its ID only while it
// stays the same, so a change that goes away and comes back needs a new approval.
func (p *pass) makeOffers(a *app) {
	if !a.Compared || a.judging != nil {
		return
	}
	automatic := where(a.changes, (*pending).isAutomatic)
	var offers []record.Offer
	for _, class := range classesOf(automatic) {
		if len(class.Waves) == 0 || len(a.waves) != 1 || !class.Waves[a.wave()].Approval {
			continue
		}
		changes := where(automatic, func(c *pending) bool { return slices.Contains(c.classes, class) })
		var ids []string
		for _, c := range changes {
			ids = append(ids, c.IDs...)
		}
		offer := record.Offer{Class: class.Name, Wave: a.waveName(), Change: document.Digest(ids), Summary: summarise(changes)}
		offer.ID = document.Digest(a.UID, a.ResourceVersion, offer.Class, offer.Wave, offer.Change)
		for _, standing := range a.record.Offers {
			sameChange := standing.Change == offer.Change
			if standing.SourcesOnly {
				sourceIDs := a.Target.SourceIDs()
				sameChange = standing.Change == document.Digest(where(ids, func(id string) bool { return slices.Contains(sourceIDs, id) }))
			}
			if standing.Class == offer.Class && standing.Wave == offer.Wave && sameChange {
				offer.ID = standing.ID
			}
		}
		offers = append(offers, offer)
	}
	a.record.Offers = offers
}

func (p *pass) checkApproval(a *app, class *rule.RolloutClass) *verdict {
	if len(class.Waves) == 0 {
		return nil
	}
	wave := class.Waves[a.wave()]
	if wave.MaxUpdate.Holds() {
		return because(policy.WaveClosed, "wave %s has max_update 0; sync the Application in Argo CD, or raise the limit", wave.Name)
	}
	approved := func(offer record.Offer) bool { return offer.Class == class.Name && p.isApproved(offer) }
	if wave.Approval && !slices.ContainsFunc(a.record.Offers, approved) {
		return because(policy.AwaitingApproval, "run: argosync approve %s --wave %s", p.own.Ref.Name, wave.Name)
	}
	return nil
}

func (p *pass) isApproved(offer record.Offer) bool {
	if p.approved == nil {
		p.approved = map[string]bool{}
		for _, approval := range p.own.Commands.Approvals {
			for _, id := range approval.Offers {
				p.approved[id] = true
			}
		}
	}
	return p.approved[offer.ID]
}
