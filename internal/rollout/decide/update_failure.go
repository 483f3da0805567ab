package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// failureOf says how the Application's last sync went wrong, or returns nil.
func (p *pass) failureOf(a *app) *explanation {
	attempt := a.record.Attempt
	switch {
	case attempt.Outcome == record.Failed:
		return because(status.SyncFailed, "the sync failed: %s", a.explainFailure(attempt.Message))
	case attempt.Outcome == record.TimedOut:
		return because(status.TimedOut, "%s", attempt.Message)
	case attempt.Outcome != record.Applied || !a.fresh || a.Health == rule.Healthy:
		return nil
	case a.Health == rule.Degraded:
		return because(status.Unhealthy, "it is Degraded after its sync")
	}
	if limit := shortestTimeout(a.policy()); limit != nil && p.reached(attempt.StartedAt.Add(limit.Timeout.Value())) {
		return because(status.Unhealthy, "it is still %s, and rule %q allows %s from the start of a sync", a.Health, limit.Name, limit.Timeout)
	}
	return nil
}

// explainFailure adds to Argo CD's message the objects that it leaves out.
func (a *app) explainFailure(message string) string {
	if hint := a.frozenLists(a.OutOfSync); hint != "" && strings.Contains(message, "normalize target resources") {
		return message + "; " + hint
	}
	return cmp.Or(message, "Argo CD gives no cause")
}

// hasWayForward reports whether the target has moved on from the last sync, so that another sync would not repeat it.
func (a *app) hasWayForward() bool {
	automatic, attempt := where(a.changes, (*pendingChange).isAutomatic), a.record.Attempt
	if len(automatic) == 0 {
		return a.mustUndo()
	}
	return slices.ContainsFunc(automatic, func(c *pendingChange) bool { return !attempt.Inputs.Has(c.Change) }) || a.attemptIsWithdrawn()
}

// attemptIsWithdrawn reports whether the target has dropped an automatic change that the last sync had.
func (a *app) attemptIsWithdrawn() bool {
	return slices.ContainsFunc(a.changesUpTo(a.record.Attempt.Inputs), func(c *pendingChange) bool { return !c.manual && !a.Desired.Has(c.Change) })
}

// mustUndo reports whether an unfinished rollout has been withdrawn. Some of it may be live, and no change is left to replace it.
func (a *app) mustUndo() bool {
	r := &a.record
	if !a.Compared || r.Attempt.Purpose != record.Rollout || !r.Attempt.Unfinished() || r.Baseline == nil || !a.policy().AgentStarts {
		return false
	}
	attempted := a.changesUpTo(r.Attempt.Inputs)
	return len(attempted) > 0 && !slices.ContainsFunc(attempted, func(c *pendingChange) bool { return a.Desired.Has(c.Change) })
}

// haltsBy returns the classes whose rollouts an Application halts, by failing or by being rolled back.
// A halt lasts until the class has something newer for it.
func (p *pass) haltsBy(a *app) map[string]*explanation {
	halts := map[string]*explanation{}
	if failure := p.failureOf(a); failure != nil {
		for _, name := range a.record.Attempt.Classes {
			halts[name] = because(status.RolloutHalted, "halted by %s: %s", p.nameOf(a), failure.message)
		}
		for _, class := range classesOf(where(a.changes, func(c *pendingChange) bool { return c.isAutomatic() && !a.record.Attempt.Inputs.Has(c.Change) })) {
			delete(halts, class.Name)
		}
	}
	for _, class := range classesOf(where(a.changes, func(c *pendingChange) bool { return c.rejected && !c.inert })) {
		halts[class.Name] = because(status.RolloutHalted, "halted by %s, which was rolled back", p.nameOf(a))
	}
	return halts
}
