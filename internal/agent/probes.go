package agent

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// stuckAfter is how long the work queue may fail to deliver a heartbeat before the process asks to be restarted.
const stuckAfter = 5 * time.Minute

// health is what the probes report. A standby is both live and ready.
type health struct {
	mu        sync.Mutex
	heartbeat time.Time
	failure   error
}

func (h *health) set(heartbeat time.Time, failure error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.heartbeat, h.failure = heartbeat, failure
}

func (h *health) beat(now time.Time) { h.set(now, nil) }
func (h *health) fail(err error)     { h.set(time.Time{}, err) }
func (h *health) stepDown()          { h.set(time.Time{}, nil) }

func (h *health) live() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.heartbeat.IsZero() && time.Since(h.heartbeat) > stuckAfter {
		return errors.New("the work queue is stuck")
	}
	return nil
}

func (h *health) ready() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}

func (a *agent) serve() (stop func(), err error) {
	if a.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", a.Listen)
	if err != nil {
		return nil, fmt.Errorf("serve probes and metrics: %w. Pass another address to --listen", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(a.metrics.registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", probe(a.health.live))
	mux.Handle("GET /readyz", probe(a.health.ready))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends only when it is closed.
	a.Log.Info("Serving probes and metrics", "address", listener.Addr().String())
	return func() { _ = server.Close() }, nil
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	}
}
