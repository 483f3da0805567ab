package frozen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// findFailures comes after every Application's update, since one fails by what the others have yet to deploy.
func (p *pass) findFailures() {
	p.leaveBehind() // One that is left behind keeps no rollout open.
	open := rolloutsOf(p.own)
	allKnown := !slices.ContainsFunc(p.own.apps, func(a *app) bool { return !a.Compared && a.Error == "" })
	for _, a := range p.own.apps {
		if a.unreadable() == nil {
			u := update{app: a, pass: p, now: p.Now}
			u.followHealth(u.leaveRollouts(open, allKnown))
			u.runChecks(open)
			u.findFailure()
			u.endSkip(open)
		}
	}
	p.leaveBehind()
	if allKnown && slices.ContainsFunc(p.own.Policy.Classes, rollsBack) {
		p.forgetUndos(open)
	}
}

// followFailedCommits puts a later commit in the place of one whose sync has failed, if it is shown to deploy the same.
// So a commit to another folder is no fix, and ends no halt. Inspected commits and steps have identities of their own.
func (u update) followFailedCommits() {
	attempt := &u.record.Attempt
	isFailedRollout := attempt.HasFailed() && attempt.Purpose == record.Rollout && len(attempt.Inputs.Sources) == len(u.Desired.Sources)
	if !isFailedRollout || u.target != u.pass.own || u.policy().Inspects() || len(u.supplies()) > 0 {
		return
	}
	for _, c := range u.changes {
		if c.Part != change.Commit || !c.isAutomatic() {
			continue
		}
		_, rest, hasMoved := c.Through(attempt.Inputs.Sources[c.Moves()[0].Position].Revision, u.Desired)
		if !hasMoved {
			continue
		}
		p := pair{fmt.Sprint("the failed commit of source ", c.Moves()[0].Position), change.Pin(u.Desired, []change.Change{rest}), u.Desired}
		f := u.pass.byRenders(u.app, p).orByFiles(u.app, p)
		switch u.pass.run(f.followUps); {
		case f.Likeness == manifest.Unknown:
			c.unjudged, u.judging, u.judgingFailed = true, f.explain("whether the new commit changes what has failed"), f.err != nil
		case f.IsSame():
			sources := slices.Clone(attempt.Inputs.Sources)
			for _, move := range c.Moves() {
				sources[move.Position].Revision = c.Revision()
			}
			attempt.Inputs = attempt.Inputs.WithSources(sources)
		}
	}
}

// findFailure says how the Application's last sync went wrong, if it did.
func (u update) findFailure() {
	r := &u.record
	sync := strings.TrimSuffix("the sync of "+r.Attempt.Changes.String(), " of ")
	switch failed := u.failedChecks(); {
	case r.Attempt.Outcome == record.Failed:
		u.failure = because(status.SyncFailed, "%s failed: %s", sync, u.explainFailure(r.Attempt.Message))
	case r.Attempt.Outcome == record.TimedOut:
		u.failure = because(status.TimedOut, "%s timed out: %s", sync, r.Attempt.Message)
	case r.Unhealthy != nil && r.Unhealthy.Failed:
		u.failure = because(status.Unhealthy, "%s", u.explainUnhealthy())
	case len(failed) > 0:
		u.failure = because(status.CheckFailed, "check %q failed after %s: %s", failed[0].Check, failed[0].Failed, failed[0].Last.Text)
	case r.Unhealthy == nil && len(r.Unchecked) == 0 && !r.Attempt.Unfinished() && (r.Attempt.Outcome != record.Applied || u.fresh && u.isWell()):
		r.Failure = ""
	}
	if u.failure != nil {
		u.failure, r.Failure = u.failure.withNext(u.failureAdvice()), u.failure.message
	}
}

// explainFailure adds to Argo CD's message the objects that it leaves out.
func (a *app) explainFailure(message string) string {
	if hint := a.frozenLists(a.OutOfSync); hint != "" && strings.Contains(message, "normalize target resources") {
		return message + "; " + hint
	}
	return cmp.Or(message, "Argo CD gives no cause")
}

// failureAdvice offers only the commands that would do something.
func (a *app) failureAdvice() status.Step {
	var first string
	var commands []string
	if CanRetry(a.policy(), a.record) {
		first = "argosync resume " + a.Name.String()
		commands = append(commands, first+" to try again")
	}
	if _, err := RollbackOf(a.policy(), a.Application, a.record); err == nil {
		commands = append(commands, "argosync rollback "+a.Name.String())
		first = cmp.Or(first, commands[0])
	}
	advice := "push a fix"
	if a.record.Attempt.HasFailed() && !canRepeatSync(a.policy(), a.record) {
		advice = "push a fix or sync it again in Argo CD"
	}
	if len(commands) > 0 {
		advice += ", or run: " + strings.Join(commands, ", or ")
	}
	return status.Step{Advice: advice, Command: first}
}

// CanRetry reports whether `argosync resume` has a failed sync or a failed check tried again.
func CanRetry(p *policy.Policy, r record.Record) bool {
	return canRepeatSync(p, r) || slices.ContainsFunc(r.Readings, record.Readings.HasFailed)
}

// canRepeatSync is false for a person's sync, which may have had held changes, and for one that would deploy what is deployed already.
func canRepeatSync(p *policy.Policy, r record.Record) bool {
	if !r.Attempt.HasFailed() || p == nil {
		return false
	}
	wasAutomatic := r.Attempt.Purpose == record.Rollout || !p.AgentStarts
	hasWorkLeft := r.Baseline == nil || r.New || !r.Baseline.Equal(r.Attempt.Inputs) || r.Baseline.Render != r.Attempt.Inputs.Render
	return len(r.ToPrune) > 0 || wasAutomatic && hasWorkLeft
}
