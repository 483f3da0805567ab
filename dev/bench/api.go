package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
)

// api stands in for the Argo CD API. It answers from the simulated cluster at once, and measures the load on it.
type api struct {
	cluster *cluster
	server  *httptest.Server

	mu   sync.Mutex
	load load
}

// load counts requests. A call is any but a stream.
type load struct {
	// requests goes by the last part of the path, or "stream".
	requests       map[string]int
	calls, streams gauge
}

type gauge struct{ now, peak int }

func (l load) total() (total int) {
	for _, count := range l.requests {
		total += count
	}
	return total
}

// startAPI serves TLS, which is part of what a stream costs the agent, and writes the certificate to caFile.
func startAPI(c *cluster, address, caFile string) (*api, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	a, mux := &api{cluster: c, load: load{requests: map[string]int{}}}, http.NewServeMux()
	mux.HandleFunc("GET /api/v1/applications/{name}/{view}", a.serveCall)
	mux.HandleFunc("GET /api/v1/stream/applications/{name}/resource-tree", a.serveStream)
	mux.HandleFunc("POST /api/v1/applicationsets/generate", a.serveGenerate)
	// Killing the agent breaks handshakes, which would be logged into the table.
	a.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux, ErrorLog: log.New(io.Discard, "", 0)}}
	a.server.StartTLS()
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw}), 0o600); err != nil {
		a.server.Close()
		return nil, err
	}
	return a, nil
}

func (a *api) serveCall(w http.ResponseWriter, r *http.Request) {
	name, view := r.PathValue("name"), r.PathValue("view")
	defer a.count(view, &a.load.calls)()
	var answer any
	switch asked := r.URL.Query()["revisions"]; {
	case view == "managed-resources":
		answer = a.managedResources(name)
	case view == "resource-tree":
		answer = a.tree(name)
	case view == "manifests" && len(asked) == 2:
		answer = manifests(name, revisions{chart: asked[0], values: strings.ToLower(asked[1])}) // Git takes a commit in capitals too.
	default:
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(answer) // The agent may have been killed.
}

func (a *api) serveGenerate(w http.ResponseWriter, r *http.Request) {
	defer a.count("generate", &a.load.calls)()
	var asked struct {
		ApplicationSet struct{ Metadata struct{ Name string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var applications []any
	for _, name := range a.cluster.generated(asked.ApplicationSet.Metadata.Name) {
		applications = append(applications, map[string]any{"metadata": map[string]any{"name": name}})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"applications": applications}) // The agent may have been killed.
}

// serveStream sends no first state, and neither does Argo CD.
func (a *api) serveStream(w http.ResponseWriter, r *http.Request) {
	defer a.count("stream", &a.load.streams)()
	name := r.PathValue("name")
	updates, stop := a.cluster.subscribe(name)
	defer stop()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		select {
		case <-r.Context().Done():
			return
		case <-updates:
			event, _ := json.Marshal(map[string]any{"result": a.tree(name)}) // It has only strings.
			fmt.Fprintf(w, "data: %s\n\n", event)
			w.(http.Flusher).Flush()
		}
	}
}

func (a *api) managedResources(name string) map[string]any {
	var items []any
	w := a.cluster.workload(name)
	for _, id := range objectsOf(name) {
		item, live := id.reference(), w.objects[id.index]
		state := id.liveState(live)
		item["liveState"], item["normalizedLiveState"], item["predictedLiveState"] = state, state, state
		if item["targetState"] = id.render(w.target); !w.isSynced(id) {
			live.inputs, live.editedAt = w.target, ""
			item["predictedLiveState"], item["modified"] = id.liveState(live), true
		}
		items = append(items, item)
	}
	return map[string]any{"items": items}
}

func (a *api) tree(name string) map[string]any {
	var nodes []any
	w := a.cluster.workload(name)
	for _, id := range objectsOf(name) {
		node := id.reference()
		node["resourceVersion"], node["health"] = strconv.Itoa(w.objects[id.index].version), map[string]any{"status": "Healthy"}
		nodes = append(nodes, node)
	}
	return map[string]any{"nodes": nodes}
}

func manifests(name string, at revisions) map[string]any {
	var rendered []string
	for _, id := range objectsOf(name) {
		rendered = append(rendered, id.render(at))
	}
	return map[string]any{"manifests": rendered}
}

func (a *api) count(view string, open *gauge) (done func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.load.requests[view]++
	open.now++
	open.peak = max(open.peak, open.now)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		open.now--
	}
}

// takeLoad returns the load since it was last called.
func (a *api) takeLoad() load {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.load
	taken.requests = maps.Clone(taken.requests)
	clear(a.load.requests)
	a.load.calls.peak, a.load.streams.peak = a.load.calls.now, a.load.streams.now
	return taken
}
