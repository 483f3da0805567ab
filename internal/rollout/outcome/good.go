package outcome

import (
	"iter"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A deployment is good once it has turned Healthy and passed its checks, unless it fails later, or the ledger has a verdict against it.

const (
	// keptDeployments bounds State.Earlier, and keptInlineBytes the inline settings of all but its last.
	keptDeployments = 4
	keptInlineBytes = 64 << 10
)

// followGoodness is for an Application whose failure has been judged.
func (j *judging) followGoodness(hasFailed bool) {
	r, syncs := j.Results, j.Syncs
	switch {
	case syncs.Baseline == nil:
		r.IsGood = false
	case !syncs.RunsBaseline():
	case hasFailed:
		r.IsGood = false
	case syncs.Attempt.Purpose == record.Rollback && j.hasChecks(): // No check reads what a rollback has deployed.
	case syncs.Attempt.Outcome != record.Applied && !r.HealthySince.IsZero() && r.Unhealthy == nil && len(r.Unchecked) == 0:
		r.IsGood = true
	}
}

func (j *judging) hasChecks() bool {
	return slices.ContainsFunc(j.Policy.AutomaticClasses(), func(class *rule.RolloutClass) bool { return len(j.WaveOf(class).Checks) > 0 })
}

// afterDeployment keeps the baseline that a sync has replaced, if it was good. One that no agent has watched counts as good.
func afterDeployment(state State, e deployment.Deployed) State {
	before := e.Before.Baseline
	if before != nil && before.Equal(e.Inputs) {
		return state
	}
	// What a new Application starts on stays good, since it may catch up before it has proven that itself.
	earlier := list.Where(state.Earlier, func(d record.Deployment) bool {
		return (e.Before.New || !d.Inputs.Equal(e.Inputs)) && (before == nil || !state.IsGood || !d.Inputs.Equal(*before))
	})
	wasGood := slices.ContainsFunc(state.Earlier, func(d record.Deployment) bool { return d.Inputs.Equal(e.Inputs) })
	isRollback := e.Before.Attempt.Purpose == record.Rollback
	if before != nil && (state.IsGood || e.Unwatched) && !isRollback {
		earlier = append(earlier, record.Deployment{Inputs: *before, ReplacedAt: e.Stamp.At})
	}
	state.Earlier, state.IsGood = list.Last(earlier, keptDeployments), wasGood && isRollback
	for len(state.Earlier) > 1 && inlineBytes(state.Earlier[:len(state.Earlier)-1]) > keptInlineBytes {
		state.Earlier = state.Earlier[1:]
	}
	return state
}

// Inherit gives an Application that has never been deployed the good deployment of its wave, which is nil if it starts on another.
func Inherit(state State, good *change.Inputs) State {
	if state.Earlier = nil; good != nil {
		state.Earlier = []record.Deployment{{Inputs: *good}}
	}
	return state
}

func inlineBytes(deployments []record.Deployment) (size int) {
	for _, d := range deployments {
		for _, source := range d.Inputs.Sources {
			size += len(source.Inline) + len(source.Overlay)
		}
	}
	return size
}

// Past is what is known of an Application's deployments.
type Past struct {
	Application *observed.Application
	Syncs       *record.Syncs
	Results     *State
	// Stops are the verdicts of its group.
	Stops ledger.Verdicts
}

// Past returns that of the Application.
func (v *View) Past() Past { return Past{v.Application, v.Syncs, v.Results, v.Stops} }

// Good yields the good deployments, newest first.
func (p Past) Good() iter.Seq[change.Inputs] {
	return func(yield func(change.Inputs) bool) {
		offer := func(inputs change.Inputs) bool { return p.IsStopped(inputs) || yield(inputs) }
		if p.Results.IsGood && p.Syncs.Baseline != nil && !offer(*p.Syncs.Baseline) {
			return
		}
		for _, d := range slices.Backward(p.Results.Earlier) {
			if !offer(d.Inputs) {
				return
			}
		}
	}
}

// IsStopped reports whether some inputs have anything that has failed or was rejected.
func (p Past) IsStopped(inputs change.Inputs) bool {
	return p.Stops.Against(p.Application.Name.Name, inputs) != nil
}

// RejectionOfBaseline returns the verdict against a change that the Application still runs and desires, though others have rolled it back.
func (v *View) RejectionOfBaseline() *ledger.Verdict {
	if len(v.Stops) == 0 || v.Syncs.Baseline == nil || v.Syncs.New {
		return nil
	}
	for _, verdict := range v.Stops.On(v.Syncs.Baseline.Marks()).On(v.Desired.Marks()) {
		if verdict.Rejected && verdict.Stops(v.Name.Name) {
			return verdict
		}
	}
	return nil
}
