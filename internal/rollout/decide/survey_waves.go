package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// wave is the Applications of one wave, with what was worked out about them once for all who wait.
type wave struct {
	group
	changedAt passNumber
	// rerenderedAt is the oldest of the members' hard refreshes, and rerender the latest that a later wave needs.
	rerenderedAt, rerender passNumber
	// updating counts the Applications that take a max_update slot.
	updating int
	// soaks has, by class name, when the last of them turned Healthy with that class's changes.
	soaks map[string]time.Time
	// halts has, by class name, the first failure that halts the class.
	halts map[string]*explanation
	// lagging has the first Application that does not pass for a class, or "". The nil class stands for all.
	lagging map[*rule.RolloutClass]string
}

func (p *pass) surveyWaves() {
	for range max(1, len(p.own.Policy.Waves())) {
		p.own.waves = append(p.own.waves, &wave{soaks: map[string]time.Time{}, halts: map[string]*explanation{}, lagging: map[*rule.RolloutClass]string{}})
	}
	halting := map[string]bool{}
	for _, a := range p.own.apps {
		if len(a.waves) != 1 {
			p.own.misplaced = cmp.Or(p.own.misplaced, a)
			continue
		}
		w := p.own.waves[a.wave()]
		if len(w.apps) == 0 || a.memory.rerenderedAt < w.rerenderedAt {
			w.rerenderedAt = a.memory.rerenderedAt
		}
		w.apps, w.changedAt = append(w.apps, a), max(w.changedAt, a.memory.changedAt)
		if a.takesSlot() {
			w.updating++
		}
		for class, halt := range p.haltsBy(a) {
			w.halts[class], halting[a.UID+class] = cmp.Or(w.halts[class], halt), true
		}
	}
	p.memory.noteHalts(halting)
}

// wave is the position of an Application that checkPlacement has let through.
func (a *app) wave() int { return a.waves[0] }

func (a *app) waveName() string {
	if waves := a.policy().Waves(); len(waves) > 0 && len(a.waves) == 1 {
		return waves[a.wave()].Name
	}
	return ""
}

func (a *app) checkPlacement() *explanation {
	if len(a.waves) == 0 {
		return because(status.NoWave, "its labels match no wave; label it, or add a last wave with no selector")
	}
	if len(a.waves) == 1 {
		return nil
	}
	var names []string
	for _, i := range a.waves {
		names = append(names, a.policy().Waves()[i].Name)
	}
	return because(status.SeveralWaves, "its labels match waves %s; narrow their selectors", problem.Enumerate(names))
}

// passWaves returns the changes whose classes have reached the Application, or why none may go.
func (p *pass) passWaves(a *app, changes []*pendingChange) ([]*pendingChange, *explanation) {
	evidence := p.awaitEvidence(a)
	var open []*pendingChange
	var wait *explanation
	for _, c := range changes {
		var blocked *explanation
		evidence := cmp.Or(evidence, p.awaitRenders(a, c))
		for _, class := range c.classes {
			blocked = cmp.Or(blocked, p.checkHalt(a, class), p.checkEarlierWaves(a, class, isWhole(c)), evidence, p.checkSoak(a, class), p.checkApproval(a, class))
		}
		if blocked == nil {
			open = append(open, c)
		} else if isWhole(c) {
			return nil, blocked
		}
		wait = cmp.Or(wait, blocked)
	}
	if wait != nil {
		open = where(open, (*pendingChange).splits)
	}
	if len(open) == 0 || slices.ContainsFunc(changes, func(c *pendingChange) bool { return isWhole(c) && !slices.Contains(open, c) }) {
		return nil, wait
	}
	return open, nil
}

// checkHalt lets an Application that has failed itself try a newer change.
func (p *pass) checkHalt(a *app, class *rule.RolloutClass) *explanation {
	if len(class.Waves) == 0 {
		return nil
	}
	for i, w := range p.own.waves[:a.wave()+1] {
		if halt := w.halts[class.Name]; halt != nil && (i < a.wave() || p.failureOf(a) == nil) {
			return halt
		}
	}
	return nil
}

// checkEarlierWaves makes a change that brings all inputs at once wait for the rollouts of every class.
func (p *pass) checkEarlierWaves(a *app, class *rule.RolloutClass, bringsAll bool) *explanation {
	if len(class.Waves) == 0 || a.wave() == 0 {
		return nil
	}
	if p.own.misplaced != nil {
		return because(status.EarlierWave, "%s is not in exactly one wave", p.nameOf(p.own.misplaced))
	}
	awaited := class
	if bringsAll {
		awaited = nil
	}
	for i, w := range p.own.waves[:a.wave()] {
		if _, known := w.lagging[awaited]; !known {
			w.lagging[awaited] = p.firstLagging(w, awaited)
		}
		if w.lagging[awaited] != "" {
			return because(status.EarlierWave, "waits for wave %s: %s", class.Waves[i].Name, w.lagging[awaited])
		}
	}
	return nil
}

func (p *pass) firstLagging(w *wave, class *rule.RolloutClass) string {
	for _, a := range w.apps {
		lack := a.whyNotReady(func(c *pendingChange) bool {
			return !c.inert && (isWhole(c) || slices.Contains(c.classes, class) || class == nil && len(c.classes) > 0)
		})
		if lack != "" {
			return p.nameOf(a) + " " + lack
		}
	}
	return ""
}

// whyNotReady says what keeps an Application from being deployed, Healthy and idle with none of the given changes pending.
func (a *app) whyNotReady(counts func(*pendingChange) bool) string {
	outstanding := where(a.changes, counts)
	switch {
	case a.unreadable() != nil:
		return "cannot be judged"
	case a.isSyncing() || a.record.Rollback != nil:
		return "is syncing"
	case a.Error != "":
		return "cannot be compared"
	case len(a.record.ToPrune) > 0:
		return "has objects to prune"
	case !a.Compared || !a.fresh || a.mayHideChange():
		return "has no current status"
	case a.record.New:
		return "is not deployed"
	case len(outstanding) > 0:
		return "has not deployed " + summarise(outstanding)
	case a.lacksBaseline():
		return "has no known deployment"
	case a.record.Attempt.Unfinished() && a.record.Attempt.Purpose != "":
		return "has a sync that did not finish"
	case a.Health != rule.Healthy:
		return fmt.Sprintf("is %s", a.Health)
	}
	return ""
}

// takesSlot is true from just before a sync until the Application is Healthy again.
func (a *app) takesSlot() bool {
	attempt, intent := a.record.Attempt, a.record.Intent
	return a.isSyncing() && a.Operation.Full() || intent != nil && !intent.Purpose.IsRepairOrPrune() || len(a.record.ToPrune) > 0 ||
		attempt.Purpose != "" && attempt.Outcome != record.Closed
}

func (p *pass) checkSlots(a *app, next candidate) *explanation {
	w := p.own.waves[a.wave()]
	others := w.updating
	if a.takesSlot() {
		// It is out of service already. Its fix must not wait for others that are too.
		if a.record.Attempt.Outcome != record.Closed && a.record.Attempt.Purpose != "" {
			return nil
		}
		others--
	}
	for _, class := range classesOf(next.changes) {
		if len(class.Waves) == 0 {
			continue
		}
		if limit := class.Waves[a.wave()].MaxUpdate.Of(len(w.apps)); others >= limit {
			return because(status.MaxUpdateReached, "wave %s updates %d at a time", a.waveName(), limit)
		}
	}
	return nil
}

func (p *pass) occupySlot(a *app) {
	if !a.takesSlot() {
		p.own.waves[a.wave()].updating++
	}
}
