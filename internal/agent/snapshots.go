package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

// inspect compares an Application's objects with its snapshot, and stores what the snapshot has gained.
func (c *controller) inspect(ctx context.Context, query decide.Query) (snapshot.Report, error) {
	name, configMaps := query.Application, store.In(c.Cluster)
	stored, err := configMaps.LoadSnapshot(ctx, name)
	if err != nil {
		return snapshot.Report{}, err
	}
	resources, err := c.api.client().ManagedResources(ctx, name.Namespace, name.Name)
	if c.metrics.requested(string(decide.Live), err); err != nil {
		return snapshot.Report{}, fmt.Errorf("Argo CD does not answer: %w", err) //nolint:staticcheck // It is a name.
	}
	next, report := snapshot.Inspect(stored.Snapshot, query.Deployment, resources)
	if !reflect.DeepEqual(next, stored.Snapshot) {
		record := c.fleet.Record(name)
		if record == nil {
			return snapshot.Report{}, errors.New("the Application has no record yet")
		}
		if err = configMaps.SaveSnapshot(ctx, record, next, stored); errors.Is(err, snapshot.ErrTooLarge) {
			report.TooLarge, err = true, configMaps.SaveSnapshot(ctx, record, next.WithoutManifests(), stored)
		}
	}
	for _, drifted := range report.Drifted {
		for i, field := range drifted.Fields { // The report is kept in memory, and only needs to name them.
			drifted.Fields[i] = manifest.Field{Pointer: field.Pointer}
		}
	}
	return report, err
}

// manifestsFor reads what a repair from the snapshot applies.
func (c *controller) manifestsFor(ctx context.Context, d decide.Decision) ([]string, error) {
	stored, err := store.In(c.Cluster).LoadSnapshot(ctx, d.Application.Name)
	if err != nil {
		return nil, err
	}
	if stored.Snapshot == nil || stored.Deployment != d.Record.Deployment {
		return nil, errStale
	}
	manifests, found := stored.Manifests(d.Record.Intent.Objects)
	if !found {
		return nil, errStale
	}
	return manifests, nil
}
