package frozen

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// rollout is the way of one class through one group.
type rollout struct {
	class *rule.RolloutClass
	// waves has a single entry if the policy has none.
	waves []*wave
	// planning is true in the pass that plans an automatic rollback.
	planning bool
}

type rolloutKey struct {
	group string
	class *rule.RolloutClass
}

// wave is the Applications of one wave of a rollout, with what others need to know of them. Its cohort leaves out those that are left behind.
type wave struct {
	cohort
	behind    []*app
	changedAt passNumber
	// rerenderedAt is the oldest of the members' hard refreshes, and rerender the latest that a follow-up wants.
	rerenderedAt, rerender passNumber
	// updating counts the Applications that take a max_update slot. act adds those that it starts.
	updating      int
	firstUpdating *app
	// halt is the first failure that halts the class, or else the first Application in its grace.
	halt *explanation
	// failedWith has the same by chart or commit. That stays while a fix waits for its turn, which a halt of the whole class does not.
	failedWith map[string]*explanation
	// soaking is the member that was the last to turn Healthy with the class's changes.
	soaking *app
	// askEvery is how old a follow-up lets the answers of its clusters and the members' trees get, or zero.
	askEvery time.Duration
	// lagging describes the first member that is not through with the class, and laggingAny the first that is not with every class.
	lagging, laggingAny *lack
	// undecided describes the first member with a commit of the class that cannot be judged. Only commits wait for that.
	undecided *lack
	// unchecked describes the first member that has not passed the wave's checks.
	unchecked *explanation
	// rollingBack is a member whose rollback the earlier waves wait for.
	rollingBack *app
}

// wavesOf returns the waves that an Application which isPlaced shares with its group, under an automatic class.
func (s *survey) wavesOf(a *app, class *rule.RolloutClass) []*wave {
	return s.byKey[rolloutKey{a.group, class}].waves
}

func (p *pass) surveyWaves(s *survey) {
	s.byKey = map[rolloutKey]*rollout{}
	halting, classes := map[string]bool{}, p.own.automaticClasses()
	for _, a := range p.own.apps {
		if !a.isPlaced() {
			s.misplaced = cmp.Or(s.misplaced, a)
			continue
		}
		halts := a.halts()
		for _, class := range classes {
			w := s.join(a, class)
			if slices.Contains(a.leftBehindBy, class) {
				w.behind = append(w.behind, a)
				continue
			}
			w.add(a)
			for _, h := range halts {
				if h.class == class {
					w.note(h)
					halting[a.UID+class.Name] = halting[a.UID+class.Name] || h.whole
				}
			}
		}
	}
	maps.DeleteFunc(halting, func(_ string, whole bool) bool { return !whole })
	p.memory.noteHalts(halting)
	for _, r := range s.rollouts {
		for i, w := range r.waves {
			if isAwaited := i < len(r.waves)-1; isAwaited || r.class.OnNewer == rule.NewerFinish {
				w.sumUp(r.class)
			}
		}
	}
}

// join returns the Application's wave, and begins a rollout for its group if there is none.
func (s *survey) join(a *app, class *rule.RolloutClass) *wave {
	key := rolloutKey{a.group, class}
	if s.byKey[key] == nil {
		r := &rollout{class: class}
		for range max(1, len(a.policy().Waves())) {
			r.waves = append(r.waves, &wave{failedWith: map[string]*explanation{}})
		}
		s.rollouts, s.byKey[key] = append(s.rollouts, r), r
	}
	return s.byKey[key].waves[a.wave()]
}

func (t *target) automaticClasses() []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for i := range t.Policy.Classes {
		if class := &t.Policy.Classes[i]; class.IsAutomatic() {
			classes = append(classes, class)
		}
	}
	return classes
}

// everyone includes those that are left behind.
func (w *wave) everyone() []*app { return slices.Concat(w.apps, w.behind) }

func (w *wave) add(a *app) {
	if len(w.apps) == 0 || a.memory.rerenderedAt < w.rerenderedAt {
		w.rerenderedAt = a.memory.rerenderedAt
	}
	w.apps, w.changedAt = append(w.apps, a), max(w.changedAt, a.memory.changedAt)
	if a.takesSlot() {
		w.takeSlot(a)
	}
	if a.isRollingBack() {
		w.rollingBack = cmp.Or(w.rollingBack, a)
	}
}

func (w *wave) note(h halt) {
	if h.whole && (w.halt == nil || w.halt.reason == status.AwaitingRecovery && h.why.reason != w.halt.reason) {
		w.halt = h.why
	}
	for _, artifact := range h.artifacts {
		if artifact != "" {
			w.failedWith[artifact] = cmp.Or(w.failedWith[artifact], h.why)
		}
	}
}

func (w *wave) takeSlot(a *app) {
	w.updating, w.firstUpdating = w.updating+1, cmp.Or(w.firstUpdating, a)
}

// takeSlots is for an Application that is about to sync. Classes share the slots.
func (s *survey) takeSlots(a *app) {
	for _, class := range s.own.automaticClasses() {
		if !slices.Contains(a.leftBehindBy, class) {
			s.wavesOf(a, class)[a.wave()].takeSlot(a)
		}
	}
}

func (w *wave) sumUp(class *rule.RolloutClass) {
	w.findStalest()
	w.findClusters()
	if len(class.Waves) == 0 {
		return
	}
	for _, a := range w.apps {
		if w.lagging == nil {
			w.lagging = a.whyNotReady(func(c *pendingChange) bool {
				isOfClass := slices.Contains(c.classes, class) || c.unjudged && a.awaitsRelease(class)
				return !c.inert && !c.isUndecided() && (c.bringsAll() || isOfClass)
			})
		}
		if w.laggingAny == nil {
			w.laggingAny = a.whyNotReady(func(c *pendingChange) bool { return !c.inert && (c.bringsAll() || len(c.classes) > 0) })
		}
		if w.undecided == nil && a.has((*pendingChange).isUndecided) {
			w.undecided = a.whyNotReady(func(c *pendingChange) bool { return c.isUndecided() && slices.Contains(c.classes, class) })
		}
		if w.unchecked == nil {
			w.unchecked = a.whyUnchecked(class)
		}
		if w.soaking == nil || a.soakStart(class.Name).After(w.soaking.soakStart(class.Name)) {
			w.soaking = a
		}
	}
}
