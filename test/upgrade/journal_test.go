package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	toolswatch "k8s.io/client-go/tools/watch"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

// The kinds of entry in a journal.
const (
	fullSync    = "full sync"
	partialSync = "partial sync"
	dryRun      = "dry run"
	newContent  = "content"
)

// entry is an operation that was requested on an Application, or a change to its live ConfigMap.
type entry struct {
	at                time.Time
	app, kind, detail string
}

// journal watches a fleet, so that it sees what a poll could miss, such as held values that were live for a moment.
type journal struct {
	mu       sync.Mutex
	entries  []entry
	running  map[string]bool
	contents map[string]string
}

func startJournal(f *fleet) *journal {
	j := &journal{running: map[string]bool{}, contents: map[string]string{}}
	j.follow(f, f.Dynamic().Resource(sandbox.Applications).Namespace(sandbox.Namespace), j.noteApplication)
	j.follow(f, f.Dynamic().Resource(configMaps).Namespace(f.name), j.noteConfigMap)
	f.t.Cleanup(func() {
		if f.t.Failed() {
			for _, e := range j.since(time.Time{}) {
				f.t.Log(e.at.Format(time.TimeOnly), e.app, e.kind, e.detail)
			}
		}
	})
	return j
}

func (j *journal) follow(f *fleet, client dynamic.ResourceInterface, note func(app string, object *unstructured.Unstructured)) {
	list, err := client.List(f.t.Context(), metav1.ListOptions{Limit: 1})
	must(f.t, err)
	untilStopped := context.WithoutCancel(f.t.Context())
	watcher, err := toolswatch.NewRetryWatcher(list.GetResourceVersion(), &cache.ListWatch{
		WatchFunc: func(options metav1.ListOptions) (watch.Interface, error) { return client.Watch(untilStopped, options) },
	})
	must(f.t, err)
	f.t.Cleanup(func() {
		watcher.Stop()
		<-watcher.Done()
	})
	go func() {
		for event := range watcher.ResultChan() {
			object, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				continue
			}
			if app, ours := strings.CutPrefix(object.GetName(), f.name+"-"); ours {
				j.mu.Lock()
				note(app, object)
				j.mu.Unlock()
			}
		}
	}()
}

func (j *journal) noteApplication(app string, application *unstructured.Unstructured) {
	request := sandboxtest.Field(application, "operation")
	if request != "" && !j.running[app] {
		kind := fullSync
		switch {
		case sandboxtest.Field(application, "operation", "sync", "dryRun") == "true":
			kind = dryRun
		case sandboxtest.Field(application, "operation", "sync", "resources") != "":
			kind = partialSync
		}
		j.entries = append(j.entries, entry{time.Now(), app, kind, sandboxtest.Field(application, "operation", "info")})
	}
	j.running[app] = request != ""
}

func (j *journal) noteConfigMap(app string, configMap *unstructured.Unstructured) {
	if content := contentOf(configMap); content != j.contents[app] {
		j.contents[app] = content
		j.entries = append(j.entries, entry{time.Now(), app, newContent, content})
	}
}

func contentOf(configMap *unstructured.Unstructured) string {
	return sandboxtest.Field(configMap, "data", "chartVersion") + " " + sandboxtest.Field(configMap, "data", "message")
}

func (j *journal) since(start time.Time) []entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.entries), func(e entry) bool { return e.at.Before(start) })
}

// expectOnly checks the entries of these kinds since a time, in any order. Each is written
// "<app>: <kind>", or "<app>: <content>" for a change of content.
func (j *journal) expectOnly(start time.Time, kinds []string, want ...string) error {
	var got []string
	for _, e := range j.since(start) {
		switch {
		case !slices.Contains(kinds, e.kind):
		case e.kind == newContent:
			got = append(got, e.app+": "+e.detail)
		default:
			got = append(got, e.app+": "+e.kind)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("the journal has %q, want %q", got, want)
	}
	return nil
}

// idleFor checks that no operation runs, and that nothing has happened for a length of time.
func (j *journal) idleFor(duration time.Duration) error {
	if recent := j.since(time.Now().Add(-duration)); len(recent) > 0 {
		return fmt.Errorf("the fleet is still busy: %v", recent)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for app, running := range j.running {
		if running {
			return fmt.Errorf("%s has an operation", app)
		}
	}
	return nil
}
