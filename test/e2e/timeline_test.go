package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var background = context.Background()

// timeline records what happens to a stack's Applications and their live ConfigMaps, each in the order that Kubernetes stored it.
// It reads Argo CD's fields itself, so that it does not share the agent's mistakes.
type timeline struct {
	mu         sync.Mutex
	began      time.Time
	operations []*operation
	lines      []string
	latest     map[string]document.Document
	current    map[string]*operation
	contents   []content
	live       map[string]content
}

// content is the chart version and the message in an Application's live ConfigMap.
type content struct{ env, version, message string }

// operation is one sync, by anyone.
type operation struct {
	env string
	// purpose is the agent's, or "auto-sync", or "person".
	purpose string
	// request is the JSON of the sync that was asked for.
	request string
	// before has every Application as it was when the sync was requested.
	before map[string]document.Document
	// terminatedAt is when the phase turned Terminating, and startedAt is Argo CD's own stamp.
	requestedAt, startedAt, terminatedAt time.Time
}

func watchTimeline(t *testing.T, w *world, name string) *timeline {
	t.Helper()
	line := &timeline{began: time.Now(), latest: map[string]document.Document{}, current: map[string]*operation{}, live: map[string]content{}}
	watchStack(t, w.Dynamic().Resource(sandbox.Applications), name, line.note)
	watchStack(t, w.Dynamic().Resource(configMaps).Namespace(name), name, line.noteContent)
	return line
}

// watchStack passes note each later version of the objects called <name>-<env>, until the test ends.
func watchStack(t *testing.T, client dynamic.ResourceInterface, name string, note func(env string, object document.Document)) {
	t.Helper()
	list, err := client.List(t.Context(), metav1.ListOptions{Limit: 1})
	must(t, err)
	watcher, err := toolswatch.NewRetryWatcher(list.GetResourceVersion(), &cache.ListWatch{
		WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) { return client.Watch(background, options) },
	})
	must(t, err)
	t.Cleanup(watcher.Stop)
	go func() {
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok {
				if env, ours := strings.CutPrefix(object.GetName(), name+"-"); ours {
					note(env, object.Object)
				}
			}
		}
	}()
}

func (l *timeline) noteContent(env string, configMap document.Document) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := content{env, configMap.Text("data", "chartVersion"), configMap.Text("data", "message")}
	if now.version == "" || now == l.live[env] {
		return
	}
	l.contents, l.live[env] = append(l.contents, now), now
	l.lines = append(l.lines, fmt.Sprintf("%5.1fs %-8s runs %s %s", time.Since(l.began).Seconds(), env, now.version, now.message))
}

// everLive lists what has been live, if only for a moment, oldest first.
func (l *timeline) everLive() []content {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.contents)
}

func (l *timeline) note(env string, application document.Document) {
	l.mu.Lock()
	defer l.mu.Unlock()
	request := application.Object("operation")
	switch op := l.current[env]; {
	case request == nil:
		delete(l.current, env)
	case op == nil:
		op = &operation{env: env, purpose: purposeOf(request), request: string(request.Object("sync").JSON()), before: maps.Clone(l.latest), requestedAt: time.Now()}
		l.operations, l.current[env] = append(l.operations, op), op
	case application.Text("status", "operationState", "phase") == "Terminating" && op.terminatedAt.IsZero():
		op.terminatedAt = time.Now()
		op.startedAt, _ = time.Parse(time.RFC3339, application.Text("status", "operationState", "startedAt"))
	}
	if text := describe(application); text != describe(l.latest[env]) {
		l.lines = append(l.lines, fmt.Sprintf("%5.1fs %-8s %s", time.Since(l.began).Seconds(), env, text))
	}
	l.latest[env] = application
}

func purposeOf(request document.Document) string {
	for _, info := range request.Objects("info") {
		if purpose, _, _ := strings.Cut(info.Text("value"), " "); info.Text("name") == "argosync" {
			return purpose
		}
	}
	if request.Bool("initiatedBy", "automated") {
		return "auto-sync"
	}
	return "person"
}

func describe(application document.Document) string {
	report, _ := status.Of(application)
	text := fmt.Sprintf("%s %s", application.Text("status", "sync", "status"), application.Text("status", "health", "status"))
	if request := application.Object("operation"); request != nil {
		text += fmt.Sprintf(" [%s %s]", purposeOf(request), application.Text("status", "operationState", "phase"))
	}
	return text + fmt.Sprintf(" %s %q %v %v", report.Reason, report.Message, report.Pending, report.Drift)
}

func (l *timeline) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

// matching returns the operations whose purpose and request, together, have all the parts.
func (l *timeline) matching(parts ...string) []operation {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []operation
	for _, op := range l.operations {
		if containsAll(op.purpose+" "+op.request, parts...) == nil {
			found = append(found, *op)
		}
	}
	return found
}

// order lists the Applications of the matching operations.
func (l *timeline) order(parts ...string) string {
	var envs []string
	for _, op := range l.matching(parts...) {
		envs = append(envs, op.env)
	}
	return strings.Join(envs, " ")
}

func (s *stack) expectOrder(want string, parts ...string) {
	s.t.Helper()
	if got := s.timeline.order(parts...); got != want {
		s.t.Errorf("operations with %q went to %q, want %q", parts, got, want)
	}
}

// expectWaves checks that each Application got the revision in one sync, when every earlier wave had it and was Healthy.
func (s *stack) expectWaves(revision string) {
	s.t.Helper()
	s.expectWavesAmong(s.Envs, revision)
}

// expectWavesAmong is expectWaves for some of the Applications.
func (s *stack) expectWavesAmong(envs []string, revision string) {
	s.t.Helper()
	synced := map[string]int{}
	for _, op := range s.timeline.matching("rollout", `"`+revision+`"`) {
		if !slices.Contains(envs, op.env) {
			continue
		}
		synced[op.env]++
		for _, env := range envs {
			earlier := op.before[env]
			history := earlier.Objects("status", "history")
			passed := len(history) > 0 && strings.Contains(string(history[len(history)-1].JSON()), `"`+revision+`"`) &&
				earlier.Text("status", "health", "status") == "Healthy" && (earlier.Object("operation") == nil || strings.HasPrefix(purposeOf(earlier.Object("operation")), "drift"))
			if isInEarlierWave(env, op.env) && !passed {
				s.t.Errorf("%s took %s while %s was %s", op.env, revision, env, describe(earlier))
			}
		}
	}
	for _, env := range envs {
		if synced[env] != 1 {
			s.t.Errorf("%s was synced to %s %d times", env, revision, synced[env])
		}
	}
}

var waveNames = []string{"dev", "staging", "prod"}

func isInEarlierWave(env, than string) bool {
	return slices.Index(waveNames, waveOf(env)) < slices.Index(waveNames, waveOf(than))
}
