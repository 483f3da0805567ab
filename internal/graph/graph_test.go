package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/graph"
)

func TestLayersAndFloors(t *testing.T) {
	g := graph.Graph{"web": {"api", "db"}, "api": {"db", "db"}, "cron": nil}
	layers, _ := g.Layers()
	if diff := cmp.Diff([][]string{{"cron", "db"}, {"api"}, {"web"}}, layers); diff != "" {
		t.Error(diff)
	}
	depths, _ := g.Depths(map[string]int{"db": -5, "api": -9, "web": 7})
	if diff := cmp.Diff(map[string]int{"db": -5, "api": -4, "web": 7, "cron": 0}, depths); diff != "" {
		t.Error(diff)
	}
}

func TestCyclesGiveTheirPath(t *testing.T) {
	layers, cycles := graph.Graph{"a": {"b"}, "b": {"c"}, "c": {"b"}, "d": {"d"}}.Layers()
	if got := fmt.Sprint(cycles); layers != nil || got != "[b -> c -> b d -> d]" {
		t.Errorf("got layers %v and cycles %s", layers, got)
	}
}

func TestEveryGraphGivesTrueDepthsOrTrueCycles(t *testing.T) {
	seeded.Run(t, 500, func(r *rand.Rand) {
		g := graph.Graph{}
		for range r.IntN(14) {
			g.Add(fmt.Sprint(r.IntN(10)), fmt.Sprint(r.IntN(10)))
		}
		depths, cycles := g.Depths(nil)
		for _, cycle := range cycles {
			for i := range len(cycle) - 1 {
				if !slices.Contains(g[cycle[i]], cycle[i+1]) || cycle[0] != cycle[len(cycle)-1] {
					t.Fatalf("%s is no cycle of %v", cycle, g)
				}
			}
		}
		for node, depth := range depths {
			lowest := 0
			for _, required := range g[node] {
				lowest = max(lowest, depths[required]+1)
			}
			if len(cycles) == 0 && depth != lowest {
				t.Fatalf("%s has depth %d, want %d, in %v", node, depth, lowest, g)
			}
		}
	})
}

func TestDrawingsKeepNamesAsText(t *testing.T) {
	g := graph.Graph{"end": {`a"]-->b\N&<i>`, `a"]-->b\N&<i>`}}
	mermaid := `flowchart LR
  n0["a#34;#93;--#62;b#92;N#38;#60;i#62;"]
  n1["end"]
  n0 --> n1
`
	dot := `digraph {
  rankdir=LR
  node [shape=box]
  n0 [label="a\"]-->b\\N&amp;<i>"]
  n1 [label="end"]
  n0 -> n1
}
`
	if diff := cmp.Diff(mermaid+dot, g.Mermaid()+g.DOT()); diff != "" {
		t.Error(diff)
	}
}
