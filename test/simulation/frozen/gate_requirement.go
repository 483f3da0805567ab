package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// requirementGate is closed until every Application that this one requires is deployed and Healthy.
type requirementGate struct{}

func (requirementGate) stage() stage { return forSync }

func (requirementGate) check(s *survey, on subject) *explanation {
	for _, r := range s.requirements[on.app] {
		if r.key == tooMany {
			return because(status.RequirementNotMet, "has over %d requirements, or those of its set match over %d times", observed.MaxRequirements, maxMatches).
				advising("require a set or a selector in place of many names")
		}
		if len(r.apps) == 0 {
			wait := because(status.RequirementNotMet, "requires %s, and no Application matches", r.description)
			wait.blocker = &status.Blocker{Needs: status.NeedsSync}
			return wait.advising("create it, or correct the requirement")
		}
		if r.unmet != nil {
			return r.unmet.blocks(because(status.RequirementNotMet, "requires %s, which %s", s.own.nameOf(r.unmet.app), r.unmet.text))
		}
	}
	return nil
}
