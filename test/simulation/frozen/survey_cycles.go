package frozen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// findCycles follows requirements and waves from the target's Applications, through other targets too.
// It returns the cycle that each Application is on, if it is on one.
func findCycles(r *resolver) map[observed.Name]string {
	w := waits{resolver: r, graph: graph.Graph{}, apps: map[string]*app{}}
	for _, a := range r.own.apps {
		w.addApplication(a)
	}
	_, cycles := w.graph.Depths(nil)
	found := map[observed.Name]string{}
	for _, cycle := range cycles {
		path := where(cycle[1:], func(node string) bool { return w.apps[node] != nil })
		for i, node := range path {
			found[w.apps[node].Name] = pathFrom(path, i)
		}
	}
	return found
}

// pathFrom walks a cycle once, and leaves out the middle of a long one.
func pathFrom(cycle []string, start int) string {
	const shown = 8
	var steps []string
	for i := range min(len(cycle), shown) {
		steps = append(steps, cycle[(start+i)%len(cycle)])
	}
	if len(cycle) > shown {
		steps = append(steps, fmt.Sprintf("(%d more)", len(cycle)-shown))
	}
	return strings.Join(append(steps, cycle[start]), " -> ")
}

// waits builds the graph of who waits for whom. Requirements and waves are nodes of their own.
type waits struct {
	*resolver
	graph graph.Graph
	apps  map[string]*app
}

func (w waits) addApplication(a *app) string {
	node := w.own.nameOf(a)
	if w.apps[node] != nil {
		return node
	}
	w.apps[node] = a
	for _, r := range w.requirementsOf(a) {
		w.graph.Add(node, w.addCohort(r.key, func() []*app { return r.apps }))
	}
	if !a.isPlaced() {
		return node
	}
	for i := range a.wave() {
		w.graph.Add(node, w.addCohort(fmt.Sprintf("%s: %s wave %d", a.target.Ref, a.group, i), func() []*app {
			return where(a.target.apps, func(other *app) bool { return other.group == a.group && slices.Equal(other.waves, []int{i}) })
		}))
	}
	return node
}

func (w waits) addCohort(node string, members func() []*app) string {
	if _, added := w.graph[node]; !added {
		w.graph.Add(node)
		for _, a := range members() {
			w.graph.Add(node, w.addApplication(a))
		}
	}
	return node
}
