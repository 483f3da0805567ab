package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// wave is the Applications of one wave, with what later waves need to know of them.
type wave struct {
	group
	changedAt passNumber
	// rerenderedAt is the oldest of the members' hard refreshes, and rerender the latest that a follow-up wants.
	rerenderedAt, rerender passNumber
	// updating counts the Applications that take a max_update slot. act adds those that it starts.
	updating int
	// halts has, by class name, the first failure that halts the class.
	halts map[string]*explanation
	// soaks has, by class name, when the last member turned Healthy with that class's changes.
	soaks map[string]time.Time
	// lagging describes, for each class, the first member that is not through with it.
	lagging map[*rule.RolloutClass]string
}

// allClasses stands for every class among the keys of wave.lagging.
var allClasses *rule.RolloutClass

func (p *pass) surveyWaves(s *survey) {
	for range max(1, len(p.own.Policy.Waves())) {
		s.waves = append(s.waves, &wave{halts: map[string]*explanation{}})
	}
	halting := map[string]bool{}
	for _, a := range p.own.apps {
		if !a.isPlaced() {
			s.misplaced = cmp.Or(s.misplaced, a)
			continue
		}
		w := s.waves[a.wave()]
		w.add(a)
		for class, halt := range a.halts() {
			w.halts[class], halting[a.UID+class] = cmp.Or(w.halts[class], halt), true
		}
	}
	p.memory.noteHalts(halting)
	for _, w := range s.waves[:len(s.waves)-1] { // Nothing waits for the last.
		w.sumUp(p.own.Policy.Classes)
	}
}

func (w *wave) add(a *app) {
	if len(w.apps) == 0 || a.memory.rerenderedAt < w.rerenderedAt {
		w.rerenderedAt = a.memory.rerenderedAt
	}
	w.apps, w.changedAt = append(w.apps, a), max(w.changedAt, a.memory.changedAt)
	if a.takesSlot() {
		w.updating++
	}
}

func (w *wave) sumUp(classes []rule.RolloutClass) {
	w.findStalest()
	w.soaks, w.lagging = map[string]time.Time{}, map[*rule.RolloutClass]string{allClasses: w.firstLagging(allClasses)}
	for i, class := range classes {
		if len(class.Waves) == 0 {
			continue
		}
		w.lagging[&classes[i]] = w.firstLagging(&classes[i])
		for _, a := range w.apps {
			w.soaks[class.Name] = latest(w.soaks[class.Name], a.soakStart(class.Name))
		}
	}
}

func (w *wave) firstLagging(class *rule.RolloutClass) string {
	counts := func(c *pendingChange) bool {
		isOfClass := slices.Contains(c.classes, class) || class == allClasses && len(c.classes) > 0
		return !c.inert && (c.bringsAll() || isOfClass)
	}
	for _, a := range w.apps {
		if lack := a.whyNotReady(counts); lack != "" {
			return a.target.nameOf(a) + " " + lack
		}
	}
	return ""
}
