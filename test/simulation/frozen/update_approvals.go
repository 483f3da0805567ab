package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// listApprovals records the exact changes that a person can approve. A pending approval keeps its ID only while it
// stays the same, so a change that goes away and comes back needs a new approval.
func (u update) listApprovals() {
	if !u.Compared || u.judging != nil {
		return
	}
	automatic := u.automaticChanges()
	var approvals []record.PendingApproval
	for _, class := range classesOf(automatic) {
		if len(class.Waves) > 0 && u.isPlaced() && class.Waves[u.wave()].Approval {
			claimed := where(automatic, func(c *pendingChange) bool { return slices.Contains(c.classes, class) })
			approvals = append(approvals, u.approvalOf(class, claimed))
		}
	}
	u.record.PendingApprovals = approvals
}

func (a *app) approvalOf(class *rule.RolloutClass, changes []*pendingChange) record.PendingApproval {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.IDs...)
	}
	approval := record.PendingApproval{Class: class.Name, Wave: a.waveName(), Change: document.Digest(ids), Keys: keysOf(changes), Summary: summarise(changes)}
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
	return approval
}
