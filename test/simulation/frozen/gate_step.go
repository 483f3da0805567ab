package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// stepGate is closed while the revision that an Application's record has for its wave may not be the wave's own.
type stepGate struct{}

func (stepGate) stage() stage { return forChange }

func (stepGate) check(_ *survey, on subject) *explanation {
	if on.change.isStep && on.app.stepUnsettled {
		return because(status.Refreshing, "working out which revision its wave takes")
	}
	return nil
}
