package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// cluster is what the simulated controller and the simulated Argo CD API agree on:
// the live objects, the repository of shared values, what each set generates, and what each Application was last compared with.
type cluster struct {
	mu        sync.Mutex
	commits   int
	workloads map[string]workload
	// generates has the names of the Applications, by set.
	generates map[string][]string
	// streams has, by Application, a channel for each open stream.
	streams map[string][]chan struct{}
}

// workload is the objects of one Application.
type workload struct {
	target  revisions
	objects [objectsPerApplication]liveObject
}

type liveObject struct {
	inputs  revisions
	version int
	// editedAt is empty unless the object has a hand edit.
	appliedAt, editedAt string
}

func newCluster() *cluster {
	return &cluster{workloads: map[string]workload{}, generates: map[string][]string{}, streams: map[string][]chan struct{}{}}
}

func (w workload) isSynced(id objectID) bool {
	object := w.objects[id.index]
	return object.editedAt == "" && object.inputs == id.inputs(w.target)
}

func objectsOf(application string) []objectID {
	ids := make([]objectID, objectsPerApplication)
	for i := range ids {
		ids[i] = objectID{application, i}
	}
	return ids
}

func timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func (c *cluster) commit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commits++
}

// head is the newest commit of the shared values.
func (c *cluster) head() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, c.commits)))
}

func (c *cluster) generate(set string, applications []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generates[set] = applications
}

func (c *cluster) generated(set string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.generates[set]
}

func (c *cluster) workload(application string) workload {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workloads[application]
}

func (c *cluster) applications() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.workloads))
}

// update tells the Application's streams, as Argo CD does each time that it has looked at the objects.
func (c *cluster) update(application string, change func(*workload)) workload {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.workloads[application]
	change(&w)
	c.workloads[application] = w
	for _, stream := range c.streams[application] {
		select {
		case stream <- struct{}{}:
		default: // It has yet to send the tree, and will send the newest.
		}
	}
	return w
}

// apply leaves an object's version alone if nothing changes, as Kubernetes does.
func (c *cluster) apply(id objectID, from revisions, at time.Time) {
	c.update(id.application, func(w *workload) {
		if o := &w.objects[id.index]; o.editedAt != "" || o.inputs != id.inputs(from) {
			*o = liveObject{inputs: id.inputs(from), version: o.version + 1, appliedAt: timestamp(at)}
		}
	})
}

func (c *cluster) edit(id objectID) workload {
	return c.update(id.application, func(w *workload) {
		w.objects[id.index].editedAt = timestamp(time.Now())
		w.objects[id.index].version++
	})
}

func (c *cluster) subscribe(application string) (updates <-chan struct{}, stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stream := make(chan struct{}, 1)
	c.streams[application] = append(c.streams[application], stream)
	return stream, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.streams[application] = slices.DeleteFunc(c.streams[application], func(other chan struct{}) bool { return other == stream })
	}
}

func (c *cluster) isStreamed(application string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.streams[application]) > 0
}
