package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argosync/terraform-provider-argosync/dev/browser"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const (
	pageGoal = 2 * time.Second
	samples  = 5
	openTabs = 10
	// watchedFor is a whole number of the dashboard's own intervals.
	watchedFor = time.Minute
)

func measureDashboard(ctx context.Context) error {
	return withFleet(ctx, func(f *fleet, ctx context.Context) error {
		if err := errors.Join(f.createSets(ctx, fixedGenerator, driftRule), f.awaitUpToDate(ctx)); err != nil {
			return err
		}
		if _, err := f.awaitSnapshots(ctx, fleetSize, objectsPerApplication); err != nil {
			return err
		}
		began := time.Now()
		dashboard, err := f.StartDashboard(ctx, cliPath)
		if err != nil {
			return err
		}
		defer dashboard.Kill()
		row{work: "`argosync dashboard`, from its start to its URL, with 5,000 Applications", measured: seconds(time.Since(began))}.print()
		tab, err := browser.Start(ctx)
		if err != nil {
			return err
		}
		defer tab.Close()
		return errors.Join(measureFirstPage(ctx, tab, dashboard), f.measureUpdates(ctx, tab), f.measureTabs(ctx, tab, dashboard))
	})
}

func awaitText(ctx context.Context, tab *browser.Tab, want string) error {
	return await(ctx, 25*time.Millisecond, func() error {
		text, err := tab.Text()
		if err == nil && !strings.Contains(text, want) {
			return fmt.Errorf("the page lacks %q: %s", want, text)
		}
		return err
	})
}

func measureFirstPage(ctx context.Context, tab *browser.Tab, dashboard *sandbox.Dashboard) error {
	began := time.Now()
	if err := errors.Join(tab.Open(dashboard.URL), awaitText(ctx, tab, fmt.Sprint(fleetSize, " Settled"))); err != nil {
		return err
	}
	took := time.Since(began)
	row{work: "Its first page, loaded and laid out in Chromium", measured: seconds(took), goal: "2 s", met: took <= pageGoal}.print()
	return nil
}

// measureUpdates goes the whole way: Argo CD's write, the agent's status, and the page.
func (f *fleet) measureUpdates(ctx context.Context, tab *browser.Tab) error {
	var times []time.Duration
	for i := range samples {
		patch := []byte(`[{"op":"replace","path":"/spec/sources/0/helm/valuesObject/replicas","value":4}]`)
		began := time.Now()
		if _, err := f.applications().Patch(ctx, fmt.Sprint("set", i, "-0"), types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
		if err := awaitText(ctx, tab, fmt.Sprint(i+1, " Held")); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	worst := slices.Max(times)
	row{
		work:     "From an edit of an Application until the open page shows it as held",
		measured: fmt.Sprintf("%s at worst, %s median, of %d", seconds(worst), seconds(median(times)), samples), goal: "2 s", met: worst <= pageGoal,
	}.print()
	return nil
}

// measureTabs stops the agent, so that the requests which it counts are the dashboard's.
func (f *fleet) measureTabs(ctx context.Context, first *browser.Tab, dashboard *sandbox.Dashboard) error {
	f.agent.Kill()
	defer func() { _ = f.agent.Start() }() // withFleet asks whether it has crashed.
	one, err := f.requestsWhile(ctx, func() error { return nil })
	if err != nil {
		return err
	}
	pages := []string{"/versions", "/history", "/set/argocd/set%d", "/application/argocd/set%d-0"}
	ten, err := f.requestsWhile(ctx, func() error {
		for i := range openTabs - 1 {
			tab, err := first.NewTab()
			if err = errors.Join(err, tab.Open(dashboard.Origin+strings.ReplaceAll(pages[i%len(pages)], "%d", fmt.Sprint(i)))); err != nil {
				return err
			}
		}
		return nil
	})
	// The edge of the minute may fall on either side of one request.
	row{
		work: "Requests to the API server in a minute, with ten tabs on different pages", measured: fmt.Sprintf("%.0f", ten),
		baseline: fmt.Sprintf("one tab (%.0f)", one), goal: "no more", met: ten <= one+1,
	}.print()
	return err
}

func (f *fleet) requestsWhile(ctx context.Context, open func() error) (float64, error) {
	count := func() (float64, error) {
		text, err := f.Kube().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
		const labels = `resource="(applications|applicationsets|appprojects|configmaps|leases|selfsubject[a-z]*)".*verb="(GET|LIST|POST)"`
		return sum(string(text), "apiserver_request_total", labels), err
	}
	before, err := count()
	over := time.After(watchedFor)
	if err = errors.Join(err, open()); err != nil {
		return 0, err
	}
	select {
	case <-over:
	case <-ctx.Done():
	}
	after, err := count()
	return after - before, err
}
