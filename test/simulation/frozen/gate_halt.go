package frozen

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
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
	for i, w := range s.wavesOf(a, on.class)[:a.wave()+1] {
		failed := w.failedWith[on.change.Artifact()]
		halt := cmp.Or(w.halt, failed)
		// One that has failed with the class itself may try something newer, unless that too has failed on another.
		if i == a.wave() && slices.Contains(a.blamedClasses(), on.class) {
			if halt = nil; a.isUntried(on.change) {
				halt = failed
			}
		}
		switch {
		case halt == nil:
		case a.has((*pendingChange).isRolledBack): // It is not waiting for another, and its status has to say what ends the halt.
			return a.explainRolledBack()
		default:
			return halt
		}
	}
	return nil
}

// blamedClasses are those whose changes have failed here, or have left the Application Degraded.
func (a *app) blamedClasses() []*rule.RolloutClass {
	var changes record.Changes
	if unhealthy := a.record.Unhealthy; unhealthy.Blocks() {
		changes = unhealthy.Changes
	}
	if a.record.Attempt.HasFailed() {
		changes = slices.Concat(changes, a.record.Attempt.Changes)
	}
	for _, failed := range a.failedChecks() {
		changes = slices.Concat(changes, failed.Failed)
	}
	return a.classesFor(changes)
}

// halt is one Application's stop to the rollout of one class.
type halt struct {
	class *rule.RolloutClass
	why   *explanation
	// artifacts are the charts and commits that it has failed with, or that were rolled back.
	artifacts []string
	// whole is false once the class has something newer for the Application. Only those artifacts are then stopped.
	whole bool
}

func (a *app) halts() []halt {
	if a.unreadable() != nil {
		return nil
	}
	var halts []halt
	name := a.target.nameOf(a)
	for _, class := range a.blamedClasses() {
		var why *explanation
		if a.failure != nil {
			why = because(status.RolloutHalted, "halted by %s: %s", name, a.failure.message).withNext(a.failure.next)
		} else {
			why = because(status.AwaitingRecovery, "waits for %s: %s", name, a.explainGrace())
		}
		var artifacts []string
		for _, source := range a.record.Attempt.Inputs.Sources {
			artifacts = append(artifacts, source.Artifact())
		}
		hasNewer := slices.Contains(classesOf(where(a.automaticChanges(), a.isUntried)), class)
		halts = append(halts, halt{class, why.behind(a, status.NeedsHealth), artifacts, !hasNewer})
	}
	for _, c := range where(a.changes, (*pendingChange).isRolledBack) {
		why := because(status.RolloutHalted, "halted by %s, which was rolled back", name).withNext(a.howToEndRollback())
		for _, class := range c.classes {
			halts = append(halts, halt{class, why.behind(a, status.NeedsSync), []string{c.Artifact()}, true})
		}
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
