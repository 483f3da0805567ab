package decide

import "github.com/argosync/terraform-provider-argosync/internal/rollout/status"

// haltGate stops a class once it has failed or been rolled back, in the same wave or an earlier one.
type haltGate struct{}

func (haltGate) stage() stage { return forChange }

func (haltGate) check(s *survey, on subject) *explanation {
	a := on.app
	if len(on.class.Waves) == 0 {
		return nil
	}
	waves := s.waves[:a.wave()+1]
	if a.failure != nil { // An Application that has failed itself may try a newer change.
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
	if a.failure != nil {
		for _, class := range a.record.Attempt.Classes {
			halts[class] = because(status.RolloutHalted, "halted by %s: %s", name, a.failure.message)
		}
		for _, class := range classesOf(where(a.automaticChanges(), a.isUntried)) {
			delete(halts, class.Name)
		}
	}
	for _, class := range classesOf(where(a.changes, (*pendingChange).isRolledBack)) {
		halts[class.Name] = because(status.RolloutHalted, "halted by %s, which was rolled back", name)
	}
	return halts
}
