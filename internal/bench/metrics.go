package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// sum adds up the samples of a metric whose labels fit a pattern.
func sum(exposition, metric, labels string) float64 {
	pattern, total := regexp.MustCompile(labels), 0.0
	for line := range strings.Lines(exposition) {
		if strings.HasPrefix(line, metric) && pattern.MatchString(line) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64) // Prometheus wrote it.
			total += value
		}
	}
	return total
}

func (f *fleet) agentMetric(ctx context.Context, metric, labels string) (float64, error) {
	text, err := f.agent.Get(ctx, "/metrics")
	return sum(text, metric, labels), err
}

func (f *fleet) awaitReason(ctx context.Context, reason string, want int) error {
	return await(ctx, time.Second, func() error {
		count, err := f.agentMetric(ctx, "argosync_applications{", `reason="`+reason+`"`)
		if err == nil && int(count) != want {
			err = fmt.Errorf("%.0f of %d Applications are %s", count, want, reason)
		}
		return err
	})
}

// writes is the API server's own count, over every kind that the agent may write but Leases.
func (f *fleet) writes(ctx context.Context) (float64, error) {
	text, err := f.Kube().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	const labels = `resource="(applications|applicationsets|configmaps|events)".*verb="(POST|PUT|PATCH|APPLY|DELETE)"`
	return sum(string(text), "apiserver_request_total", labels), err
}

// awaitStill waits until the agent has stored what it has to.
func (f *fleet) awaitStill(ctx context.Context) error {
	last := -1.0
	return await(ctx, 5*time.Second, func() error {
		writes, err := f.writes(ctx)
		if err == nil && writes != last {
			err = fmt.Errorf("%.0f writes in the last 5 seconds", writes-last)
		}
		last = writes
		return err
	})
}

// watchMemory samples the agent's resident bytes, and returns a function that gives the peak so far.
func (f *fleet) watchMemory(ctx context.Context) func() float64 {
	var mu sync.Mutex
	var peak float64
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		resident, _ := f.agentMetric(ctx, "process_resident_memory_bytes", "") // It does not listen at first.
		mu.Lock()
		defer mu.Unlock()
		peak = max(peak, resident)
	}, 500*time.Millisecond)
	return func() float64 {
		mu.Lock()
		defer mu.Unlock()
		return peak
	}
}
