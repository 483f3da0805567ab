package operate

import (
	"context"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/outcome"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Retried says what a retry has done.
type Retried struct {
	// Stopped are the Applications that have failed or were rolled back, or for a resume skipped.
	Stopped []observed.Name
	// StillFailed has those of them that no retry helps, with the status that says what does.
	StillFailed map[observed.Name]string
	// Ended describes the verdicts that end for the whole target, and Standing those that another Application keeps against the named one.
	Ended, Standing []string
}

// Retry lets what has failed or was rolled back in the scope be tried again. It ends only verdicts on changes that are desired now.
func (s *Session) Retry(ctx context.Context, scope Scope, reason string) (Retried, error) {
	retried, o := planRetry(scope, record.Retry)
	if err := scope.checkStored(); err != nil {
		return retried, err
	}
	return retried, s.give(ctx, scope.Ref, o, reason)
}

// planRetry takes the verb Retry, or Resume, which also ends skips.
func planRetry(scope Scope, verb record.Verb) (Retried, order) {
	retried, o := Retried{StillFailed: map[observed.Name]string{}}, order{verb: verb}
	isCause := map[string]bool{}
	for _, v := range scope.ledger().Verdicts {
		if !v.Current || scope.Group != "" && v.Group != scope.Group && v.Group != ledger.AnyGroup {
			continue
		}
		for _, cause := range v.Causes {
			isCause[cause.Application] = isCause[cause.Application] || !cause.Retried
		}
		description := v.Summary + " " + v.Describe(v.Causes[0])
		if scope.isWholeTarget() {
			o.ended, retried.Ended = append(o.ended, v.ID), list.With(retried.Ended, description)
		} else if isKeptByOthers(&v, scope) {
			retried.Standing = list.With(retried.Standing, description)
		}
	}
	for _, m := range scope.staying() {
		current, _ := status.Current(m.Application, scope.PolicyDigest)
		if isCause[m.Name.Name] || isStopped(m, current) || awaitsRollback(m, scope.Commands) || verb == record.Resume && isSkipped(m, scope.Commands) {
			retried.Stopped, o.members = append(retried.Stopped, m.Name), append(o.members, m)
		}
		if current.State == status.Failed && !outcome.CanRetry(scope.Policy, &m.Record.Syncs, &m.Record.Results) {
			retried.StillFailed[m.Name] = current.Message
		}
	}
	return retried, o
}

// isKeptByOthers reports whether a verdict would still stop the named Application after its own retry.
func isKeptByOthers(v *ledger.Verdict, scope Scope) bool {
	name := scope.Named.Name.Name
	if v.Rejected && (v.Widespread || v.CauseOf(name) != nil) {
		return false
	}
	isOther := func(c ledger.Cause) bool { return c.Application != name && c.StopsOthers() }
	return slices.ContainsFunc(v.Causes, isOther) && slices.ContainsFunc(scope.staying(), func(m decide.Member) bool {
		return list.Overlap(m.Desired.Marks(), v.Marks) && m.Record.Baseline != nil && !list.Overlap(m.Record.Baseline.Marks(), v.Marks)
	})
}

// isStopped takes an unhealthy deployment and contested drift from the status, which at worst makes a request that does nothing.
func isStopped(member decide.Member, current status.Status) bool {
	r := member.Record
	failed := r.Attempt.HasFailed() || current.State == status.Failed
	rolledBack := len(r.Rejected.IDs) > 0 || r.Rollback != nil
	backsOff := len(current.Drift) > 0 && len(r.Drift.Repairs) > 0
	return failed || rolledBack || backsOff
}
