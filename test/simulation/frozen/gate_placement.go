package frozen

import (
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// placementGate is closed unless the Application is in exactly one wave and one group. The later stages rely on that.
type placementGate struct{}

func (placementGate) stage() stage { return forApplication }

func (placementGate) check(_ *survey, on subject) *explanation {
	a := on.app
	if a.isPlaced() {
		return nil
	}
	if len(a.waves) == 1 {
		return because(status.NoGroup, "it lacks a label of group_by, which has %s; label it", problem.Enumerate(a.policy().GroupBy()))
	}
	if len(a.waves) == 0 {
		return because(status.NoWave, "its labels match no wave; label it, or add a last wave with no selector")
	}
	var names []string
	for _, i := range a.waves {
		names = append(names, a.policy().Waves()[i].Name)
	}
	return because(status.SeveralWaves, "its labels match waves %s; narrow their selectors", problem.Enumerate(names))
}
