// Package pending works out what an Application has not deployed, who must consent to each change, and which changes
// may ship together. It writes record.Pending.
//
// A pass makes its Plan in steps, because what other packages learn in between bears on it:
//
//  1. Begin finds the desired inputs. The deployments that Argo CD reports are described against those.
//  2. List classifies the differences from the baseline, and gets the verdicts on inspected commits.
//  3. Judge finds the commits that change nothing, applies releases, and cuts changes where a sync may stop short.
//  4. Complete adds what the inspection of the cluster has found, and what the ledger says of each change.
//
// It is pure, and may import deployment, evidence, explain and what those do.
package pending

import (
	"cmp"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// State is the package's part of the record.
type State = record.Pending

// Facts are what the steps read.
type Facts struct {
	*evidence.Facts
	Syncs   *record.Syncs
	Content *record.Content
	// Rollback is the one that is due, if any. RollsBackItself is true if a class has asked for it.
	Rollback        *change.Inputs
	RollsBackItself bool
	// Start is the state's.
	Start *change.Inputs
	// Takeover is set if the first deployment is one.
	Takeover *record.Takeover
	Memory   *Memory
}

// Memory is what the package keeps of one Application between passes. The zero value is ready for use.
type Memory struct {
	diff lastDiff
	// render has the ID of the pending change of that kind, and trying the revisions that the Application's wave is trying.
	render, trying evidence.Sighting
}

// RenderSeenAt is when the pending change of the kind render was first seen.
func (m *Memory) RenderSeenAt() evidence.PassNumber { return m.render.At }

// WaveMovedAt is when the Application's wave was last seen to take another revision.
func (m *Memory) WaveMovedAt() evidence.PassNumber { return m.trying.At }

// Result is what a step returns.
type Result struct {
	State State
	Plan  Plan
	Needs evidence.Needs
	// Notes are for the status.
	Notes []string
}

// draft is a Result while a step works on it.
type draft struct {
	Facts
	Result
}

func (d *draft) note(text string) { d.Notes = append(d.Notes, text) }

// Begin returns a Plan with the desired inputs and no changes. It has to be called again once the baseline has moved.
func Begin(state State, f Facts) (State, Plan) {
	plan := PlanOf(f.Policy, f.Mode, f.Desired, nil)
	baseline := f.Syncs.Baseline
	if baseline != nil {
		plan.Desired.Render = cmp.Or(f.Content.Render, baseline.Render)
	}
	if baseline == nil || !f.Policy.Inspects() {
		state.Commits = record.Commits{}
	} else if f.Compared && state.Commits.Subject == subjectOfVerdicts(f, f.Desired) {
		plan = plan.withVerdicts(state.Commits.Verdicts)
	}
	return state, plan
}

// List is for an Application that is Compared.
func List(state State, plan Plan, f Facts) Result {
	d := draft{f, Result{State: state, Plan: plan}}
	inputs := plan.Desired
	inputs.Render = "" // Complete adds that change, once the others are known.
	if !f.Syncs.New || !f.Mode.AgentDecides() {
		d.State.Start = nil
	} else if state.Start != nil {
		inputs, d.Plan.start.Inputs = *state.Start, state.Start
	}
	if baseline := f.Syncs.Baseline; baseline != nil {
		f.Memory.diff = f.Memory.diff.between(*baseline, inputs, f.Policy.ImageKeys())
	}
	mayBeRejected := d.awaitsRejectedComparison()
	for _, c := range f.differencesUpTo(inputs) {
		item := plan.classify(c)
		item.rejected = d.Plan.start.Inputs == nil && c.IsAmong(state.Rejected.IDs) || mayBeRejected && c.IsCommit()
		if ignoredByArgoCD := f.Synced || c.Part == change.Options; c.Cosmetic || f.Mode.TrustsSynced() && ignoredByArgoCD {
			item.effect = inert
		}
		d.Plan.items = append(d.Plan.items, item)
	}
	d.inspectCommits()
	return d.Result
}

// Judge follows List, once Content says which Secrets are in doubt. If a later commit is shown to deploy the same as the
// sync that has failed, it also returns that sync's inputs at the later commit.
func Judge(listed Result, f Facts) (_ Result, sameAsFailed *change.Inputs) {
	d := draft{f, listed}
	d.judgeCommits()
	sameAsFailed = d.compareWithFailed()
	d.followWaves()
	// An inspected commit is cut at a wave's revision only after its held files are cut off, and a release covers it whole.
	d.cutAtWaves(func(s Source) bool { return !s.Inspected })
	d.followRelease()
	d.cutByFiles()
	d.cutAtWaves(func(s Source) bool { return s.Inspected })
	return d.Result, sameAsFailed
}

// Complete follows Judge, once Content has what the inspection has found.
func Complete(state State, plan Plan, f Facts) Result {
	d := draft{f, Result{State: state, Plan: plan}}
	if f.Syncs.Baseline != nil {
		d.unmaskCommits()
		d.addRenderChange()
	}
	d.applyRelease()
	d.findSameCommits()
	d.applyStops()
	if d.Plan.Has(func(c *Item) bool { return c.Part == change.Content && c.IsAutomatic() }) {
		f.Memory.render = f.Memory.render.See(d.Plan.Desired.Render, f.PassNumber())
	}
	return d.Result
}

// addRenderChange lists what the same inputs now render otherwise.
func (d *draft) addRenderChange() {
	content, deployed := d.Content, d.Syncs.Baseline.Render
	if d.Plan.Desired.Render = cmp.Or(content.Render, deployed); d.Plan.Desired.Render != deployed {
		render := change.Render(content.Render, d.Filter().Objects(content.Rerendered))
		d.Plan.items = append(slices.Clip(d.Plan.items), d.Plan.classify(render))
	} else if content.Render != "" {
		d.note("even after its sync, Argo CD renders " + d.NameObjects(content.Rerendered) + " otherwise than it is deployed")
	}
	if hint := d.UnsyncableLists(content.Rerendered); hint != "" {
		d.note(hint)
	}
}
