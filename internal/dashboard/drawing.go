package dashboard

import (
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// The measures of a drawing, in pixels.
const (
	nodeWidth, nodeHeight = 232, 34
	columnGap, rowGap     = 56, 10
	// maxNodes keeps a drawing readable, and nodeRunes a name inside its box.
	maxNodes, nodeRunes = 24, 26
)

// drawing shows what is required on the left of what requires it.
type drawing struct {
	Width, Height int
	Nodes         []node
	Edges         []string
	// LeftOut counts the Applications with requirements that are not drawn.
	LeftOut int
}

type node struct {
	Name, Short, URL string
	Badge            badge
	X, Y             int
}

// requirementsLast spares each poll a graph that rarely changes, and that can have millions of edges.
const requirementsLast = 10 * time.Second

func (d *Dashboard) requirementsOf(scope operate.Scope) graph.Graph {
	key := fmt.Sprint(scope.Ref, scope.PolicyDigest, len(scope.Members))
	if known, found := d.requirements.Get(key); found {
		return known.(graph.Graph)
	}
	all := d.session.Requirements([]operate.Scope{scope})
	d.requirements.Set(key, all, requirementsLast)
	return all
}

// drawRequirements draws the rows with all that they require, for as many as fit. It is nil if none requires anything.
func (d *Dashboard) drawRequirements(r *request, scope operate.Scope, rows []row) *drawing {
	all := d.requirementsOf(scope)
	drawn, order, leftOut := graph.Graph{}, []string(nil), 0
	var add func(name string)
	add = func(name string) {
		if _, isDrawn := drawn[name]; isDrawn {
			return
		}
		drawn[name] = nil
		for _, required := range all[name] {
			if _, isDrawn := drawn[required]; isDrawn || len(drawn) < 2*maxNodes {
				add(required)
				drawn.Add(name, required)
			}
		}
		order = append(order, name)
	}
	for _, a := range rows {
		name := observed.Name{Namespace: scope.Ref.Name.Namespace, Name: a.Name}.From(r.home)
		switch _, isDrawn := drawn[name]; {
		case isDrawn || len(all[name]) == 0:
		case len(drawn) < maxNodes:
			add(name)
		default:
			leftOut++
		}
	}
	if len(order) == 0 {
		return nil
	}
	picture := r.layOut(drawn, order)
	picture.LeftOut = leftOut
	return picture
}

// layOut puts each node no higher than the first that it requires, so that separate chains do not cross.
func (r *request) layOut(g graph.Graph, order []string) *drawing {
	depths, _ := g.Depths(nil) // A cycle is drawn as it comes, and the statuses name it.
	picture, nextY, placed := &drawing{}, map[int]int{}, map[string]node{}
	for _, name := range order {
		n := r.nodeOf(name)
		n.X, n.Y = 1+depths[name]*(nodeWidth+columnGap), max(1, nextY[depths[name]])
		if len(g[name]) > 0 {
			n.Y = max(n.Y, placed[g[name][0]].Y)
		}
		nextY[depths[name]], placed[name] = n.Y+nodeHeight+rowGap, n
		picture.Nodes = append(picture.Nodes, n)
		picture.Width, picture.Height = max(picture.Width, n.X+nodeWidth+1), max(picture.Height, n.Y+nodeHeight+1)
	}
	for _, name := range order {
		for _, required := range g[name] {
			from, to := placed[required], placed[name]
			picture.Edges = append(picture.Edges, fmt.Sprintf("M%d %d C%d %[2]d %[4]d %[5]d %[6]d %[5]d",
				from.X+nodeWidth, from.Y+nodeHeight/2, from.X+nodeWidth+columnGap/2, to.X-columnGap/2, to.Y+nodeHeight/2, to.X-2))
		}
	}
	return picture
}

func (r *request) nodeOf(name string) node {
	n := node{Name: name, Short: name, Badge: badge{"unknown", "Not governed"}}
	if runes := []rune(name); len(runes) > nodeRunes {
		n.Short = "…" + string(runes[len(runes)-nodeRunes+1:])
	}
	parsed := observed.ParseName(name, r.home)
	for _, target := range r.Targets {
		if i := slices.IndexFunc(target.Rows, func(a operate.Row) bool { return a.Name == parsed.Name }); i >= 0 && target.Namespace == parsed.Namespace {
			shown := rowOf(target.Rows[i])
			n.URL, n.Badge = shown.URL, badge{shown.Tone, shown.Label()}
		}
	}
	return n
}
