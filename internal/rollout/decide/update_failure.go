package decide

import (
	"cmp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// findFailure says how the Application's last sync went wrong, if it did.
func (u update) findFailure() {
	attempt, limit := u.record.Attempt, shortestTimeout(u.policy())
	switch {
	case attempt.Outcome == record.Failed:
		u.failure = because(status.SyncFailed, "the sync failed: %s", u.explainFailure(attempt.Message))
	case attempt.Outcome == record.TimedOut:
		u.failure = because(status.TimedOut, "%s", attempt.Message)
	case attempt.Outcome != record.Applied || !u.fresh || u.Health == rule.Healthy:
	case u.Health == rule.Degraded:
		u.failure = because(status.Unhealthy, "it is Degraded after its sync")
	case limit == nil:
	case u.now.Before(attempt.StartedAt.Add(limit.Timeout.Value())):
		u.pass.wakeAt(attempt.StartedAt.Add(limit.Timeout.Value()))
	default:
		u.failure = because(status.Unhealthy, "it is still %s, and rule %q allows %s from the start of a sync", u.Health, limit.Name, limit.Timeout)
	}
}

// explainFailure adds to Argo CD's message the objects that it leaves out.
func (a *app) explainFailure(message string) string {
	if hint := a.frozenLists(a.OutOfSync); hint != "" && strings.Contains(message, "normalize target resources") {
		return message + "; " + hint
	}
	return cmp.Or(message, "Argo CD gives no cause")
}
