package agent

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/report"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Series are per target and never per Application, so that their number does not grow with the fleet.
var targetLabels = []string{"target_kind", "target_namespace", "target"}

type metrics struct {
	registry                   *prometheus.Registry
	leader, heartbeat, streams prometheus.Gauge
	passSeconds                prometheus.Histogram
	writeErrors                prometheus.Counter
	argoRequests, gitFetches   *prometheus.CounterVec

	byReason, held, failed, stalled, pending, drifted, leftBehind *prometheus.GaugeVec
	syncs, terminations, terminatedSeconds                        *prometheus.CounterVec

	mu sync.Mutex
	// reasons has the series of byReason that each target now has.
	reasons map[observed.Ref]map[status.Reason]int
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("argosync_", registry))
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, slices.Concat(targetLabels, labels))
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, slices.Concat(targetLabels, labels))
	}
	return &metrics{
		registry:    registry,
		leader:      factory.NewGauge(prometheus.GaugeOpts{Name: "leader", Help: "1 while this process holds the Lease."}),
		heartbeat:   factory.NewGauge(prometheus.GaugeOpts{Name: "heartbeat_timestamp_seconds", Help: "When the leader's work queue last moved."}),
		streams:     factory.NewGauge(prometheus.GaugeOpts{Name: "argocd_streams", Help: "Applications that are watched for edits by a stream."}),
		passSeconds: factory.NewHistogram(prometheus.HistogramOpts{Name: "decide_duration_seconds", Help: "How long deciding about one target takes."}),
		writeErrors: factory.NewCounter(prometheus.CounterOpts{Name: "write_errors_total", Help: "Writes to Kubernetes that failed, lost races excepted."}),
		argoRequests: factory.NewCounterVec(prometheus.CounterOpts{Name: "argocd_requests_total", Help: "Calls to the Argo CD API."},
			[]string{"topic", "result"}),
		gitFetches: factory.NewCounterVec(prometheus.CounterOpts{Name: "git_fetches_total", Help: "Fetches from Git repositories."}, []string{"result"}),

		byReason:          gauge("applications", "Applications by state and reason.", "state", "reason"),
		held:              gauge("held_applications", "Applications that wait for a person."),
		failed:            gauge("failed_applications", "Applications with a failure that has not been seen to end."),
		stalled:           gauge("stalled_applications", "Applications that have failed, or wait for a fix."),
		pending:           gauge("pending_applications", "Applications with a change that is not deployed."),
		leftBehind:        gauge("left_behind_applications", "Applications that rollouts go on without."),
		drifted:           gauge("drifted_objects", "Objects that differ from the last deployment."),
		syncs:             counter("syncs_started_total", "Operations that the agent has started.", "purpose"),
		terminations:      counter("terminations_total", "Syncs that the agent has ended.", "rule", "outcome", "resource"),
		terminatedSeconds: counter("terminated_after_seconds_total", "How long those syncs, or their resources, had taken.", "rule", "outcome", "resource"),
		reasons:           map[observed.Ref]map[status.Reason]int{},
	}
}

func labelsOf(ref observed.Ref, more ...string) []string {
	return append([]string{ref.Kind(), ref.Name.Namespace, ref.Name.Name}, more...)
}

func (m *metrics) report(ref observed.Ref, decisions []decide.Decision, took time.Duration) {
	m.passSeconds.Observe(took.Seconds())
	reasons := map[status.Reason]int{}
	var held, failed, stalled, pending, drifted, leftBehind float64
	count := func(total *float64, counts bool) {
		if counts {
			*total++
		}
	}
	for _, d := range decisions {
		a := d.Status.Answer(d.Application)
		reasons[a.Reason]++
		drifted += float64(len(a.Drift))
		count(&held, a.Has(status.MarkHeld))
		count(&failed, a.Has(status.MarkFailed))
		count(&stalled, a.Has(status.MarkStalled))
		count(&leftBehind, a.LeftBehind)
		count(&pending, len(a.Pending) > 0)
	}
	for gauge, value := range map[*prometheus.GaugeVec]float64{
		m.held: held, m.failed: failed, m.stalled: stalled, m.pending: pending, m.drifted: drifted, m.leftBehind: leftBehind,
	} {
		gauge.WithLabelValues(labelsOf(ref)...).Set(value)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	for reason := range m.reasons[ref] {
		if reasons[reason] == 0 {
			m.byReason.DeleteLabelValues(labelsOf(ref, string(reason.State()), string(reason))...)
		}
	}
	for reason, count := range reasons {
		m.byReason.WithLabelValues(labelsOf(ref, string(reason.State()), string(reason))...).Set(float64(count))
	}
	m.reasons[ref] = reasons
}

func (m *metrics) requested(topic string, err error) {
	m.argoRequests.WithLabelValues(topic, resultOf(err)).Inc()
}

func (m *metrics) fetched(err error) { m.gitFetches.WithLabelValues(resultOf(err)).Inc() }

func resultOf(err error) string {
	if err != nil {
		return "error"
	}
	return "ok"
}

func (m *metrics) count(ref observed.Ref, transition report.Transition) {
	switch cause := transition.Termination; transition.Kind {
	case report.Started:
		m.syncs.WithLabelValues(labelsOf(ref, string(transition.Purpose))...).Inc()
	case report.Terminated:
		labels := labelsOf(ref, cause.Rule, string(cause.Outcome), strings.TrimSpace(cause.Object.String()))
		m.terminations.WithLabelValues(labels...).Inc()
		m.terminatedSeconds.WithLabelValues(labels...).Add(cause.After.Seconds())
	default:
	}
}

func (m *metrics) gauges() []*prometheus.GaugeVec {
	return []*prometheus.GaugeVec{m.byReason, m.held, m.failed, m.stalled, m.pending, m.drifted, m.leftBehind}
}

func (m *metrics) forget(ref observed.Ref) {
	labels := prometheus.Labels{}
	for i, value := range labelsOf(ref) {
		labels[targetLabels[i]] = value
	}
	for _, gauge := range m.gauges() {
		gauge.DeletePartialMatch(labels)
	}
	for _, counter := range []*prometheus.CounterVec{m.syncs, m.terminations, m.terminatedSeconds} {
		counter.DeletePartialMatch(labels)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.reasons, ref)
}

// stepDown leaves the gauges to the next leader, so that a sum over replicas stays right.
func (m *metrics) stepDown() {
	m.leader.Set(0)
	m.streams.Set(0)
	for _, gauge := range m.gauges() {
		gauge.Reset()
	}
}
