package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// pauseGate is closed by `argosync pause`.
type pauseGate struct{}

func (pauseGate) stage() stage { return forApplication }

func (pauseGate) check(_ *survey, on subject) *explanation {
	if on.app.pause == nil {
		return nil
	}
	return because(status.Paused, "%s", on.app.pause).withNext(status.Run("argosync resume %s", on.app.resumeArgument))
}
