package agent

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// identity tells the agents of different shards apart, in the operations that they request.
func (a *agent) identity() string { return a.Cluster.Namespace + "/" + a.leaseName() }

// restoreLeftovers is for a target that this agent does not govern. It replaces the result of each repair or prune
// that nobody else will see to: its own, and anyone's where the target has no policy any more.
func (c *controller) restoreLeftovers(ref observed.Ref, meta *observed.Meta) []write {
	if meta == nil || meta.Deleting {
		return nil
	}
	var writes []write
	for _, application := range c.fleet.AfterRepairOrPrune(ref) {
		if meta.Policy == "" || application.Operation.Agent == c.identity() {
			writes = append(writes, func(ctx context.Context) error { return c.restoreLeftover(ctx, application) })
		}
	}
	return writes
}

// restoreLeftover puts back the result that the record has saved. Without one, Argo CD is left with none.
func (c *controller) restoreLeftover(ctx context.Context, application *observed.Application) error {
	var saved json.RawMessage
	if entry := c.fleet.Record(application.Name); entry != nil && entry.Record.UID == application.UID {
		saved = entry.Record.SavedResult
	}
	steps := append([]patchStep{unchanged(application)}, restoreSteps(application, saved)...)
	if err := c.patch(ctx, observed.Ref{Name: application.Name}, types.JSONPatchType, steps); err != nil {
		return fmt.Errorf("restore the last result of %s: %w", application.Name, err)
	}
	c.Log.Info("Replaced the result of a repair or a prune that was left behind", "application", application.Name.String())
	return nil
}
