package frozen

import (
	"fmt"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// freezeGate is closed during a freeze of the wave, unless a person has released the change through it.
type freezeGate struct{}

func (freezeGate) stage() stage { return forChange }

func (freezeGate) check(s *survey, on subject) *explanation {
	a := on.app
	if on.change.released && a.record.Release.ThroughFreeze {
		return nil
	}
	for _, freeze := range a.policy().Freezes {
		if until := freeze.Until.Value(); freeze.InForce(s.Now) && freeze.Covers(a.waveName()) {
			text := strings.TrimSuffix(fmt.Sprintf("freeze %q lasts until %s: %s", freeze.Name, record.FormatTime(until), problem.OneLine(freeze.Reason)), ": ")
			return because(status.Frozen, "%s", text).then(lookAgainAt(until)).
				withNext(status.Run("argosync release %s --through-freeze --reason WHY", s.own.Ref.Name).After("for an urgent fix,"))
		}
	}
	return nil
}
