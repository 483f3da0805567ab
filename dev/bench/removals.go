package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const (
	// watchedGenerator can drop an Application with no edit of its set, so the agent has to keep asking.
	watchedGenerator = `{git: {repoURL: "https://git.example.com/fleet.git", revision: main, files: [{path: "clusters/*.yaml"}]}}`
	removalsWindow   = 3 * time.Minute
	// droppingSets each lose one Application. They are spread over the fleet, and so over the minute between two listings.
	droppingSets = 10
)

// measureRemovals has no drift policy, whose polls would hide what removals cost. No class covers them, so each is held.
func measureRemovals(ctx context.Context) error {
	return withFleet(ctx, func(f *fleet, ctx context.Context) error {
		if err := f.createSets(ctx, watchedGenerator, ""); err != nil {
			return err
		}
		for _, step := range []func(context.Context) error{f.awaitUpToDate, f.measureWatching, f.measureDrops, f.measureLeavingSet} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *fleet) measureWatching(ctx context.Context) error {
	writes, calls, err := f.idleCost(ctx, removalsWindow)
	if err != nil {
		return err
	}
	each := float64(writes+calls) / fleetSets / removalsWindow.Minutes()
	row{
		work:     fmt.Sprintf("Watching %s Applications in %d sets for removals, idle for %.0f minutes", thousands(fleetSize), fleetSets, removalsWindow.Minutes()),
		measured: fmt.Sprintf("%.2f for each set each minute: %d writes but the Lease, %d Argo CD API calls", each, writes, calls),
		goal:     "1", met: each <= 1,
	}.print()
	return nil
}

func (f *fleet) measureDrops(ctx context.Context) error {
	times := make([]time.Duration, droppingSets)
	var group errgroup.Group
	for i := range times {
		group.Go(func() (err error) {
			times[i], err = f.timeDrop(ctx, fmt.Sprint("set", i*fleetSets/droppingSets))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	worst := slices.Max(times)
	row{
		work:     "The same fleet, from a generator dropping an Application until its status says so",
		measured: fmt.Sprintf("%s at worst, %s median, of %d", seconds(worst), seconds(median(times)), len(times)),
		goal:     "60 s", met: worst <= time.Minute,
	}.print()
	return nil
}

func (f *fleet) timeDrop(ctx context.Context, set string) (time.Duration, error) {
	names, began := f.cluster.generated(set), time.Now()
	f.cluster.generate(set, names[1:])
	err := await(ctx, 250*time.Millisecond, func() error {
		application, err := f.applications().Get(ctx, names[0], metav1.GetOptions{})
		if err == nil && !status.IsLeaving(application.Object) {
			err = fmt.Errorf("the status of %s has no removal", names[0])
		}
		return err
	})
	return time.Since(began), err
}

// measureLeavingSet times the commands that a person runs when a generator has lost everything.
func (f *fleet) measureLeavingSet(ctx context.Context) error {
	const set = "set1"
	f.cluster.generate(set, nil)
	if err := errors.Join(f.awaitReason(ctx, string(status.RemovalHeld), droppingSets+applicationsPerSet), f.awaitStill(ctx)); err != nil {
		return err
	}
	for _, c := range []struct{ command, shows string }{
		{"status SET", "no longer generated"},
		{"release SET --dry-run", fmt.Sprintf("remove, with %d objects", objectsPerApplication)},
	} {
		times := make([]time.Duration, repeats)
		for i := range times {
			command, began := exec.CommandContext(ctx, cliPath, strings.Fields(strings.Replace(c.command, "SET", set, 1))...), time.Now()
			command.Env = f.Env()
			output, err := command.CombinedOutput()
			if times[i] = time.Since(began); err != nil || !strings.Contains(string(output), c.shows) {
				return errors.Join(err, fmt.Errorf("%s should say %q:\n%s", c.command, c.shows, output))
			}
		}
		row{work: fmt.Sprintf("`argosync %s` in that fleet, with all %d of the set leaving", c.command, applicationsPerSet), measured: seconds(median(times))}.print()
	}
	return nil
}
