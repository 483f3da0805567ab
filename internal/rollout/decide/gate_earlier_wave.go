package decide

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// earlierWaveGate is closed until every Application of the earlier waves has deployed the class's changes, and is Healthy.
type earlierWaveGate struct{}

func (earlierWaveGate) stage() stage { return forChange }

func (earlierWaveGate) check(s *survey, on subject) *explanation {
	if len(on.class.Waves) == 0 || on.app.wave() == 0 {
		return nil
	}
	if s.misplaced != nil {
		return because(status.EarlierWave, "%s is not in exactly one wave", s.own.nameOf(s.misplaced)).
			behind(s.misplaced, status.NeedsSync).advising("correct its labels, or the selectors")
	}
	awaited := on.class
	if on.change.bringsAll() { // It brings all inputs at once, so it waits for the rollouts of every class.
		awaited = allClasses
	}
	for i, w := range s.waves[:on.app.wave()] {
		if lagging := w.lagging[awaited]; lagging != nil {
			return lagging.blocks(because(status.EarlierWave, "waits for wave %s: %s %s", on.class.Waves[i].Name, s.own.nameOf(lagging.app), lagging.text))
		}
	}
	return nil
}
