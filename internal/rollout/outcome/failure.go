package outcome

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// findFailure says how the Application's last sync went wrong, or returns nil.
func (v *View) findFailure() *explain.Why {
	attempt, unhealthy := &v.Syncs.Attempt, v.Results.Unhealthy
	sync := func() string { return strings.TrimSuffix("the sync of "+attempt.Changes.String(), " of ") }
	var failure *explain.Why
	switch failed := v.failedChecks(); {
	case attempt.Outcome == record.Failed:
		failure = explain.Because(status.SyncFailed, "%s failed: %s", sync(), v.ExplainFailure(attempt.Message))
	case attempt.Outcome == record.TimedOut:
		failure = explain.Because(status.TimedOut, "%s timed out: %s", sync(), attempt.Message)
	case unhealthy != nil && unhealthy.Failed:
		failure = explain.Because(status.Unhealthy, "%s", v.describeUnhealthy())
	case len(failed) > 0:
		failure = explain.Because(status.CheckFailed, "check %q failed after %s: %s", failed[0].Check, failed[0].Failed, failed[0].Last.Text)
	default:
		return nil
	}
	return failure.WithNext(v.howToRecover())
}

// hasRecovered reports whether nothing is left of an earlier failure, nor of the sync that has followed it.
func (v *View) hasRecovered() bool {
	attempt := &v.Syncs.Attempt
	if v.Results.Unhealthy != nil || len(v.Results.Unchecked) > 0 || attempt.Unfinished() {
		return false
	}
	return attempt.Outcome != record.Applied || v.Fresh && v.IsWell()
}

// howToRecover names only the commands that would do something.
func (v *View) howToRecover() status.NextStep {
	var next status.NextStep
	var commands []string
	if CanRetry(v.Policy, v.Syncs, v.Results) {
		next = status.Run("argosync retry %s", v.Name)
		commands = append(commands, next.Command)
	}
	if _, err := RollbackOf(v.Policy, v.Past(), record.Wish{}); err == nil {
		rollback := status.Run("argosync rollback %s", v.Name)
		next, commands = cmp.Or(next, rollback), append(commands, rollback.Command)
	}
	next.Advice = "push a fix"
	if v.Syncs.Attempt.HasFailed() && !deployment.CanRepeat(v.Policy, v.Syncs) {
		next.Advice = "push a fix or sync it again in Argo CD"
	}
	if len(commands) > 0 {
		next.Advice += ", or run: " + strings.Join(commands, ", or ")
	}
	return next
}

// CanRetry reports whether `argosync retry` has a failed sync or a failed check tried again.
func CanRetry(p *policy.Policy, syncs *record.Syncs, state *State) bool {
	return deployment.CanRepeat(p, syncs) || slices.ContainsFunc(state.Readings, record.Readings.HasFailed)
}

// BlamedClasses are those whose changes have failed here, or have left the Application Degraded.
func (v *View) BlamedClasses() []*rule.RolloutClass {
	changes := v.FailedChanges()
	if unhealthy := v.Results.Unhealthy; unhealthy.Blocks() && !unhealthy.Failed {
		changes = slices.Concat(unhealthy.Changes, changes)
	}
	return changes.Classes(v.Policy)
}

// FailedChanges are those that have failed here.
func (v *View) FailedChanges() (changes record.Changes) {
	if unhealthy := v.Results.Unhealthy; unhealthy != nil && unhealthy.Failed {
		changes = unhealthy.Changes
	}
	if attempt := &v.Syncs.Attempt; attempt.HasFailed() {
		changes = slices.Concat(changes, attempt.Changes)
	}
	for _, failed := range v.failedChecks() {
		changes = slices.Concat(changes, failed.Failed)
	}
	return changes
}

// IsUntried reports whether the last sync lacked a change.
func (v *View) IsUntried(c *pending.Item) bool { return v.Syncs.Attempt.Lacks(c.Change) }
