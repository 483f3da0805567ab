package commit

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// chartParts are the files and folders that make a chart what it is.
var chartParts = []string{
	"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.schema.json", ".helmignore", "templates", "charts", "crds",
}

const defaultValues = "values.yaml"

func (r *reading) readHelm(folder string) {
	values := [][]byte{r.readFile(path.Join(folder, defaultValues), asOwnValues).content(), r.source.Object("helm").JSON()}
	for _, written := range r.source.Texts("helm", "valueFiles") {
		if file, isHere := r.valuePath(folder, written); isHere {
			values = append(values, r.readValues(file, asOwnValues).content())
		}
	}
	for _, parameter := range r.source.Objects("helm", "fileParameters") {
		if file, isHere := r.valuePath(folder, parameter.Text("path")); isHere {
			r.readValues(file, asParameter)
		}
	}
	dependencies := r.readDependencies(folder)
	hasDependencies := len(dependencies) > 0 || r.tree.at(path.Join(folder, "charts")).Type != Absent
	// Most commits change no such file, and need no search of the templates.
	embeds := sync.OnceValue(func() func(string) bool { return r.embeddedFiles(folder, values, hasDependencies) })
	r.readFolder(folder, asChart, func(below string) role {
		switch first, _, _ := strings.Cut(below, "/"); {
		case slices.Contains(chartParts, first):
			return asChart
		case below != defaultValues && embeds()(below): // Helm keeps that one out of .Files.
			return asManifest
		}
		return unread
	})
}

// valuePath turns an entry of valueFiles into a path from the root. It is false for a file that is elsewhere.
func (r *reading) valuePath(folder, written string) (string, bool) {
	first, rest, _ := strings.Cut(written, "/")
	switch {
	case strings.Contains(written, "://"):
		// A Helm plugin takes a local file behind its own scheme, as in secrets://secrets.yaml.
		r.opaque = r.opaque || first != "http:" && first != "https:"
		return "", false
	case slices.Contains(r.sameCommit, first) || first == "":
		return rest, true
	case strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_"):
		return "", false
	}
	return path.Join(folder, written), true
}

func isGlob(file string) bool { return strings.ContainsAny(file, "*?[") }

func (r *reading) readValues(file string, as role) location {
	switch {
	case strings.Contains(file, "$"): // Argo CD fills in a variable.
		r.opaque = true
	case isGlob(file):
		folder, glob := doublestar.SplitPattern(file)
		r.readFolder(folder, asValues, func(below string) role {
			if matches, err := doublestar.Match(glob, below); matches || err != nil {
				return asValues
			}
			return unread
		})
	default:
		return r.readFile(file, as)
	}
	return location{}
}

// readThroughRef reads the files that another source names with a ref, such as $values.
func (r *reading) readThroughRef(other document.Document, ref string) {
	for _, written := range other.Texts("helm", "valueFiles") {
		if file, found := strings.CutPrefix(written, ref+"/"); found {
			r.readValues(file, asValues)
		}
	}
	for _, parameter := range other.Objects("helm", "fileParameters") {
		if file, found := strings.CutPrefix(parameter.Text("path"), ref+"/"); found {
			r.readValues(file, asParameter)
		}
	}
}

// dependenciesOf lists what the chart in a folder declares. It is false if that cannot be read.
func dependenciesOf(tree Entry, folder string) ([]document.Document, bool) {
	var dependencies []document.Document
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		file, _ := tree.locate(path.Join(folder, name)) // Reading the folder reports an error.
		chart, err := change.ParseValues(file.content())
		if err != nil {
			return nil, false
		}
		dependencies = append(dependencies, document.Document(chart).Objects("dependencies")...)
	}
	return dependencies, true
}

// readDependencies reads the charts that are elsewhere in the repository, and returns all that are declared.
func (r *reading) readDependencies(folder string) []document.Document {
	dependencies, known := dependenciesOf(r.tree, folder)
	r.opaque = r.opaque || !known
	for _, dependency := range dependencies {
		if local, isLocal := strings.CutPrefix(dependency.Text("repository"), "file://"); isLocal {
			r.readWholeChart(r.relative(folder, local), asChart)
		}
	}
	return dependencies
}

// readWholeChart reads a chart that another source draws on. Its own values.yaml has the given role.
func (r *reading) readWholeChart(folder string, defaults role) {
	found := r.follow(folder, asChart)
	if chart := path.Join(found.path, "Chart.yaml"); r.err == nil && !r.visited[chart] {
		r.visited[chart] = true
		r.readFolder(found.path, asChart, func(below string) role {
			if below == defaultValues {
				return defaults
			}
			return asChart
		})
		r.readDependencies(found.path)
	}
}

// relative joins a path to a folder. Helm and Kustomize take an absolute one from the root of the machine.
func (r *reading) relative(folder, file string) string {
	if path.IsAbs(file) && r.err == nil {
		r.err = fmt.Errorf("the path %s leaves the repository", file)
	}
	return path.Join(folder, file)
}
