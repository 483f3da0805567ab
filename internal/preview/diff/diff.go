// Package diff tells what other revisions would do to the objects of many Applications, and shows each difference once.
// It also writes the answer as a bounded number of lines.
//
// It is pure: renders come from the caller. It may import change, conceal, guard, observed, status, policy, rule, manifest and problem.
package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Move takes one Application to other revisions.
type Move struct {
	Application document.Document
	// Summary reads like "chart 1.0.0 -> 1.1.0".
	Summary string
	// From and To have a revision for each source. Both are nil if nothing can be rendered.
	From, To []string
	// Note says what the render leaves out, or why there is none.
	Note string
	// Pinned is true if the last sync had pinned value files. The renders have the held ones, and the next sync may not.
	Pinned bool
}

// Renderer renders an Application at two lists of revisions. It must be safe for concurrent use.
type Renderer func(ctx context.Context, application document.Document, from, to []string) (before, after manifest.Render, err error)

// Difference is what some Applications have in common.
type Difference struct {
	Applications []string `json:"applications"`
	Changes      []string `json:"changes"`
	// RenderedFor is the Application whose names the objects have. It is empty if there is no render, and then a note says why.
	RenderedFor string `json:"renderedFor,omitempty"`
	// Failed is true if Argo CD was asked, and could not render.
	Failed bool `json:"failed,omitempty"`
	// Inferred counts the Applications that were not rendered, and have the same sources and values as one that was.
	Inferred int      `json:"inferred,omitempty"`
	Objects  []Object `json:"objects"`
	// Guarded is a change guard's objection.
	Guarded string `json:"guarded,omitempty"`
	// MayBeGuarded is true if a guard objects to the render of a Move that is Pinned.
	MayBeGuarded bool `json:"-"`
	// HasSecrets is true if the render has a Secret, whose values cannot be compared.
	HasSecrets bool `json:"hasSecrets,omitempty"`
	// GuardsSecrets is true if a guard would hold a change of those values.
	GuardsSecrets bool     `json:"-"`
	Notes         []string `json:"notes,omitempty"`
}

// IsEmpty is true where the renders are known to be the same.
func (d Difference) IsEmpty() bool {
	return d.RenderedFor != "" && len(d.Objects) == 0 && !d.HasSecrets
}

// Comparison says how to compare.
type Comparison struct {
	Render Renderer
	// Policy may be nil. Cluster is read only for its guards.
	Policy  *policy.Policy
	Cluster ClusterReader
	// Limit is how many Applications may be rendered. With more moves, one stands for all that have the same sources.
	Limit int
	// ShowValues shows what may come from inline values too. A Secret's values stay masked.
	ShowValues bool
}

// parallelRenders spares the repo-server, which the fleet's syncs need too.
const parallelRenders = 4

// Of returns the differences in the order of their first moves.
func (c Comparison) Of(ctx context.Context, moves []Move) []Difference {
	batches := c.batch(moves)
	found := make([]Difference, len(batches))
	var rendering sync.WaitGroup
	slots, rendered := make(chan struct{}, parallelRenders), 0
	for i, batch := range batches {
		switch first := batch[0]; {
		case first.To == nil:
			found[i].Notes = []string{"Not rendered: " + first.Note}
		case rendered == c.Limit:
			found[i].Notes = []string{fmt.Sprintf("Not rendered: the limit is %d different sets of sources and values.", c.Limit)}
		default:
			rendered++
			slots <- struct{}{}
			rendering.Go(func() {
				defer func() { <-slots }()
				found[i] = c.compare(ctx, first)
			})
		}
	}
	rendering.Wait()
	return merge(batches, found)
}

// batch puts together the moves that one render stands for.
func (c Comparison) batch(moves []Move) [][]Move {
	var byNamespace, byName bool
	for _, guard := range c.guards() {
		for _, held := range guard.Hold {
			byNamespace, byName = byNamespace || held.Namespace != "", byName || held.Name != ""
		}
	}
	renderable := len(slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return m.To == nil }))
	var batches [][]Move
	positions := map[string]int{}
	for _, m := range moves {
		parts := []any{m.Application.Sources(), m.From, m.To, m.Note, len(keptHashes(m))}
		if byNamespace {
			parts = append(parts, namespaceOf(m.Application))
		}
		if byName || renderable <= c.Limit {
			parts = append(parts, m.Application.Name())
		}
		key := document.Digest(parts...)
		if _, known := positions[key]; !known {
			positions[key], batches = len(batches), append(batches, nil)
		}
		batches[positions[key]] = append(batches[positions[key]], m)
	}
	return batches
}

func (c Comparison) compare(ctx context.Context, m Move) Difference {
	before, after, err := c.Render(ctx, m.Application, m.From, m.To)
	filter := c.filterFor(m)
	if err != nil {
		return Difference{Failed: true, Notes: []string{"Not rendered: " + observed.Brief(filter.Error(err))}}
	}
	objects, modified := objectsBetween(m.Application, before, after)
	d := Difference{RenderedFor: m.Application.Name(), Objects: objects}
	if d.Guarded, err = c.objection(ctx, m, before, after, modified, filter); err != nil {
		d.Guarded = "a guard cannot judge it: " + observed.Brief(filter.Error(err))
	} else if d.MayBeGuarded = m.Pinned && d.Guarded != ""; d.MayBeGuarded {
		d.Notes, d.Guarded = []string{"With the held value files too, " + d.Guarded + ". Without them it may sync."}, ""
	}
	d.noteSecrets(c.guards(), namespaceOf(m.Application), after.Deployed())
	for i, o := range d.Objects {
		d.Objects[i].Object, d.Objects[i].Fields = filter.Object(o.Object), filter.Fields(o.Fields)
	}
	if slices.ContainsFunc(d.Objects, func(o Object) bool { return conceal.HasHidden(o.Object, o.Fields) }) {
		d.Notes = append(d.Notes, conceal.Legend)
	}
	if m.Note != "" {
		d.Notes = append(d.Notes, m.Note)
	}
	return d
}

func (c Comparison) filterFor(m Move) *conceal.Filter {
	if c.ShowValues {
		return nil
	}
	var revisions []change.Source
	for _, revision := range slices.Concat(m.From, m.To) {
		revisions = append(revisions, change.Source{Revision: revision})
	}
	return observed.ApplicationOf(m.Application).Filter().With(revisions)
}

// merge joins the differences that are the same but for the names of their Applications and namespaces.
func merge(batches [][]Move, found []Difference) []Difference {
	var merged []Difference
	positions := map[string]int{}
	for i, d := range found {
		application := batches[i][0].Application
		key := strings.ReplaceAll(string(document.Document{"difference": d}.JSON()), application.Name(), "\x00")
		if namespace := namespaceOf(application); namespace != "" {
			key = strings.ReplaceAll(key, namespace, "\x00")
		}
		if _, known := positions[key]; !known {
			d.Objects = append([]Object{}, d.Objects...) // JSON gets a list, also for none.
			positions[key], merged = len(merged), append(merged, d)
		}
		into := &merged[positions[key]]
		for _, m := range batches[i] {
			into.Applications = append(into.Applications, m.Application.Name())
			if !slices.Contains(into.Changes, m.Summary) {
				into.Changes = append(into.Changes, m.Summary)
			}
		}
		if d.RenderedFor != "" {
			into.Inferred += len(batches[i]) - 1
		}
	}
	return merged
}

func namespaceOf(application document.Document) string {
	return application.Text("spec", "destination", "namespace")
}
