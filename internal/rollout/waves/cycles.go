package waves

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// findCycles follows requirements and waves from the target's Applications, through other targets too.
// It returns the cycle that each Application is on, if it is on one.
func findCycles(r *Requirements) map[observed.Name]string {
	w := waits{requirements: r, graph: graph.Graph{}, members: map[string]*Member{}}
	for _, m := range r.own.Members {
		w.addApplication(m)
	}
	_, cycles := w.graph.Depths(nil)
	found := map[observed.Name]string{}
	for _, cycle := range cycles {
		path := list.Where(cycle[1:], func(node string) bool { return w.members[node] != nil })
		for i, node := range path {
			found[w.members[node].Name] = pathFrom(path, i)
		}
	}
	return found
}

// pathFrom walks a cycle once, and leaves out the middle of a long one.
func pathFrom(cycle []string, start int) string {
	const shown = 8
	var nodes []string
	for i := range min(len(cycle), shown) {
		nodes = append(nodes, cycle[(start+i)%len(cycle)])
	}
	if len(cycle) > shown {
		nodes = append(nodes, fmt.Sprintf("(%d more)", len(cycle)-shown))
	}
	return strings.Join(append(nodes, cycle[start]), " -> ")
}

// waits builds the graph of who waits for whom. Requirements and waves are nodes of their own.
type waits struct {
	requirements *Requirements
	graph        graph.Graph
	members      map[string]*Member
}

func (w waits) addApplication(m *Member) string {
	node := m.Name.From(w.requirements.own.Ref.Name.Namespace)
	if w.members[node] != nil {
		return node
	}
	w.members[node] = m
	for _, required := range w.requirements.Of(m) {
		w.graph.Add(node, w.addAwaited(required.key, func() []*Member { return required.Members }))
	}
	if !m.IsPlaced() {
		return node
	}
	for i := range m.Wave() {
		w.graph.Add(node, w.addAwaited(fmt.Sprintf("%s: %s wave %d", m.Target.Ref, m.Group, i), func() []*Member {
			return list.Where(m.Target.Members, func(other *Member) bool { return other.Group == m.Group && slices.Equal(other.Waves, []int{i}) })
		}))
	}
	return node
}

func (w waits) addAwaited(node string, members func() []*Member) string {
	if _, added := w.graph[node]; !added {
		w.graph.Add(node)
		for _, m := range members() {
			w.graph.Add(node, w.addApplication(m))
		}
	}
	return node
}
