// Package graph orders things by what they require, and explains the cycles that prevent it.
//
// It is pure, and imports no package of argosync's.
package graph

import (
	"maps"
	"slices"
	"strings"
)

// Graph maps each node to the nodes it requires. A node that is only required needs no entry.
type Graph map[string][]string

// Add records a node and what it requires.
func (g Graph) Add(node string, requires ...string) {
	g[node] = append(g[node], requires...)
}

// requirements lists what a node requires, sorted and each once.
func (g Graph) requirements(node string) []string {
	requires := slices.Clone(g[node])
	slices.Sort(requires)
	return slices.Compact(requires)
}

// Cycle is a path of requirements that ends where it starts.
type Cycle []string

func (c Cycle) String() string { return strings.Join(c, " -> ") }

// Depths gives each node the lowest number that is above all it requires and not below its
// floor, which defaults to 0. Where there are cycles, the depths of the nodes on them mean nothing.
// The result does not depend on the order in which the graph was built.
func (g Graph) Depths(floors map[string]int) (map[string]int, []Cycle) {
	w := walk{graph: g, floors: floors, depths: make(map[string]int, len(g)), onPath: map[string]int{}}
	for _, node := range slices.Sorted(maps.Keys(g)) {
		w.visit(node)
	}
	return w.depths, w.cycles
}

// Layers groups the nodes, sorted, so that each requires only nodes of earlier layers.
func (g Graph) Layers() ([][]string, []Cycle) {
	depths, cycles := g.Depths(nil)
	if len(cycles) > 0 {
		return nil, cycles
	}
	var layers [][]string
	for _, node := range slices.Sorted(maps.Keys(depths)) {
		for len(layers) <= depths[node] {
			layers = append(layers, nil)
		}
		layers[depths[node]] = append(layers[depths[node]], node)
	}
	return layers, nil
}

// maxCycles bounds the report: a dense tangle has as many cycles as edges.
const maxCycles = 100

type walk struct {
	graph  Graph
	floors map[string]int
	depths map[string]int
	path   []string
	onPath map[string]int
	cycles []Cycle
}

func (w *walk) visit(node string) int {
	if depth, done := w.depths[node]; done {
		return depth
	}
	if start, found := w.onPath[node]; found {
		if len(w.cycles) < maxCycles {
			w.cycles = append(w.cycles, append(slices.Clone(w.path[start:]), node))
		}
		return 0
	}
	w.onPath[node] = len(w.path)
	w.path = append(w.path, node)
	depth := w.floors[node]
	for _, required := range w.graph.requirements(node) {
		depth = max(depth, w.visit(required)+1)
	}
	w.path = w.path[:len(w.path)-1]
	delete(w.onPath, node)
	w.depths[node] = depth
	return depth
}
