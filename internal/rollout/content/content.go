// Package content finds out what an Application's inputs do not show: whether they still render what was deployed, and
// whether a commit has changed a Secret. It has the cluster compared with the snapshot of the last deployment, and writes
// record.Content. Package drift takes the same comparison for the edits in it.
//
// It is pure, and may import pending, deployment, evidence and what those do.
package content

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// State is the package's part of the record.
type State = record.Content

// Facts are what an inspection reads.
type Facts struct {
	*evidence.Facts
	Syncs *record.Syncs
	Drift *record.Drift
	// Plan has been judged, and is not complete yet.
	Plan          *pending.Plan
	RollbackIsDue bool
	// Outdated changes whenever an earlier report stops being of use although the comparison is the same.
	Outdated int
}

// Follow returns the state after an event.
func Follow(state State, event deployment.Event, f *evidence.Facts) State {
	switch e := event.(type) {
	case deployment.Deployed:
		state.Render, state.Rerendered, state.MaskedChange, state.DoubtedSecrets = "", nil, "", nil
		if e.Inputs.Equal(f.Desired) { // A key that has changed once need not be random.
			state.RandomKeys = nil
		}
	case deployment.Repaired:
		if f.Operation.Phase != observed.Failed {
			state.DoubtedSecrets = list.Without(state.DoubtedSecrets, e.Intent.Objects)
		}
	}
	return state
}

// DoubtSecrets keeps the Secrets whose live values may not be the deployed ones. For those, Argo CD's comparison cannot
// tell whether a commit changes them. The plan has only been listed.
func DoubtSecrets(state State, plan *pending.Plan, syncs *record.Syncs, f *evidence.Facts) State {
	if !f.Fresh || f.ComparedLocally || syncs.Baseline == nil {
		return state
	}
	if f.Synced && !plan.MayChangeObjects() {
		state.DoubtedSecrets = nil
		return state
	}
	objects := f.OutOfSync
	if op := f.Operation; op != nil && op.Partial && !op.DryRun && op.Purpose == "" {
		objects = slices.Concat(objects, op.Objects(func(result observed.Result) bool { return result.Applied }))
	}
	for _, secret := range list.Where(objects, manifest.Object.IsSecret) {
		state.DoubtedSecrets = list.With(state.DoubtedSecrets, secret)
	}
	return state
}

// LacksSnapshot reports whether the last deployment has none that serves the policy.
func LacksSnapshot(state *State, syncs *record.Syncs, p *policy.Policy) bool {
	return state.Snapshot != syncs.Deployment || state.Whole != (p.Drift != nil)
}
