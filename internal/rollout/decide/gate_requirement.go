package decide

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// requirementGate is closed until every Application that this one requires is deployed and Healthy.
type requirementGate struct{}

func (requirementGate) stage() stage { return forSync }

func (requirementGate) check(s *survey, on subject) *explanation {
	for _, r := range s.requirements[on.app] {
		if len(r.apps) == 0 {
			return because(status.RequirementNotMet, "requires %s, and no Application matches", r.description)
		}
		if r.unmet != "" {
			return because(status.RequirementNotMet, "requires %s", r.unmet)
		}
	}
	return nil
}
