package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/graph"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/order"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// These mark a patch as the compiler's. Beside a target, Kustomize ignores this kind and name.
const (
	annotationPatchStart = "kind: Any\nmetadata:\n  name: argosync\n  annotations:\n    "
	syncWavePatchStart   = annotationPatchStart + order.SyncWaveAnnotation + ": "
)

func isSyncWavePatch(patch document.Document) bool {
	return strings.HasPrefix(patch.Text("patch"), syncWavePatchStart)
}

// OrdersResources reports whether resource dependencies are in effect.
func (r *Result) OrdersResources() bool { return len(r.Rules.Resources) > 0 && !r.observes }

// UsesKustomize reports whether the target has a source that takes its sync waves as patches.
func (r *Result) UsesKustomize() bool {
	return slices.ContainsFunc(renderingSources(r.Document), source.usesKustomize)
}

// SyncWavePatchesOf returns the compiler's patches in a set or an Application.
func SyncWavePatchesOf(target document.Document) []document.Document {
	var patches []document.Document
	for _, s := range target.Sources() {
		patches = append(patches, s.Objects("kustomize", "patches")...)
	}
	return slices.DeleteFunc(patches, func(patch document.Document) bool { return !isSyncWavePatch(patch) })
}

// MarkOf is the annotation that WithMarkingPatches puts on the objects that one entry of RuleSet.SyncWaves matches.
func MarkOf(entry int) string { return fmt.Sprint("argosync.io/matches-", entry) }

// WithMarkingPatches returns a copy of an Application whose sync wave patches only mark the objects that they match.
// Its render shows what Kustomize takes each reference to mean, and the waves that were written by hand.
func WithMarkingPatches(application document.Document) document.Document {
	application = application.Clone()
	for _, s := range application.Sources() {
		entry := 0
		for _, patch := range s.Objects("kustomize", "patches") {
			if isSyncWavePatch(patch) {
				patch["patch"] = annotationPatchStart + MarkOf(entry) + ": \"true\"\n"
				entry++
			}
		}
	}
	return application
}

func (c *compiler) patchSyncWaves(sources []source) {
	waves, cycles := c.rules.SyncWaves()
	if len(cycles) > 0 {
		c.reportResourceCycles(cycles)
		return
	}
	patches := make([]any, len(waves))
	for i, w := range waves {
		target := map[string]any{}
		for key, text := range map[string]string{"group": w.Group, "kind": w.Kind, "namespace": w.Namespace, "name": w.Name} {
			if text != "" {
				target[key] = regexp.QuoteMeta(text)
			}
		}
		patches[i] = map[string]any{"target": target, "patch": fmt.Sprintf("%s\"%d\"\n", syncWavePatchStart, w.SyncWave)}
	}
	for _, s := range sources {
		if s.usesKustomize() {
			c.ownInSource(s, patches, "kustomize", "patches")
		} else {
			c.problems.Warnf(c.pathOfSource(s), "Source is not ordered",
				"Resource dependencies reach only the Kustomize sources, so this one's objects keep their own waves. %s", s.wayForward())
		}
	}
}

// ReferenceSyncWave is the sync wave of whatever a reference matches.
type ReferenceSyncWave struct {
	rule.Reference
	SyncWave int
}

// SyncWaves gives each reference its depth, lowest first, so that the highest patch to match an object wins.
func (s RuleSet) SyncWaves() ([]ReferenceSyncWave, []graph.Cycle) {
	g, references := s.resourceGraph()
	addOverlaps(g, references)
	depths, cycles := g.Depths(nil)
	waves := make([]ReferenceSyncWave, 0, len(depths))
	for node, depth := range depths {
		waves = append(waves, ReferenceSyncWave{references[node], depth})
	}
	slices.SortFunc(waves, func(a, b ReferenceSyncWave) int {
		if a.SyncWave != b.SyncWave {
			return cmp.Compare(a.SyncWave, b.SyncWave)
		}
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace))
	})
	return waves, cycles
}

// addOverlaps makes up for not seeing the objects: Job/migrate and batch/Job//migrate may be one,
// so to wait for either is to wait for both.
func addOverlaps(g graph.Graph, references map[string]rule.Reference) {
	type place struct{ namespace, name string }
	byName, byPlace := make(map[string][]string, len(g)), make(map[place][]string, len(g))
	for node := range g {
		r := references[node]
		at := place{r.Namespace, r.Name}
		byName[r.Name], byPlace[at] = append(byName[r.Name], node), append(byPlace[at], node)
	}
	for node, requires := range g {
		for _, required := range requires {
			r := references[required]
			candidates := byName[r.Name]
			if r.Namespace != "" {
				candidates = slices.Concat(byPlace[place{r.Namespace, r.Name}], byPlace[place{"", r.Name}])
			}
			for _, other := range candidates {
				// Deployment/api may require api, which then means the other kinds.
				meansOthers := other == node && r.Kind == "" && references[node].Kind != ""
				if other != required && !meansOthers && references[other].MayOverlap(r) {
					g.Add(node, other)
				}
			}
		}
	}
}

// resourceGraph has a node for each distinct reference.
func (s RuleSet) resourceGraph() (graph.Graph, map[string]rule.Reference) {
	g, references := make(graph.Graph, len(s.Resources)), make(map[string]rule.Reference, len(s.Resources))
	node := func(text string) string {
		r, _ := rule.ParseReference(text) // Rules are valid.
		name := r.String()
		references[name] = r
		return name
	}
	for _, dependency := range s.Resources {
		dependent := node(dependency.Resource)
		for _, required := range dependency.Requires {
			g.Add(dependent, node(required))
		}
	}
	return g, references
}

func (c *compiler) reportResourceCycles(cycles []graph.Cycle) {
	places := map[string]problem.Path{}
	for _, dependency := range slices.Backward(c.rules.Resources) {
		r, _ := rule.ParseReference(dependency.Resource)
		places[r.String()] = c.rules.PathOf(&dependency)
	}
	for _, cycle := range cycles {
		c.problems.Errorf(places[cycle[0]], "Dependency cycle",
			"Each of these requires the next, so none could start: %s. Remove a requirement, or add the kind or namespace to a reference that could match another.", cycle)
	}
}
