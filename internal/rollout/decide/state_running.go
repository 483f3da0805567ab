package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// syncingState is for a sync that is under way. The gates are asked all the same, since a newer change may supersede it.
func syncingState(s *survey, a *app) state {
	chosen := choose(s, a)
	current := running.with(explainOperation(a).Needing(chosen.needs...))
	if chosen.wait != nil {
		current.why.Notes = chosen.wait.Notes
	}
	i := slices.IndexFunc(a.Policy.Terminations, func(t rule.TerminationRule) bool { return t.Supersede })
	switch {
	case i < 0:
		return current
	case chosen.wait != nil: // A gate may open once it has what it asks for.
		return withHeldFix(a, current, chosen).needing(chosen.wait.Needs...)
	case chosen.next == nil || !supersedes(chosen.next):
		return current
	}
	if found := compareWithRunning(chosen.next); !found.IsChange() {
		if found.Err != nil {
			current.why = current.why.Noting(found.Explain("whether the new commit should end this sync"))
		}
		return current.needing(found.Needs...)
	}
	if a.Operation.Purpose == "" && !a.Mode.Observes {
		if need := evidence.ConfirmRunning(&a.facts, a.record.Attempt.Inputs); need != nil {
			return current.needing(need)
		}
	}
	name, after := a.Policy.Terminations[i].Name, a.Now.Sub(a.Operation.StartedAt).Truncate(time.Second)
	current.termination = &record.Termination{
		Outcome: record.Interrupted, Rule: name, After: after,
		Message: fmt.Sprintf("rule %q ended the sync after %s, in favour of %s", name, after, chosen.next.summary),
	}
	return current
}

// withHeldFix names a newer change that a guard keeps from ending the sync, so that a person can release it.
func withHeldFix(a *app, current state, chosen choice) state {
	if chosen.wait.Reason != status.Guarded || !a.plan.Automatic().Has(a.IsUntried) {
		return current
	}
	held := *current.why
	held.Message = strings.TrimPrefix(held.Message+"; a newer change would end the sync, but "+chosen.wait.Message, "; ")
	current.why, current.found = held.WithNext(chosen.wait.Next), chosen.findings()
	return current
}

// supersedes reports whether the running sync is automatic, and only stands in the way of a newer one.
func supersedes(next *candidate) bool {
	op, attempt := next.Operation, &next.record.Attempt
	canEnd := op.Automated && op.Phase == observed.Running && !op.Parked
	if isAttempt := op.Full() && op.Key == attempt.Key; !canEnd || !isAttempt || !attempt.Inputs.IsResolved() {
		return false
	}
	// Fewer changes than are running, say after a gate has closed, are nothing newer.
	isNewer := !next.Mode.AgentDecides() || next.changes.Has(next.IsUntried) || next.attempted.IsWithdrawn()
	return isNewer && !attempt.Inputs.Repeats(next.inputs) && !next.wouldPruneEverything()
}

// compareWithRunning finds out whether a sync would deploy anything else than the running one does.
func compareWithRunning(next *candidate) evidence.Finding {
	pair := evidence.Pair{Purpose: "the running commit", Before: next.record.Attempt.Inputs, After: next.inputs}
	changes := list.Where(change.Diff(pair.Before, pair.After, nil), func(c change.Change) bool { return !c.Cosmetic })
	switch {
	case len(changes) == 0:
		return evidence.Finding{Likeness: manifest.Equal}
	case slices.ContainsFunc(changes, func(c change.Change) bool { return !c.IsCommit() }):
		return evidence.Finding{Likeness: manifest.Different}
	}
	return evidence.ByRenders(&next.facts, pair).OrByFiles(&next.facts, pair)
}

// runningOrTerminating settles the state of an Application with an operation under way. The first cause for ending it stands,
// and is acted on for as long as the operation runs: Argo CD can overwrite a request to terminate.
func runningOrTerminating(a *app, current state) state {
	cause := cmp.Or(a.record.Timers.Termination, a.timing.Limit, current.termination)
	current.name, current.termination = running, nil
	switch {
	case cause == nil:
	case a.Mode.Observes:
		current.why = current.why.Noting(fmt.Sprintf("the agent only observes; rule %q would end this sync", cause.Rule))
	default:
		current.name, current.termination = terminating, cause
		if a.IsSyncing() || a.rollbackIsDue() { // The end of a repair or a prune does not show in the status.
			why := *current.why
			why.Reason, why.Message, why.Next, current.why = status.Terminating, cause.Message, status.NextStep{}, &why
		}
	}
	return current
}

// explainOperation describes a sync that is under way.
func explainOperation(a *app) *explain.Why {
	op := a.Operation
	switch waitsForPerson := explainWaitForPerson(a); {
	case a.record.Timers.Termination != nil:
		return explain.Because(status.Terminating, "%s", a.record.Timers.Termination.Message)
	case op.Phase == observed.Terminating:
		return explain.Because(status.Terminating, "someone has terminated the sync")
	case op.Parked:
		return explain.Because(status.SyncWindowClosed, "a sync window has parked the sync").WithNext(status.Run("argocd app get %s", a.Name).After("to see its windows,"))
	case waitsForPerson != nil:
		return waitsForPerson
	case op.Phase == observed.Running && !op.FinishedAt.IsZero():
		return explain.Because(status.Syncing, "the last try failed: %s", a.ExplainFailure(op.Failure()))
	}
	why := explain.Because(status.Syncing, "%s", describeStarter(a))
	if op.Phase != observed.Running || !why.Needs.HasPassed(op.StartedAt.Add(evidence.SlowAfter), a.Now) {
		return why
	}
	if a.timing.Awaited != nil {
		why = why.Noting("it waits for " + a.timing.DescribeAwaited())
	} else {
		why = why.Noting(op.Message)
	}
	if isTooLarge(a.Desired) {
		return why.Advising("its inline values may be too large for Kubernetes to store the result; move them to a value file")
	}
	if a.Policy.ShortestTimeout() == nil {
		return why.WithNext(status.Run("argocd app terminate-op %s", a.Name).After("no timeout ends it; to do that,"))
	}
	return why
}

func describeStarter(a *app) string {
	switch op := a.Operation; {
	case op.Purpose == record.Rollback:
		return "rolling back"
	case op.Purpose != "":
		return ""
	case op.Automated:
		return "started by " + cmp.Or(deployment.ToolOf(&a.facts, true, op.By), "Argo CD")
	default:
		return "started by " + cmp.Or(op.By, "a person")
	}
}

// explainWaitForPerson returns nil for an operation that goes on by itself.
func explainWaitForPerson(a *app) *explain.Why {
	switch {
	case a.Operation.Unconfirmed != "":
		return explain.Because(status.AwaitingConfirmation, "the sync prunes %s only once a person confirms that", a.Operation.Unconfirmed).
			WithNext(status.NextStep{Command: observed.ConfirmCommand(a.Name)})
	case a.timing.Suspended:
		return explain.Because(status.Suspended, "the sync waits for %s, which is Suspended", a.timing.Awaited.Object).Advising(observed.HowToEndSuspension)
	}
	return nil
}

func isTooLarge(inputs change.Inputs) bool {
	size := 0
	for _, source := range inputs.Sources {
		size += len(source.Inline)
	}
	return size > document.MaxSourceBytes(document.DefaultHistoryLimit)
}
