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

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const (
	idleWindow     = 30 * time.Second
	requestsMetric = "argosync_argocd_requests_total"
)

// rig is a sandbox with an agent that serves its metrics.
type rig struct {
	*sandbox.Sandbox
	agent *sandbox.Agent
}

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

func (r *rig) agentMetric(ctx context.Context, metric, labels string) (float64, error) {
	text, err := r.agent.Get(ctx, "/metrics")
	return sum(text, metric, labels), err
}

func (r *rig) awaitReason(ctx context.Context, reason string, want int) error {
	return await(ctx, time.Second, func() error {
		count, err := r.agentMetric(ctx, "argosync_applications{", `reason="`+reason+`"`)
		if err == nil && int(count) != want {
			err = fmt.Errorf("%.0f of %d Applications are %s", count, want, reason)
		}
		return err
	})
}

// writes is the API server's own count, over every kind that the agent may write but Leases.
func (r *rig) writes(ctx context.Context) (float64, error) {
	text, err := r.Kube().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	const labels = `resource="(applications|applicationsets|configmaps|events)".*verb="(POST|PUT|PATCH|APPLY|DELETE)"`
	return sum(string(text), "apiserver_request_total", labels), err
}

// awaitStill waits until the agent has stored what it has to.
func (r *rig) awaitStill(ctx context.Context) error {
	return awaitSteady(ctx, "writes", func() (float64, error) { return r.writes(ctx) })
}

// awaitAnswers waits until the agent asks Argo CD nothing more. Polls do not count, since they never end.
func (r *rig) awaitAnswers(ctx context.Context) error {
	return awaitSteady(ctx, "calls", func() (float64, error) {
		return r.agentMetric(ctx, requestsMetric, `topic="(renders|pins|live|stream)"`)
	})
}

func awaitSteady(ctx context.Context, what string, count func() (float64, error)) error {
	last := -1.0
	return await(ctx, 5*time.Second, func() error {
		now, err := count()
		if err == nil && now != last {
			err = fmt.Errorf("%.0f %s in the last 5 seconds", now-last, what)
		}
		last = now
		return err
	})
}

// stayIdle lets a window pass over which an idle agent is measured.
func stayIdle(ctx context.Context, window time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(window):
		return nil
	}
}

// watchMemory samples the agent's resident bytes, and returns a function that gives the peak so far.
func (r *rig) watchMemory(ctx context.Context) func() float64 {
	var mu sync.Mutex
	var peak float64
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		resident, _ := r.agentMetric(ctx, "process_resident_memory_bytes", "") // It does not listen at first.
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
