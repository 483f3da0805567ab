package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// makeOffers records the exact changes that a person can approve. An offer keeps its ID only while it
// stays the same, so a change that goes away and comes back needs a new approval.
func (p *pass) makeOffers(a *app) {
	if !a.Compared || a.judging != nil {
		return
	}
	automatic := where(a.changes, (*pendingChange).isAutomatic)
	var offers []record.PendingApproval
	for _, class := range classesOf(automatic) {
		if len(class.Waves) == 0 || len(a.waves) != 1 || !class.Waves[a.wave()].Approval {
			continue
		}
		changes := where(automatic, func(c *pendingChange) bool { return slices.Contains(c.classes, class) })
		var ids []string
		for _, c := range changes {
			ids = append(ids, c.IDs...)
		}
		approval := record.PendingApproval{Class: class.Name, Wave: a.waveName(), Change: document.Digest(ids), Summary: summarise(changes)}
		approval.ID = document.Digest(a.UID, a.ResourceVersion, approval.Class, approval.Wave, approval.Change)
		for _, standing := range a.record.PendingApprovals {
			sameChange := standing.Change == approval.Change
			if standing.SourcesOnly {
				sourceIDs := a.Desired.SourceIDs()
				sameChange = standing.Change == document.Digest(where(ids, func(id string) bool { return slices.Contains(sourceIDs, id) }))
			}
			if standing.Class == approval.Class && standing.Wave == approval.Wave && sameChange {
				approval.ID = standing.ID
			}
		}
		offers = append(offers, approval)
	}
	a.record.PendingApprovals = offers
}

func (p *pass) checkApproval(a *app, class *rule.RolloutClass) *explanation {
	if len(class.Waves) == 0 {
		return nil
	}
	wave := class.Waves[a.wave()]
	if wave.MaxUpdate.Holds() {
		return because(status.WaveClosed, "wave %s has max_update 0; sync the Application in Argo CD, or raise the limit", wave.Name)
	}
	approved := func(approval record.PendingApproval) bool {
		return approval.Class == class.Name && p.isApproved(approval)
	}
	if wave.Approval && !slices.ContainsFunc(a.record.PendingApprovals, approved) {
		return because(status.AwaitingApproval, "run: argosync approve %s --wave %s", p.own.Ref.Name, wave.Name)
	}
	return nil
}

func (p *pass) isApproved(approval record.PendingApproval) bool {
	if p.approved == nil {
		p.approved = map[string]bool{}
		for _, approval := range p.own.Commands.Approvals {
			for _, id := range approval.IDs {
				p.approved[id] = true
			}
		}
	}
	return p.approved[approval.ID]
}
