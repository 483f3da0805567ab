package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/evidence"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
)

func (r *responder) inspect(ctx context.Context, query evidence.Query, question evidence.LiveQuestion) (answer evidence.LiveAnswer, err error) {
	if answer.Report, err = r.compareWithSnapshot(ctx, query.Application, question.Deployment); err == nil {
		answer.SeparatesPinnedRefs, err = r.separatesPinnedRefs(ctx, answer.Report)
	}
	return answer, err
}

// compareWithSnapshot compares an Application's objects with its snapshot, and stores what the snapshot has gained.
func (r *responder) compareWithSnapshot(ctx context.Context, name observed.Name, deployed snapshot.Deployment) (snapshot.Report, error) {
	configMaps := store.In(r.Cluster)
	stored, err := configMaps.LoadSnapshot(ctx, name)
	if err != nil {
		return snapshot.Report{}, err
	}
	resources, err := r.api.client().ManagedResources(ctx, name.Namespace, name.Name)
	if r.metrics.requested(evidence.Live.Name, err); err != nil {
		return snapshot.Report{}, fmt.Errorf("Argo CD does not answer: %w", err) //nolint:staticcheck // It is a name.
	}
	next, report := snapshot.Inspect(stored.Snapshot, deployed, resources)
	if report.Incomplete {
		return snapshot.Report{}, errors.New("Argo CD lists other objects than the Application's status does") //nolint:staticcheck // It is a name.
	}
	if !reflect.DeepEqual(next, stored.Snapshot) {
		record := r.fleet.Record(name)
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

// separatesPinnedRefs fills in the LiveAnswer field of that name, if a repair of the report's drift could use the render.
func (r *responder) separatesPinnedRefs(ctx context.Context, report snapshot.Report) (bool, error) {
	has := func(match snapshot.Match) bool {
		return slices.ContainsFunc(report.Drifted, func(d snapshot.Drifted) bool { return d.Render == match })
	}
	if !has(snapshot.Same) && !has(snapshot.SameAsFarAsSeen) {
		return false, nil
	}
	// A release that is not known counts as old. That costs a hard refresh, and only for such a Secret would it cost the repair.
	release, err := r.api.client().Version(ctx)
	if err != nil && has(snapshot.SameAsFarAsSeen) {
		return false, fmt.Errorf("Argo CD does not answer: %w", err) //nolint:staticcheck // It is a name.
	}
	parsed, _ := version.ParseGeneric(release)
	return parsed == nil || !parsed.AtLeast(version.MajorMinor(3, 6)), nil
}

// manifestsFor reads what a repair from the snapshot applies.
func (a *agent) manifestsFor(ctx context.Context, d decide.Decision) ([]string, error) {
	if own := d.Record.Intent.Manifest; own != nil {
		return []string{string(own.JSON())}, nil
	}
	stored, err := store.In(a.Cluster).LoadSnapshot(ctx, d.Application.Name)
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
