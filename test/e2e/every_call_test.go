package e2e

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// saboteur fails each call of one agent once, and lets the next try of it through. The kind of fault follows
// from the seed and the call, and is shifted by turn. So the same call meets every kind, over as many turns.
type saboteur struct {
	seed string
	turn int
	// name is the stack's, which the calls of all turns must not differ in.
	name string

	mu sync.Mutex
	// failed has the calls that have been failed, and not yet let through or forgotten.
	failed map[string]bool
	// counts has how many calls of each class have been failed, and met has each class with each fault that it has met.
	counts map[string]int
	met    map[string]bool
	// endWatches is closed at each step, so that the watches are opened again.
	endWatches chan struct{}
}

var hexSuffix = regexp.MustCompile(`-[0-9a-f]{6,}$`)

// classOf names a kind of call, as in "PATCH applications/NAME-dev operation".
func (b *saboteur) classOf(r *http.Request, body []byte) string {
	path := hexSuffix.ReplaceAllString(strings.ReplaceAll(r.URL.Path, b.name, "NAME"), "")
	if _, below, found := strings.Cut(path, "/namespaces/"); found {
		_, path, _ = strings.Cut(below, "/")
	}
	class := r.Method + " " + path
	if r.URL.Query().Has("watch") {
		class += " watch"
	}
	for _, word := range []string{"/operation", "/refresh", "-refresh", "argosync.io/status", `"snapshot-`, "name=snapshot", "name=history"} {
		if r.Method != http.MethodPut && (bytes.Contains(body, []byte(word)) || strings.Contains(r.URL.Query().Get("fieldSelector"), word)) {
			return class + " " + word
		}
	}
	return class
}

func (b *saboteur) handle(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	body, _ := io.ReadAll(r.Body) // A caller that has gone gets no answer anyway.
	r.Body = io.NopCloser(bytes.NewReader(body))
	class := b.classOf(r, body)
	query := r.URL.Query()
	call := fmt.Sprint(class, query["revisions"], query["labelSelector"])
	// A read is part of a longer question, so it is failed once in a step. Each write is failed, but for the Lease's.
	isWrite := r.Method == http.MethodPatch || r.Method == http.MethodPut && !strings.Contains(class, "leases")

	b.mu.Lock()
	fails, endWatches := !b.failed[call], b.endWatches
	b.failed[call] = fails || !isWrite
	hash := fnv.New32()
	fmt.Fprint(hash, b.seed, class, b.counts[class])
	fault := sandboxtest.Faults[(int(hash.Sum32()>>8)+b.turn)%len(sandboxtest.Faults)]
	if fails {
		b.counts[class]++
		b.met[fmt.Sprint(class, ": ", fault)] = true
	}
	b.mu.Unlock()

	switch {
	case fails:
		fault.Serve(w, r, upstream)
	case query.Has("watch"):
		upstream.ServeHTTP(w, endedBy(r, endWatches))
	default:
		upstream.ServeHTTP(w, r)
	}
}

// nextStep makes every call new again. Only one step ends the watches, since the agent waits longer each time.
func (b *saboteur) nextStep(endsWatches bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.failed, func(call string, _ bool) bool {
		isOfWatch := strings.HasPrefix(call, "GET") && !strings.Contains(call, "NAME") && !strings.Contains(call, "name=")
		return endsWatches || !isOfWatch
	})
	if endsWatches {
		close(b.endWatches)
		b.endWatches = make(chan struct{})
	}
}

// sabotage gives the stack an agent whose every call passes the saboteur.
func (s *stack) sabotage(b *saboteur) {
	gitURL := s.serveGit(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if user, _, _ := r.BasicAuth(); user == "agent" {
			b.handle(w, r, git)
		} else {
			git.ServeHTTP(w, r)
		}
	})
	metrics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.handle(w, r, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status": "success", "data": {"resultType": "scalar", "result": [0, "0"]}}`)
		}))
	}))
	s.t.Cleanup(metrics.Close)
	credentials, endpoints := s.t.TempDir(), filepath.Join(s.t.TempDir(), "endpoints.yaml")
	for key, value := range map[string]string{"url": gitURL, "username": "agent", "password": "a password"} {
		must(s.t, os.WriteFile(filepath.Join(credentials, key), []byte(value), 0o600))
	}
	must(s.t, os.WriteFile(endpoints, fmt.Appendf(nil, "metrics: {url: %q}", metrics.URL), 0o600))
	s.proxiedAgent(b.handle, b.handle, "--git-credentials", credentials, "--endpoints", endpoints, "--request-timeout=4s")
}

// liveThroughADay has a step for each use of an answer. It checks what is live after each, and every sync at the end.
func (s *stack) liveThroughADay(nextStep func(endsWatches bool)) {
	charts := strings.Replace(class("infra", "create, chart_version", "split, onFailure: rollback", ""), "{env: dev}", "{env: dev}, checks: [errors], soak: 1s", 1)
	s.SyncPolicy = "automated: {prune: true}"
	s.Rules = []string{
		charts, driftPolicy("mode: correct"), guardOf("hold: [{kind: ConfigMap, actions: [delete]}]"),
		ruleOf("Check", "errors", "endpoint: metrics, prometheus: {query: '0', max: 1}, delay: 1s, interval: 1s, passes: 1"),
	}
	chart := chartWith("login.yaml", hookSecret, "marker.yaml", marker("kept"))
	s.publish("1.0.0", chart)
	s.deploy()
	push := func(path, content string) string {
		commit := s.commit(path, content)
		s.notify("dev")
		s.notify("prod")
		return commit
	}

	nextStep(false)
	s.awaitInert("prod", push("README.md", "Read me."))

	nextStep(true)
	s.publish("1.1.0", chart)
	held := push("values.yaml", "message: held")
	s.awaitRuns("1.1.0", "first", s.Envs...)
	s.awaitAll(status.ManualChange, held[:7])
	s.awaitQuiet("prod")

	nextStep(false)
	s.awaitRepair("prod", "1.1.0", "first")
	s.awaitAll(status.ManualChange, held[:7])
	s.argosync(s.t, "release", s.Name)
	s.awaitRuns("1.1.0", "held", s.Envs...)
	s.awaitAll(status.UpToDate)

	nextStep(false)
	s.argosync(s.t, "rollback", s.app("prod"))
	s.awaitRuns("1.1.0", "first", "prod")
	s.await("prod", status.RolledBack)
	unrelated := push("README.md", "Read me again.")
	sandboxtest.Eventually(s.t, func() error { return containsAll(fmt.Sprint(s.record("prod").Rejected.Revisions), unrelated) })

	nextStep(false)
	s.publish("1.2.0", chartWith("login.yaml", hookSecret))
	s.notify("dev")
	s.await("dev", status.Guarded, "would delete ConfigMap")
	s.stays(func() error { return s.hasMarker("dev", "kept") })
	must(s.t, s.runs("dev", "1.1.0", "held"))
	must(s.t, s.runs("prod", "1.1.0", "first"))
	s.expectOrder("dev prod dev prod dev prod", "rollout ")
	s.expectOrder("prod", "rollback ")
	s.expectOrder("prod", "drift-repair ")
}

// ARGOSYNC_FAULT_SEED picks another order of the faults.
func TestNoFailedCallChangesWhatIsDeployed(t *testing.T) {
	t.Parallel()
	w, seed := sharedWorld(t), os.Getenv("ARGOSYNC_FAULT_SEED")
	var turns sync.WaitGroup
	saboteurs := make([]*saboteur, len(sandboxtest.Faults))
	for turn := range saboteurs {
		b := &saboteur{seed: seed, turn: turn, failed: map[string]bool{}, counts: map[string]int{}, met: map[string]bool{}, endWatches: make(chan struct{})}
		saboteurs[turn] = b
		// They mostly wait, so all run at once whatever -parallel says.
		turns.Go(func() {
			t.Run(fmt.Sprint("turn ", turn), func(t *testing.T) {
				s := w.stack(t, "dev", "prod")
				s.useValuesRepo()
				b.name = s.Name
				s.sabotage(b)
				s.liveThroughADay(b.nextStep)
			})
		})
	}
	turns.Wait()

	met, calls := map[string]bool{}, 0
	for _, b := range saboteurs {
		maps.Copy(met, b.met)
		for _, count := range b.counts {
			calls += count
		}
	}
	t.Logf("%d calls were failed, of these classes: %q", calls, slices.Sorted(maps.Keys(saboteurs[0].counts)))
	for class := range saboteurs[0].counts {
		isInEveryTurn := !slices.ContainsFunc(saboteurs, func(b *saboteur) bool { return b.counts[class] == 0 })
		for _, fault := range sandboxtest.Faults {
			if isInEveryTurn && !met[fmt.Sprint(class, ": ", fault)] {
				t.Errorf("%s has not met a %s", class, fault)
			}
		}
	}
	for _, class := range []string{
		"GET /api/v1/applications/NAME-prod/manifests", "GET /api/v1/applications/NAME-prod/managed-resources", "GET /api/v1/applications/NAME-dev/resource",
		"GET /NAME.git/info/refs", "POST /NAME.git/git-upload-pack", "GET /api/v1/query",
		"GET configmaps", "GET configmaps watch", "PUT configmaps/record-NAME-prod", "PATCH applications/NAME-prod /operation",
	} {
		if slices.ContainsFunc(saboteurs, func(b *saboteur) bool { return b.counts[class] == 0 }) {
			t.Errorf("a turn has not failed %s", class)
		}
	}
}
