package decide

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// approvalGate is closed in a wave that needs a person: one with approval, or with max_update 0.
// A command approves all that a class has pending, and a rule approves one revision.
type approvalGate struct{}

func (approvalGate) stage() stage { return forChange }

func (approvalGate) check(s *survey, on subject) *explanation {
	a := on.app
	isApproved := func(pending record.PendingApproval) bool {
		return pending.Class == on.class.Name && s.approved[pending.ID]
	}
	switch need := policy.NeedOf(on.class, a.wave()); {
	case need == policy.NeedsSync:
		return because(status.WaveClosed, "wave %s has max_update 0; sync the Application in Argo CD, or raise the limit", a.waveName())
	case a.policy().ApprovalOf(a.waveName(), on.change.Revision()) != nil:
	case need == policy.NeedsApproval && !slices.ContainsFunc(a.record.PendingApprovals, isApproved):
		return because(status.AwaitingApproval, "run: argosync approve %s --wave %s", s.own.Ref.Name, a.waveName())
	}
	return nil
}
