package decide

import (
	"cmp"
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
	// failedWith has the same by chart or commit. That stays while a fix waits for its turn, which a halt of the whole class does not.
	failedWith map[classArtifact]*explanation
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
		s.waves = append(s.waves, &wave{halts: map[string]*explanation{}, failedWith: map[classArtifact]*explanation{}})
	}
	halting := map[string]bool{}
	for _, a := range p.own.apps {
		if !a.isPlaced() {
			s.misplaced = cmp.Or(s.misplaced, a)
			continue
		}
		w := s.waves[a.wave()]
		w.add(a)
		for _, h := range a.halts() {
			if w.note(h); h.whole {
				halting[a.UID+h.class] = true
			}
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

type classArtifact struct{ class, artifact string }

func (w *wave) note(h halt) {
	first := w.halts[h.class]
	if h.whole && (first == nil || first.reason == status.AwaitingRecovery && h.why.reason != first.reason) {
		w.halts[h.class] = h.why
	}
	for _, artifact := range h.artifacts {
		if key := (classArtifact{h.class, artifact}); artifact != "" {
			w.failedWith[key] = cmp.Or(w.failedWith[key], h.why)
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
