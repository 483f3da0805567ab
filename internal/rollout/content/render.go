package content

import (
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// RenderLasts is how long a render counts as unchanged after it was last seen. Its entry in Argo CD's cache can expire unseen.
const RenderLasts = time.Minute

// readReport takes in a report on the live objects. It returns the Inspection's DeployedRender.
func readReport(state State, report snapshot.Report, f Facts) (_ State, deployedRender *string) {
	op, deployment := f.Operation, f.Syncs.Deployment
	isOfSync := op.Full() && op.Key == deployment && f.Now.Before(op.FinishedAt.Add(RenderLasts))
	followsSync := isOfSync && state.Snapshot != deployment
	if f.Synced && !LacksSnapshot(&state, f.Syncs, f.Policy) && state.Render == "" {
		report.Rerendered = nil // To look for drift must bring no change that Argo CD does not show.
	}
	state.Snapshot, state.Whole = deployment, f.Policy.Drift != nil
	state.TooLarge, state.HasSecrets, state.IgnoresSecrets = report.TooLarge, report.HasSecrets, report.IgnoresSecrets
	if !f.Plan.HasSameInputs() {
		return state, nil
	}
	state, deployedRender = readRenders(state, report, f)
	// A difference that a sync has only just left is one that no sync removes, such as a webhook's work.
	// It stays a change where a class would try once more, or where a person can remove its cause.
	if followsSync && f.Policy.Holds(rule.ChangeRender) && f.UnsyncableLists(state.Rerendered) == "" {
		deployedRender = new(state.Render)
	}
	return state, deployedRender
}

// readRenders accounts for the objects that render otherwise although no input that matters has changed.
// An inert commit may still have changed a Secret, since renders mask those.
func readRenders(state State, report snapshot.Report, f Facts) (_ State, deployedRender *string) {
	rerendered := list.Where(report.Rerendered, func(o snapshot.Rerendered) bool { return f.OtherOwner(o.Object) == "" })
	var keys []string
	var objects []manifest.Object
	for _, object := range rerendered {
		objects = append(objects, object.Object)
		for _, key := range object.SecretKeys {
			keys = append(keys, object.String()+" "+key)
		}
	}
	staysMasked := report.Blind && (state.MaskedChange != "" || f.Plan.EditsFiles())
	state.Render, state.Rerendered, state.MaskedChange = "", nil, ""
	switch {
	case !f.Plan.HasEqualRender():
		state.RandomKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(state.RandomKeys, keys))))
	case staysMasked || len(list.Without(keys, state.RandomKeys)) > 0:
		state.MaskedChange = f.DesiredSince().Value
		return state, nil
	case !report.Blind: // A key that another commit renders as it was deployed is not random.
		state.RandomKeys = keys
	}
	if len(objects) > 0 {
		state.Render, state.Rerendered = document.Digest("render", rerendered), objects
	} else if f.Syncs.Baseline.Render != "" { // The same difference is a new change when it comes again.
		deployedRender = new("")
	}
	return state, deployedRender
}
