package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// haltGate stops a class once it has failed or been rolled back, in the same wave or an earlier one.
// It also waits for an Application that is Degraded, and has not failed yet.
type haltGate struct{}

func (haltGate) stage() stage { return forChange }

func (haltGate) check(s *survey, on subject) *explanation {
	a := on.app
	if len(on.class.Waves) == 0 {
		return nil
	}
	waves := s.waves[:a.wave()+1]
	// An Application that has failed itself may try a newer change, unless that too has failed on another.
	if a.failure != nil || a.record.Unhealthy != nil {
		if halt := waves[a.wave()].failingAt[on.change.Revision()]; halt != nil && a.isUntried(on.change) {
			return halt
		}
		waves = s.waves[:a.wave()]
	}
	for _, w := range waves {
		switch halt := w.halts[on.class.Name]; {
		case halt == nil:
		case a.has((*pendingChange).isRolledBack): // It is not waiting for another, and its status has to say what ends the halt.
			return a.explainRolledBack()
		default:
			return halt
		}
	}
	return nil
}

// halts returns the classes whose rollouts an Application halts, by name. A halt lasts until the class has something newer for it.
func (a *app) halts() map[string]*explanation {
	halts, name := map[string]*explanation{}, a.target.nameOf(a)
	halt := func(changes record.Changes, why *explanation) {
		for _, class := range a.classesFor(changes) {
			halts[class.Name] = why
		}
	}
	var failed *explanation
	if a.failure != nil {
		failed = because(status.RolloutHalted, "halted by %s: %s", name, a.failure.message).behind(a, status.NeedsHealth).advising("%s", a.failure.advice)
	}
	if unhealthy := a.record.Unhealthy; unhealthy != nil && failed != nil {
		halt(unhealthy.Changes, failed)
	} else if unhealthy != nil {
		halt(unhealthy.Changes, because(status.AwaitingRecovery, "waits for %s: %s", name, a.explainGrace()).behind(a, status.NeedsHealth))
	}
	if a.record.Attempt.HasFailed() {
		halt(a.record.Attempt.Changes, failed)
	}
	if len(halts) > 0 {
		for _, class := range classesOf(where(a.automaticChanges(), a.isUntried)) {
			delete(halts, class.Name)
		}
	}
	for _, class := range classesOf(where(a.changes, (*pendingChange).isRolledBack)) {
		halts[class.Name] = because(status.RolloutHalted, "halted by %s, which was rolled back", name).
			behind(a, status.NeedsSync).advising("push a fix, or run: argosync resume %s", a.Name)
	}
	return halts
}

// haltBeforeMixing returns the rollback or the failure that stops a mixed change too. Advice to sync both would ship it.
func (s *survey) haltBeforeMixing(a *app) *explanation {
	if a.has((*pendingChange).isRolledBack) {
		return a.explainRolledBack()
	}
	for _, c := range a.automaticChanges() {
		for _, class := range c.classes {
			if halt := (haltGate{}).check(s, subject{app: a, change: c, class: class}); halt != nil && halt.reason == status.RolloutHalted {
				return halt
			}
		}
	}
	return nil
}
