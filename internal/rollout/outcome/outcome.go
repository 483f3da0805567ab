// Package outcome judges how an Application's deployments turn out: its health and soaks, the readings of its checks,
// its failure, and what a rollback takes back. It writes record.Results.
//
// It knows one Application at a time. What it must know of the others, package waves gives it as Others.
//
// It is pure, and may import pending, deployment, evidence, explain and what those do.
package outcome

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// State is the package's part of the record.
type State = record.Results

// Facts are what a judgement reads.
type Facts struct {
	*evidence.Facts
	Syncs  *record.Syncs
	Plan   *pending.Plan
	Timing *deployment.Timing
	// MayHideChange is true while an inspection could still find a change that is not in the Plan.
	MayHideChange bool
}

// Others says how far the other Applications of the group have come with each class.
type Others struct {
	// AllKnown is false while the pending changes of any Application are not.
	AllKnown bool
	// Ongoing are the classes that another Application has something left of, to deploy or to check.
	Ongoing []*rule.RolloutClass
	// Awaiting are those for which one waits for this Application's wave.
	Awaiting []*rule.RolloutClass
}

// View answers questions about an Application's outcome. Its methods only read.
type View struct {
	Facts
	Results *State
	// Failure is what Advance has returned.
	Failure *explain.Why
}

// judging is a View while Advance works on its Results.
type judging struct {
	View
	others Others
	needs  evidence.Needs
}

// Advance follows the Application's health and takes the readings of its checks. It returns how its last sync has gone
// wrong, if it has.
func Advance(state State, others Others, f Facts) (_ State, failure *explain.Why, _ evidence.Needs) {
	j := judging{View: View{Facts: f, Results: &state}, others: others}
	j.followHealth(j.leaveRollouts())
	j.runChecks()
	if failure = j.findFailure(); failure != nil {
		state.Failure = failure.Message
	} else if j.hasRecovered() {
		state.Failure = ""
	}
	j.followGoodness(failure != nil)
	return state, failure, j.needs
}

// An Application belongs to a class's rollout from its sync until no other of its group has a change of that class
// left to deploy or to check. If it turns Degraded in that time, it counts against the rollout however long it was Healthy first.

// pollTime is how long Argo CD may take to find a change for the other Applications. Until then a rollout only looks ended.
const pollTime = 5 * time.Minute

// leaveRollouts forgets the rollouts that have ended, and returns the changes of those that go on.
func (j *judging) leaveRollouts() record.Changes {
	r := j.Results
	goesOn := func(c record.Change) bool { return slices.Contains(j.others.Ongoing, j.Policy.ClassFor(c.Claim...)) }
	if j.others.AllKnown {
		r.Rollouts = list.Where(r.Rollouts, func(c record.Change) bool { return goesOn(c) || j.Now.Before(c.DeployedAt.Add(pollTime)) })
	}
	return list.Where(r.Rollouts, goesOn)
}
