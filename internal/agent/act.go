package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/deployment"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

var errStale = errors.New("the Application has changed since it was judged")

// patchStep is one operation of a JSON patch. A merge patch would lose the nulls in Helm values.
type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

const resultPath = "/status/operationState"

// clearResult works whether there is a result or not. One that stays would pass its dryRun and resources on to the next sync.
var clearResult = []patchStep{{"add", resultPath, struct{}{}}, {Op: "remove", Path: resultPath}}

// act stores the record, and then writes the Application if that is still as it was judged.
func (c *controller) act(ctx context.Context, target cache.View, d decide.Decision) error {
	if d.Action == decide.Start && d.Record.Intent.Purpose.IsRepairOrPrune() && !d.Application.Operation.IsRepairOrPrune() {
		result, err := c.lastResult(ctx, d.Application)
		if err != nil {
			return err
		}
		d.Record.Syncs = deployment.SaveResult(d.Record.Syncs, result)
	}
	var manifests []string
	if d.Action == decide.Start && d.Record.Intent.FromSnapshot {
		var err error
		if manifests, err = c.manifestsFor(ctx, d); err != nil {
			return err
		}
	}
	if needsSaving(target, d) {
		if err := c.saveRecord(ctx, target, d); err != nil {
			return err
		}
	}

	if d.Action == decide.Remove {
		return c.remove(ctx, target.Ref, d)
	}
	steps := []patchStep{unchanged(d.Application)}
	switch d.Action {
	case decide.Start:
		steps = append(append(steps, clearResult...), patchStep{"add", "/operation", c.encodeOperation(d, target.Policy.Prune, manifests)})
	case decide.Terminate:
		steps = append(steps, patchStep{"replace", resultPath + "/phase", observed.Terminating})
	default:
		steps = append(steps, restoreSteps(d.Application, d.Record.SavedResult)...)
	}
	if err := c.patch(ctx, observed.Ref{Name: d.Application.Name}, types.JSONPatchType, steps); err != nil {
		return fmt.Errorf("%s an operation of %s: %w", d.Action, d.Application.Name, err)
	}
	c.announce(target.Ref, d.Application, d.Transitions.OnAction)
	return nil
}

// encodeOperation returns JSON, since the writes of a pass would otherwise each hold their inline values decoded.
func (c *controller) encodeOperation(d decide.Decision, prune bool, manifests []string) json.RawMessage {
	intent, weight := *d.Record.Intent, 0
	for _, source := range intent.Inputs.Sources {
		weight += source.Weight()
	}
	defer budget.InTurn(weight)()
	operation := operationFor(d.Application, intent, prune, manifests)
	if intent.Purpose.IsRepairOrPrune() {
		operation.Append(map[string]any{"name": observed.AgentInfo, "value": c.identity()}, "info")
	}
	return operation.JSON()
}

// unchanged is the precondition of a patch: that the Application is still as it was judged.
func unchanged(application *observed.Application) patchStep {
	return patchStep{"replace", "/metadata/resourceVersion", application.ResourceVersion}
}

// restoreSteps replace the last operation's result with the saved one, which may be empty, and request a refresh.
// Argo CD looks at a replaced result only when it next compares.
func restoreSteps(application *observed.Application, saved json.RawMessage) []patchStep {
	steps := slices.Clone(clearResult)
	if len(saved) > 0 {
		steps = []patchStep{{"add", resultPath, saved}}
	}
	// With several sources, Argo CD 2.14 auto-syncs only in the comparison that finds new revisions. That has passed during the operation.
	if application.AutoSync && application.MultiSource && application.Compared && !application.Operation.IsRepairOrPrune() {
		steps = append(steps, patchStep{Op: "remove", Path: "/status/sync/revisions"})
	}
	switch {
	case application.Refreshing: // A hard refresh that is requested already must stay one.
		return steps
	case application.Unannotated:
		return append(steps, patchStep{"add", "/metadata/annotations", map[string]any{document.RefreshAnnotation: "normal"}})
	}
	return append(steps, patchStep{"add", "/metadata/annotations/" + strings.ReplaceAll(document.RefreshAnnotation, "/", "~1"), "normal"})
}

// lastResult fetches what the cache has dropped.
func (c *controller) lastResult(ctx context.Context, application *observed.Application) (json.RawMessage, error) {
	text, err := c.Cluster.Get(ctx, observed.Ref{Name: application.Name})
	if err != nil {
		return nil, err
	}
	var live struct {
		Metadata struct{ ResourceVersion string }
		Status   struct{ OperationState json.RawMessage }
	}
	switch err := json.Unmarshal(text, &live); {
	case err != nil:
		return nil, err
	case live.Metadata.ResourceVersion != application.ResourceVersion:
		return nil, errStale
	case application.Operation == nil:
		return nil, nil
	}
	return live.Status.OperationState, nil
}

func (c *controller) requestRefresh(ctx context.Context, refresh evidence.Refresh) error {
	kind := "normal"
	if refresh.Hard {
		kind = "hard"
	}
	metadata := map[string]any{"resourceVersion": refresh.ResourceVersion, "annotations": map[string]any{document.RefreshAnnotation: kind}}
	if refresh.IsSet { // A precondition would keep losing to the set's status, and the answer shows the set as it is.
		metadata = map[string]any{"annotations": map[string]any{document.SetRefreshAnnotation: observed.AgentName}}
	}
	if err := c.patch(ctx, refresh.Ref, types.MergePatchType, map[string]any{"metadata": metadata}); err != nil {
		return fmt.Errorf("refresh %s: %w", refresh.Ref, err)
	}
	return nil
}

func (c *controller) patch(ctx context.Context, ref observed.Ref, kind types.PatchType, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	written, err := c.Cluster.Patch(ctx, ref, kind, body)
	if err != nil {
		return err
	}
	return observed.Decode(written, c.fleet.Wrote)
}
