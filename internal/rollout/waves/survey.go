package waves

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Survey has the waves of one target. The gates and the states read it.
type Survey struct {
	// Rollouts has one for each group and each automatic class, in order.
	Rollouts []*Rollout
	// Misplaced is an Application that is not in exactly one wave and one group, or nil.
	Misplaced *Member
	// Halts has a name for each halt of a whole class by one Application.
	Halts map[string]bool

	classes []*rule.RolloutClass
	byKey   map[rolloutKey]*Rollout
}

type rolloutKey struct {
	group string
	class *rule.RolloutClass
}

// Rollout is the way of one class through one group.
type Rollout struct {
	Class *rule.RolloutClass
	// Waves has a single entry if the policy has none.
	Waves []*Wave
}

// Wave is the Applications of one wave of a rollout, with what others need to know of them.
type Wave struct {
	// Awaited leaves out those that are left behind.
	Awaited
	Behind []*Member
	// ChangedAt is the latest of the members', and RenderedAt the earliest.
	ChangedAt, RenderedAt evidence.PassNumber

	// Updating counts the Applications that take a max_update slot. TakeSlots adds those that the pass starts.
	Updating      int
	FirstUpdating *Member

	// Halt is the first failure that halts the class, or else the first Application in its grace.
	Halt *explain.Why
	// FailedWith has the same by chart or commit. That stays while a fix waits for its turn, which a halt of the whole class does not.
	FailedWith map[string]*explain.Why
	// RollingBack is a member whose rollback the earlier waves wait for.
	RollingBack *Member

	// The rest is known only of a wave that anything waits for.

	// Lagging describes the first member that is not through with the class, and LaggingAny the first that is not with every class.
	Lagging, LaggingAny *outcome.Lack
	// Undecided describes the first member with a commit of the class that cannot be judged. Only commits wait for that.
	Undecided *outcome.Lack
	// Unchecked describes the first member that has not passed the wave's checks.
	Unchecked *explain.Why
	Soak      Soak

	// deployed and heard count the members by the marks of what they have deployed, and of that and what they desire.
	deployed, heard map[string]int
}

// SurveyOf is for a target whose members have all been updated and judged.
func SurveyOf(t *Target) *Survey {
	s := &Survey{Halts: map[string]bool{}, classes: t.Policy.AutomaticClasses(), byKey: map[rolloutKey]*Rollout{}}
	for _, m := range t.Members {
		if m.IsPlaced() {
			s.add(m)
		} else {
			s.Misplaced = cmp.Or(s.Misplaced, m)
		}
	}
	for _, r := range s.Rollouts {
		for i, w := range r.Waves {
			if isAwaited := i < len(r.Waves)-1; isAwaited || r.Class.Finishes() {
				w.sumUp(r.Class)
			}
		}
	}
	return s
}

func (s *Survey) add(m *Member) {
	halts := m.halts()
	for _, class := range s.classes {
		w := s.join(m, class)
		if m.IsLeftBehindBy(class) {
			w.Behind = append(w.Behind, m)
			continue
		}
		w.add(m)
		for _, h := range halts {
			if h.class != class {
				continue
			}
			if w.note(h); h.whole {
				s.Halts[m.UID+class.Name] = true
			}
		}
	}
}

// join returns the Application's wave, and begins a rollout for its group if there is none.
func (s *Survey) join(m *Member, class *rule.RolloutClass) *Wave {
	key := rolloutKey{m.Group, class}
	if s.byKey[key] == nil {
		r := &Rollout{Class: class}
		for range max(1, len(m.Policy.Waves())) {
			r.Waves = append(r.Waves, &Wave{FailedWith: map[string]*explain.Why{}})
		}
		s.Rollouts, s.byKey[key] = append(s.Rollouts, r), r
	}
	return s.byKey[key].Waves[m.Wave()]
}

// RolloutOf returns the one that an Application which IsPlaced shares with its group, under an automatic class.
func (s *Survey) RolloutOf(m *Member, class *rule.RolloutClass) *Rollout {
	return s.byKey[rolloutKey{m.Group, class}]
}

// Before returns the waves that a change has to wait for. A wave's own revision has passed them already, whatever they run now.
func (s *Survey) Before(m *Member, c *pending.Item, class *rule.RolloutClass) []*Wave {
	if c.IsOfWave() || c.IsProven() {
		return nil
	}
	return s.RolloutOf(m, class).Waves[:m.Wave()]
}

// TakeSlots counts an Application that is about to sync against max_update. Classes share the slots.
func (s *Survey) TakeSlots(m *Member) {
	for _, class := range s.classes {
		if !m.IsLeftBehindBy(class) {
			s.RolloutOf(m, class).Waves[m.Wave()].takeSlot(m)
		}
	}
}

// Needs returns what the waves have been asked to show, for each of their members.
func (s *Survey) Needs() (needs evidence.Needs) {
	for _, r := range s.Rollouts {
		for _, w := range r.Waves {
			needs.Add(w.needs()...)
		}
	}
	return needs
}

// LaggingFor describes the first member that a change has to wait for, or is nil.
func (w *Wave) LaggingFor(c *pending.Item) *outcome.Lack {
	switch {
	case c.BringsAll(): // It brings all inputs at once, so it waits for the rollouts of every class.
		return w.LaggingAny
	case c.IsCommit():
		return cmp.Or(w.Lagging, w.Undecided)
	}
	return w.Lagging
}

// Everyone includes those that are left behind.
func (w *Wave) Everyone() []*Member { return slices.Concat(w.Members, w.Behind) }

func (w *Wave) add(m *Member) {
	if len(w.Members) == 0 || m.RenderedAt() < w.RenderedAt {
		w.RenderedAt = m.RenderedAt()
	}
	w.Members, w.ChangedAt = append(w.Members, m), max(w.ChangedAt, m.ChangedAt())
	if m.TakesSlot() {
		w.takeSlot(m)
	}
	if w.RollingBack == nil && m.isRollingBack() {
		w.RollingBack = m
	}
}

func (w *Wave) takeSlot(m *Member) {
	w.Updating, w.FirstUpdating = w.Updating+1, cmp.Or(w.FirstUpdating, m)
}

func (w *Wave) sumUp(class *rule.RolloutClass) {
	if w.findOldest(); !class.HasWaves() {
		return
	}
	for _, m := range w.Members {
		if w.Lagging == nil {
			w.Lagging = m.WhyNotReady(func(c *pending.Item) bool {
				isOfClass := c.IsOf(class) || c.IsUnjudged() && m.awaitsRelease(class)
				return !c.IsInert() && !c.IsUndecided() && (c.BringsAll() || isOfClass)
			})
		}
		if w.LaggingAny == nil {
			w.LaggingAny = m.WhyNotReady(func(c *pending.Item) bool { return !c.IsInert() && (c.BringsAll() || len(c.Classes) > 0) })
		}
		if w.Undecided == nil && m.Plan.Has((*pending.Item).IsUndecided) {
			w.Undecided = m.WhyNotReady(func(c *pending.Item) bool { return c.IsUndecided() && c.IsOf(class) })
		}
		if w.Unchecked == nil {
			w.Unchecked = m.WhyUnchecked(class)
		}
		w.Soak = w.Soak.with(m, class)
	}
}
