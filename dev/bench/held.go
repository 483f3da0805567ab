package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// measureHeld commits to the values that the whole fleet shares, which no class claims.
func (f *fleet) measureHeld(ctx context.Context) error {
	names := f.cluster.applications()
	f.api.takeLoad()
	began := time.Now()
	if err := f.controller.commit(ctx); err != nil {
		return err
	}
	compared := time.Since(began)
	if err := f.awaitReason(ctx, "ManualChange", len(names)); err != nil {
		return err
	}
	held := time.Since(began)
	if err := errors.Join(f.awaitAnswers(ctx), f.awaitStill(ctx)); err != nil {
		return err
	}
	busy := f.api.takeLoad()
	row{
		work: fmt.Sprintf("The same fleet, from a commit to shared values until all %s are held", thousands(len(names))), measured: seconds(held),
		baseline: fmt.Sprintf("until all are OutOfSync (%s)", seconds(compared)),
	}.print()
	row{
		work: "Argo CD API load of that commit",
		measured: fmt.Sprintf("%s renders and %s reads of live objects; at most %d calls at once and %d streams",
			thousands(busy.requests["manifests"]), thousands(busy.requests["managed-resources"]), busy.calls.peak, busy.streams.peak),
	}.print()

	if err := stayIdle(ctx, idleWindow); err != nil {
		return err
	}
	settled := f.api.takeLoad()
	row{
		work:     "Argo CD API load while it stays held",
		measured: fmt.Sprintf("%.1f calls a second and %d streams", float64(settled.total())/idleWindow.Seconds(), settled.streams.peak),
	}.print()
	return f.measureRepairs(ctx, names)
}

// measureRepairs edits no Application twice, since the look that follows one repair could find the next edit.
func (f *fleet) measureRepairs(ctx context.Context, names []string) error {
	const changedObject, unchangedObject = 0, objectsWithValues
	polled := slices.DeleteFunc(slices.Clone(names), f.cluster.isStreamed)
	streamed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.cluster.isStreamed(name) })
	if min(len(streamed), len(polled)) < 2*editsPerRow {
		return fmt.Errorf("%d Applications are streamed and %d polled, which is too few to edit", len(streamed), len(polled))
	}
	for _, edits := range []struct {
		what         string
		applications []string
		object       int
	}{
		{"an object that the change leaves alone", slices.Concat(spread(streamed, 0), spread(polled, 0)), unchangedObject},
		{"an OutOfSync object, streamed", spread(streamed, 1), changedObject},
		{"an OutOfSync object, polled", spread(polled, 1), changedObject},
	} {
		// Edits in turn would each come just after a poll, and take a whole round of polls each.
		times := make([]time.Duration, len(edits.applications))
		var group errgroup.Group
		for i, name := range edits.applications {
			group.Go(func() (err error) {
				times[i], err = f.timeRepair(ctx, objectID{name, edits.object})
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		printRepairs(fmt.Sprintf("Hand edit to repair with %s held: %s", thousands(len(names)), edits.what), times)
	}
	return f.awaitReason(ctx, "ManualChange", len(names))
}

func (f *fleet) timeRepair(ctx context.Context, id objectID) (time.Duration, error) {
	deployed, began := f.cluster.workload(id.application).objects[id.index].inputs, time.Now()
	if err := f.controller.edit(ctx, id); err != nil {
		return 0, err
	}
	err := await(ctx, repairPoll, func() error {
		if live := f.cluster.workload(id.application).objects[id.index]; live.editedAt != "" || live.inputs != deployed {
			return fmt.Errorf("%s is not as it was deployed", id.name())
		}
		return nil
	})
	return time.Since(began), err
}
