package decide

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// wave is the Applications of one wave, with what later waves need to know of them.
type wave struct {
	group
	changedAt passNumber
	// rerenderedAt is the oldest of the members' hard refreshes, and rerender the latest that a follow-up wants.
	rerenderedAt, rerender passNumber
	// updating counts the Applications that take a max_update slot. act adds those that it starts.
	updating      int
	firstUpdating *app
	// halts has, by class name, the first failure that halts the class, or else the first Application in its grace.
	halts map[string]*explanation
	// failingAt has the same by the revisions that those Applications have failed with.
	failingAt map[string]*explanation
	// soaking has, by class name, the member that was the last to turn Healthy with that class's changes.
	soaking map[string]*app
	// clusters has one member for each cluster, which stands for it when the agent asks whether it answers.
	clusters []*app
	// askEvery is how old a follow-up lets those answers get, or zero.
	askEvery time.Duration
	// lagging describes, for each class, the first member that is not through with it.
	lagging map[*rule.RolloutClass]*lack
}

// allClasses stands for every class among the keys of wave.lagging.
var allClasses *rule.RolloutClass

func (p *pass) surveyWaves(s *survey) {
	for range max(1, len(p.own.Policy.Waves())) {
		s.waves = append(s.waves, &wave{halts: map[string]*explanation{}, failingAt: map[string]*explanation{}})
	}
	halting := map[string]bool{}
	for _, a := range p.own.apps {
		if !a.isPlaced() {
			s.misplaced = cmp.Or(s.misplaced, a)
			continue
		}
		w := s.waves[a.wave()]
		w.add(a)
		halts := a.halts()
		for _, class := range slices.Sorted(maps.Keys(halts)) {
			w.halt(a, class, halts[class])
			halting[a.UID+class] = true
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
		w.takeSlot(a)
	}
}

func (w *wave) halt(a *app, class string, why *explanation) {
	if first := w.halts[class]; first == nil || first.reason == status.AwaitingRecovery && why.reason != first.reason {
		w.halts[class] = why
	}
	if a.failure == nil && a.record.Unhealthy == nil {
		return // It was rolled back, so its last sync was of something else.
	}
	for _, revision := range a.record.Attempt.Inputs.Revisions() {
		if revision != "" {
			w.failingAt[revision] = cmp.Or(w.failingAt[revision], why)
		}
	}
}

func (w *wave) takeSlot(a *app) {
	w.updating, w.firstUpdating = w.updating+1, cmp.Or(w.firstUpdating, a)
}

func (w *wave) sumUp(classes []rule.RolloutClass) {
	w.findStalest()
	w.soaking, w.lagging = map[string]*app{}, map[*rule.RolloutClass]*lack{allClasses: w.firstLagging(allClasses)}
	for i, class := range classes {
		if len(class.Waves) == 0 {
			continue
		}
		w.lagging[&classes[i]] = w.firstLagging(&classes[i])
		for _, a := range w.apps {
			if last := w.soaking[class.Name]; last == nil || a.soakStart(class.Name).After(last.soakStart(class.Name)) {
				w.soaking[class.Name] = a
			}
		}
	}
	seen := map[string]bool{}
	for _, a := range w.apps {
		if !seen[a.clusterName()] {
			w.clusters, seen[a.clusterName()] = append(w.clusters, a), true
		}
	}
}

func (w *wave) firstLagging(class *rule.RolloutClass) *lack {
	counts := func(c *pendingChange) bool {
		isOfClass := slices.Contains(c.classes, class) || class == allClasses && len(c.classes) > 0
		return !c.inert && (c.bringsAll() || isOfClass)
	}
	for _, a := range w.apps {
		if lack := a.whyNotReady(counts); lack != nil {
			return lack
		}
	}
	return nil
}
