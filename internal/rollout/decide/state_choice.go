package decide

import (
	"cmp"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// choice is what an Application should deploy next. With neither next nor wait, there is nothing to deploy.
type choice struct {
	next *candidate
	wait *explain.Why
	// needs are those of the changes that wait, while others go on or give the reason.
	needs evidence.Needs
	// guards is their verdict, if it has come to a sync.
	guards rolloutVerdict
}

// findings are for a choice that waits.
func (c choice) findings() findings {
	found := findings{objectsToRollout: c.guards.objects, unjudged: c.guards.unjudged}
	if c.wait.Reason == status.Guarded {
		found.rolloutHold = c.wait.Message
	}
	return found
}

// choose takes the automatic changes through the gates, stage by stage.
func choose(s *survey, a *app) choice {
	if wait := ask(applicationGates, s, a); wait != nil {
		return choice{wait: wait}
	}
	if !a.Mode.AgentDecides() {
		return withinWindow(s, foreseeAutoSync(a))
	}
	changes, mixed := a.plan.Shippable()
	switch {
	case mixed != nil:
		return choice{wait: cmp.Or(haltBeforeMixing(s, a), explainMixed(a, mixed))}
	case len(changes) == 0 && a.attempted.MustUndo():
		return withinWindow(s, &candidate{app: a, inputs: *a.record.Baseline, summary: "the baseline, in place of a change that was withdrawn"})
	}
	open, wait, needs := openChanges(s, a, changes)
	if len(open) == 0 {
		return choice{wait: wait, needs: needs}
	}
	next := &candidate{app: a, inputs: a.plan.InputsWith(open), changes: open, summary: open.Summary()}
	next.guards = judgeRollout(next)
	if wait := ask(syncGates, s, next); wait != nil {
		return choice{wait: wait, needs: needs, guards: next.guards}
	}
	return choice{next: next, needs: needs}
}

// withinWindow is for a candidate, which may be nil, that no other gate has a say in.
func withinWindow(s *survey, next *candidate) choice {
	if next == nil {
		return choice{}
	}
	if closed := windowGate(s, next); closed != nil {
		return choice{wait: closed}
	}
	return choice{next: next}
}

func explainMixed(a *app, mixed *pending.Mixed) *explain.Why {
	why := explain.Because(status.MixedChange, "%s waits with %s, which is held", mixed.Automatic.Summary(), mixed.Held.Summary())
	if mixed.Obstacle != "" {
		why.Message += "; no split is exact: " + mixed.Obstacle
	}
	release := howToRelease(a)
	if release.Command == "" {
		release.Advice = "sync the Application in Argo CD"
	}
	return why.WithNext(release.After("to ship both,"))
}

// haltBeforeMixing returns the rollback or the failure that stops a mixed change too. Advice to sync both would ship it.
func haltBeforeMixing(s *survey, a *app) *explain.Why {
	if a.IsRolledBack() {
		return explainRolledBack(a)
	}
	for _, c := range a.plan.Automatic() {
		for _, class := range c.Classes {
			if halt := cmp.Or(haltGate(s, claimed{a, c, class}), verdictGate(s, claimed{a, c, class})); halt != nil && halt.Reason == status.RolloutHalted {
				return halt
			}
		}
	}
	return nil
}

// openChanges returns those that may ship now, because their classes have reached the Application, and why the first of the others waits.
// A halt hides no approval that would let another change go.
func openChanges(s *survey, a *app, changes pending.Items) (open pending.Items, first *explain.Why, needs evidence.Needs) {
	bringsAll := false
	open = changes.Open(func(c *pending.Item) (waits bool) {
		for _, class := range c.Classes {
			if closed := ask(changeGates, s, claimed{a, c, class}); closed != nil {
				if !waits && (first == nil || c.BringsAll() || !bringsAll && first.Reason == status.RolloutHalted && closed.Reason == status.AwaitingApproval) {
					first, bringsAll = closed, c.BringsAll()
				}
				waits, needs = true, append(needs, closed.Needs...)
			}
		}
		return waits
	})
	return open, first, needs
}

// foreseeAutoSync returns what Argo CD will deploy by itself, or nil. Its first sync begins before
// there is a status, so the agent may never learn that the Application was new.
func foreseeAutoSync(a *app) *candidate {
	if !a.AutoSync || a.Synced {
		return nil
	}
	desired := a.plan.Desired
	if attempt := &a.record.Attempt; attempt.Unfinished() && attempt.Inputs.IsResolved() && !attempt.Inputs.Equal(desired) {
		replacing := pending.PlanOf(a.Policy, a.Mode, desired, change.Diff(attempt.Inputs, desired, a.Policy.ImageKeys()))
		return &candidate{app: a, inputs: desired, summary: replacing.Items().Summary()}
	}
	// Under auto-sync, a class says nothing of what is synced.
	changes := a.plan.Where(func(c *pending.Item) bool {
		return !c.IsInert() && c.Part != change.FixedSettings && c.Part != change.Content
	})
	if len(changes) == 0 && !a.record.LacksBaseline() {
		return nil
	}
	return &candidate{app: a, inputs: desired, summary: cmp.Or(changes.Summary(), "the target")}
}
