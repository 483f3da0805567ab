package preview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/order"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// MarkedRender is what an Application renders under compile.WithMarkingPatches.
type MarkedRender struct {
	Application string
	Manifests   []document.Document
}

// CheckPatches refuses sync wave patches that would undo a hand-written order, or that match nothing in any render.
// The second is only a warning unless the renders are complete, which means that they stand for every Application.
func CheckPatches(r *compile.Result, renders []MarkedRender, complete bool) problem.List {
	waves, _ := r.Rules.SyncWaves()
	matched := make([]bool, len(waves))
	var problems problem.List
	for _, render := range renders {
		objects, patchedTo := make([]order.Object, len(render.Manifests)), map[int]int{}
		for i, manifest := range render.Manifests {
			objects[i] = order.ObjectOf(manifest)
			for entry, w := range waves {
				if manifest.Annotation(compile.MarkOf(entry)) != "" {
					matched[entry], patchedTo[i] = true, w.SyncWave
				}
			}
		}
		problems = append(problems, checkWrittenWaves(render.Application, objects, patchedTo)...)
	}
	report, where := problems.Errorf, "No Application"
	if !complete {
		report, where = problems.Warnf, "None of the first Applications"
	}
	for entry, w := range waves {
		if !matched[entry] {
			report(problem.At("rules"), "Dangling reference",
				"%s of %s renders %s from a Kustomize source, so its dependency would have no effect. "+
					"Correct the reference, or commit the object before you add the rule.", where, r.Document.Name(), w.Reference)
		}
	}
	return problems
}

// checkWrittenWaves reports each hand-written wave that a patch replaces. That is an error if the object
// then loses its place before or after another. patchedTo maps the position of an object to its new wave.
func checkWrittenWaves(application string, objects []order.Object, patchedTo map[int]int) problem.List {
	waveOf := func(i int) int {
		if wave, patched := patchedTo[i]; patched {
			return wave
		}
		return objects[i].SyncWave()
	}
	var problems problem.List
	for _, i := range slices.Sorted(maps.Keys(patchedTo)) {
		o := objects[i]
		if o.WrittenSyncWave+o.HelmWeight == "" || o.SyncWave() == waveOf(i) {
			continue
		}
		passed := -1
		for j, other := range objects {
			written := cmp.Compare(o.SyncWave(), other.SyncWave())
			if written != 0 && written != cmp.Compare(waveOf(i), waveOf(j)) && o.SharesPhaseWith(other) {
				passed = j
				break
			}
		}
		if passed < 0 {
			problems.Warnf(problem.At("rules"), "Hand-written wave is overridden",
				"In Application %s, %s has wave %d, and the resource dependencies put it in wave %d. That changes no order today. Remove its annotation.",
				application, o, o.SyncWave(), waveOf(i))
			continue
		}
		place := "after"
		if o.SyncWave() < objects[passed].SyncWave() {
			place = "before"
		}
		problems.Errorf(problem.At("rules"), "Hand-written order would be lost",
			"In Application %s, %s has wave %d, which is %s %s, and the resource dependencies would put it in wave %d. "+
				"Add a dependency for that order, remove the annotation, or use the plugin %s, which never lowers a wave.",
			application, o, o.SyncWave(), place, objects[passed], waveOf(i), order.PluginName)
	}
	return problems
}
