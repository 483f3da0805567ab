package frozen

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// earlierWaveGate is closed until every Application of the earlier waves has deployed the class's changes, and is Healthy.
type earlierWaveGate struct{}

func (earlierWaveGate) stage() stage { return forChange }

func (earlierWaveGate) check(s *survey, on subject) *explanation {
	if len(on.class.Waves) == 0 || on.app.wave() == 0 {
		return nil
	}
	if s.misplaced != nil {
		place := "exactly one wave"
		if len(s.misplaced.waves) == 1 {
			place = "a group"
		}
		return because(status.EarlierWave, "%s is not in %s", s.own.nameOf(s.misplaced), place).
			behind(s.misplaced, status.NeedsSync).advising("correct its labels, or the selectors")
	}
	for i, w := range s.wavesBefore(on.app, on.change, on.class) {
		lagging := w.lagging
		if on.change.bringsAll() { // It brings all inputs at once, so it waits for the rollouts of every class.
			lagging = w.laggingAny
		} else if on.change.Part == change.Commit {
			lagging = cmp.Or(lagging, w.undecided)
		}
		if lagging != nil {
			return lagging.blocks(because(status.EarlierWave, "waits for wave %s: %s %s", on.class.Waves[i].Name, s.own.nameOf(lagging.app), lagging.text))
		}
	}
	return nil
}

// wavesBefore returns the waves that a change has to wait for. A step has passed them already, whatever they run now.
func (s *survey) wavesBefore(a *app, c *pendingChange, class *rule.RolloutClass) []*wave {
	if c.isStep {
		return nil
	}
	return s.wavesOf(a, class)[:a.wave()]
}
