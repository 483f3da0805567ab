package frozen

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// approvalGate is closed in a wave that needs a person: one with approval, or with max_update 0.
// A command approves all that a class has pending, and a rule approves one revision of one chart or repository.
type approvalGate struct{}

func (approvalGate) stage() stage { return forChange }

func (approvalGate) check(s *survey, on subject) *explanation {
	a := on.app
	isApproved := func(pending record.PendingApproval) bool {
		return pending.Class == on.class.Name && s.approved[pending.ID]
	}
	need := policy.NeedOf(on.class, a.wave())
	if need == policy.NeedsSync {
		return because(status.WaveClosed, "wave %s has max_update 0; sync the Application in Argo CD, or raise the limit", a.waveName())
	}
	if need != policy.NeedsApproval || slices.ContainsFunc(a.record.PendingApprovals, isApproved) {
		return nil
	}
	brought, approvals := on.change.Brings(), s.own.approvals
	if approvals.Of(a.waveName(), brought) != nil {
		return nil
	}
	approve := status.Run("argosync approve %s --wave %s", s.own.Ref.Name, a.waveName())
	if unclear := approvals.Listing(a.waveName(), brought); unclear != nil {
		return because(status.AwaitingApproval, "rule %s may mean another chart or repository of the wave", unclear.Name).withNext(approve.After("set its source, or"))
	}
	return because(status.AwaitingApproval, "").withNext(approve)
}

// desiredIn lists the sources of the Applications that a wave selects.
func (t *target) desiredIn(wave string) []rule.Artifact {
	position := slices.IndexFunc(t.Policy.Waves(), func(w rule.Wave) bool { return w.Name == wave })
	var artifacts []rule.Artifact
	for _, a := range t.apps {
		if slices.Contains(a.waves, position) {
			artifacts = append(artifacts, a.Desired.Artifacts()...)
		}
	}
	return artifacts
}
