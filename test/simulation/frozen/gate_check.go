package frozen

import (
	"fmt"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// checkGate is closed until every Application of the earlier waves has passed its wave's checks.
type checkGate struct{}

func (checkGate) stage() stage { return forChange }

func (checkGate) check(s *survey, on subject) *explanation {
	for _, w := range s.wavesBefore(on.app, on.change, on.class) {
		if w.unchecked != nil {
			return w.unchecked
		}
	}
	return nil
}

// whyUnchecked returns nil once the Application has passed the checks that a class has for its wave.
func (a *app) whyUnchecked(class *rule.RolloutClass) *explanation {
	var first *explanation
	for _, name := range a.waveOf(class).Checks {
		spec := a.policy().Check(name)
		readings, subject := a.readingsOf(class, spec), fmt.Sprintf("check %q of %s", name, a.target.nameOf(a))
		switch {
		case readings.Passed:
		case readings.Last.Outcome == check.Inconclusive:
			return because(status.CheckInconclusive, "%s shows nothing: %s", subject, readings.Last.Text).
				behind(a, status.NeedsHealth).withNext(status.Run("argosync skip %s", a.Name).After("correct that, or"))
		case first != nil:
		case readings.Last.Outcome == check.Bad:
			first = because(status.Checking, "%s has a bad reading: %s", subject, readings.Last.Text)
		case readings.At.IsZero() && !a.record.HealthySince.IsZero() && spec.FirstAfter() > spec.Every():
			first = because(status.Checking, "%s takes its first reading at %s", subject, record.FormatTime(a.firstReadingAt(class, spec)))
		case readings.Good < spec.Needed():
			first = because(status.Checking, "%s has %d of %d good readings", subject, readings.Good, spec.Needed())
		default:
			first = because(status.Checking, "%s is good, and is read until the soak ends", subject)
		}
	}
	if first == nil {
		return nil
	}
	return first.behind(a, status.NeedsHealth)
}
