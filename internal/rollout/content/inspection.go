package content

import (
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Stage is how far the comparison with the snapshot has come in one pass.
type Stage int

// The stages.
const (
	// NotDue means that the cluster is between two deployments, or that something else has to be learnt first.
	NotDue Stage = iota
	// NotNeeded means that Argo CD's own status shows that there is nothing to find.
	NotNeeded
	Awaited
	Unavailable
	Inspected
)

// Inspection is what has come of that comparison.
type Inspection struct {
	Stage Stage
	// Live is set if the stage is Inspected, and Obstacle if it is Unavailable.
	Live     *evidence.Reply[evidence.LiveAnswer]
	Obstacle string
	// DeployedRender, if set, is the ID of the render that the baseline is now known to have. It may be empty.
	DeployedRender *string
}

// Inspect takes the snapshot of a new deployment, and compares the cluster and the desired render with it.
// It asks Argo CD only when the Application's status, a watch or a poll shows that something may have changed.
func Inspect(state State, f Facts) (_ State, inspection Inspection, needs evidence.Needs) {
	switch {
	case !isDue(&state, f):
		return state, Inspection{Stage: NotDue}, nil
	case !isNeeded(&state, f):
		if inspection.Stage = NotNeeded; f.Plan.HasSameInputs() {
			state, inspection.DeployedRender = readRenders(state, snapshot.Report{}, f)
		}
		needs.Add(evidence.Live.Forget(f.Facts))
		return state, inspection, needs
	case f.Mode.Offline:
		return state, Inspection{Stage: Unavailable, Obstacle: evidence.NoAccount}, nil
	}
	subject := fmt.Sprint(f.Syncs.Deployment, f.ComparisonID(), f.PolicyDigest, f.Plan.HasSameInputs(), f.Outdated)
	live, need := evidence.AskLive(f.Facts, subject, func() evidence.LiveQuestion { return questionOf(f) })
	switch needs.Add(need); {
	case !live.Arrived:
		return state, Inspection{Stage: Awaited}, needs
	case live.Err != nil:
		return state, Inspection{Stage: Unavailable, Obstacle: live.Err.Error()}, needs
	}
	for _, object := range live.Answer.Rerendered {
		needs.Add(evidence.NotEdited{Of: f.Facts, Object: object.Object})
	}
	inspection = Inspection{Stage: Inspected, Live: new(live)}
	state, inspection.DeployedRender = readReport(state, live.Answer.Report, f)
	return state, inspection, needs
}

func isDue(state *State, f Facts) bool {
	isIdle := f.Fresh && !f.Operation.Active() && !f.RollbackIsDue
	if f.Required || !isIdle || !f.Syncs.RunsBaseline() || !f.DeploysTo(*f.Syncs.Baseline) {
		return false
	}
	// Nearly every commit that leaves the Application Synced is inert, and needs no inspection.
	isLikelyInert := f.Synced && f.Plan.Judging != nil
	return !isLikelyInert || LacksSnapshot(state, f.Syncs, f.Policy) || f.PollHasChanged()
}

func isNeeded(state *State, f Facts) bool {
	switch {
	case LacksSnapshot(state, f.Syncs, f.Policy):
		return true
	case !f.Plan.HasSameInputs():
		return f.Policy.Drift != nil
	case !f.Synced || state.Render != "":
		return true
	}
	return f.Policy.Drift != nil && (len(f.Drift.Objects) > 0 || f.PollHasChanged())
}

func questionOf(f Facts) evidence.LiveQuestion {
	s, op := f.Syncs, f.Operation
	d := snapshot.Deployment{
		Key: s.Deployment, SameInputs: f.Plan.HasSameInputs(), Drift: f.Policy.Drift, Options: s.Baseline.Settings.Options,
		Renders: len(f.Objects) > 0, Exists: len(f.Objects) > 0 && !f.Absent && !f.MayBePartial,
	}
	for _, repairs := range f.Drift.Repairs {
		d.Repaired = append(d.Repaired, repairs.Object)
	}
	if isAttempt := op.Full() && op.Key == s.Attempt.Key; isAttempt && op.Phase == observed.Succeeded && s.Attempt.Inputs.Equal(*s.Baseline) {
		d.Applied = op.Objects(func(result observed.Result) bool { return result.Applied })
		d.Left = op.Objects(func(result observed.Result) bool { return result.Left })
		d.Complete = !op.SkipsSynced
	}
	return evidence.LiveQuestion{Deployment: d, Urgent: f.DesiredSince().At < f.PassNumber() || s.Attempt.Outcome == record.Applied}
}

// AwaitsFirstSnapshot is true for the moment after a sync in which an edit could not yet be told from what was deployed.
func (i Inspection) AwaitsFirstSnapshot(state *State, syncs *record.Syncs) bool {
	return i.Stage == Awaited && syncs.Deployment == syncs.Attempt.Key && state.Snapshot != syncs.Deployment
}

// MayHideChange reports whether an inspection that is under way, or has failed, could find a change that a later wave waits for.
func (i Inspection) MayHideChange(plan *pending.Plan, f *evidence.Facts) bool {
	isOpen := i.Stage == Awaited || i.Stage == Unavailable && !f.Mode.Offline
	if !isOpen || f.Synced || !plan.HasSameInputs() {
		return false
	}
	return !f.Policy.Holds(rule.ChangeRender) || plan.Has(func(c *pending.Item) bool { return c.IsInert() && !c.IsManual() })
}

// ShowsSecretsUnchanged needs a comparison from after the last operation, and an inspection of any Secret that differs in it.
func (i Inspection) ShowsSecretsUnchanged(plan *pending.Plan, f *evidence.Facts) bool {
	isExplained := !slices.ContainsFunc(f.OutOfSync, manifest.Object.IsSecret) || i.Stage == Inspected && plan.HasSameInputs()
	return f.Fresh && isExplained && !i.MayHideChange(plan, f)
}
