package commit

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func kustomizationIn(folder Entry) string {
	for _, name := range kustomizationNames {
		if folder.child(name).Type != Absent {
			return name
		}
	}
	return ""
}

// parseKustomization is false for one with a field that this release does not know, which may name a file.
func parseKustomization(text []byte) (types.Kustomization, bool) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return k, false
	}
	k.FixKustomization()
	return k, true
}

func (r *reading) readKustomize(folder string) {
	r.readKustomization(folder)
	for _, component := range r.source.Texts("kustomize", "components") {
		r.readResource(folder, component)
	}
	for _, patch := range r.source.Objects("kustomize", "patches") {
		r.readBeside(folder, patch.Text("path"), asManifest)
	}
}

func (r *reading) readKustomization(folder string) {
	if r.visited[folder] {
		return
	}
	r.visited[folder] = true
	var text []byte
	for _, name := range kustomizationNames {
		file := r.readFile(path.Join(folder, name), asKustomization)
		if r.tree.Share.Borrow(file.Name, 2*(len(text)+len(file.content()))) != nil {
			return
		}
		text = append(text, file.content()...)
	}
	if r.tree.Share.BorrowYAML(path.Join(folder, kustomizationNames[0]), text) != nil {
		return
	}
	k, known := parseKustomization(text)
	// It stays in memory while those beneath it are read.
	if decoded, _ := json.Marshal(k); r.tree.Share.Take("the chain of kustomizations", budget.MeasureJSON(decoded).Bytes) != nil {
		return
	}
	// The configuration of a plugin can name any file.
	r.opaque = r.opaque || !known || len(k.Generators)+len(k.Transformers)+len(k.Validators) > 0
	for _, resource := range append(k.Resources, k.Components...) {
		r.readResource(folder, resource)
	}
	for _, file := range filesOf(k) {
		r.readBeside(folder, file, asManifest)
	}
	home := "charts"
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	for _, chart := range k.HelmCharts {
		r.readWholeChart(r.relative(folder, path.Join(home, chart.Name)), asValues)
		r.readWholeChart(r.relative(folder, path.Join(home, chart.Name+"-"+chart.Version)), asValues)
		for _, file := range append(chart.AdditionalValuesFiles, chart.ValuesFile) {
			r.readBeside(folder, file, asValues)
		}
	}
}

// filesOf lists the single files that a kustomization names, but for those of its charts.
//
//nolint:staticcheck // People still write the deprecated fields.
func filesOf(k types.Kustomization) []string {
	files := slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		files = append(files, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge {
		files = append(files, string(patch))
	}
	for _, replacement := range k.Replacements {
		files = append(files, replacement.Path)
	}
	var generators []types.GeneratorArgs
	for _, generator := range k.ConfigMapGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	for _, generator := range k.SecretGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	for _, generator := range generators {
		files = append(files, generator.EnvSources...)
		for _, file := range generator.FileSources {
			files = append(files, file[strings.Index(file, "=")+1:])
		}
	}
	return files
}

// notAPath matches a URL, and a patch that is written in place.
var notAPath = regexp.MustCompile(`^\w+://|^[\w.-]+@[\w.-]+:|\n`)

func (r *reading) readBeside(folder, file string, as role) {
	if notAPath.MatchString(file) {
		r.readURL(file)
	} else if file != "" {
		r.readFile(r.relative(folder, file), as)
	}
}

func (r *reading) readResource(folder, resource string) {
	if notAPath.MatchString(resource) {
		r.readURL(resource)
		return
	}
	switch found := r.follow(r.relative(folder, resource), asManifest); found.Type {
	case Folder:
		r.readKustomization(found.path)
	case Submodule: // A kustomization in there may refer back out.
		r.opaque = true
	case Absent: // It may be a URL with no scheme.
		r.readURL(resource)
		fallthrough
	default:
		r.readBeside(folder, resource, asManifest)
	}
}
