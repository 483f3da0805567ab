package commit

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// chartParts are the files and folders that make a chart what it is.
var chartParts = []string{
	"Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.schema.json", ".helmignore", "templates", "charts", "crds",
}

const defaultValues = "values.yaml"

func (r *reading) readHelm(folder string) {
	read := func(paths []string, as role) []Entry {
		files := make([]Entry, len(paths))
		for i, written := range paths {
			if file, isHere := r.valuePath(written); isHere {
				files[i] = r.readValues(file, as)
			}
		}
		return files
	}
	valueFiles, fileParameters := valuePaths(r.source)
	defaults := orEmpty(r.readFile(path.Join(folder, defaultValues), asOwnValues).Entry)
	values, parameters := append(read(valueFiles, asOwnValues), defaults), read(fileParameters, asParameter)
	r.readDependencies(folder)
	// Most commits change no such file, and need no search of the templates.
	embedded := sync.OnceValue(func() embedding { return r.embeddedFiles(folder, values, parameters) })
	r.readFolder(folder, asChart, func(below string) role {
		switch first, _, _ := strings.Cut(below, "/"); {
		case slices.Contains(chartParts, first):
			return asChart
		case below == defaultValues: // Helm keeps that one out of .Files.
		case embedded().has(below), !embedded().isEmpty() && r.isSubmodule(path.Join(folder, below)):
			return asManifest
		}
		return unread
	})
}

// dependenciesOf lists what the chart in a folder declares. It is false if that cannot be read.
func dependenciesOf(tree Entry, folder string) ([]document.Document, bool) {
	var dependencies []document.Document
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		file, _ := tree.locate(path.Join(folder, name)) // Reading the folder reports an error.
		chart, err := change.ParseValues(file.yaml())
		if err != nil {
			return nil, false
		}
		dependencies = append(dependencies, document.Document(chart).Objects("dependencies")...)
	}
	return dependencies, true
}

// readDependencies reads the charts that are elsewhere in the repository.
func (r *reading) readDependencies(folder string) {
	dependencies, known := dependenciesOf(r.tree, folder)
	r.opaque = r.opaque || !known
	for _, dependency := range dependencies {
		r.tree.keep(dependency.Text("repository")) // All stay in memory while each is read.
		if local, isLocal := strings.CutPrefix(dependency.Text("repository"), "file://"); isLocal {
			r.readWholeChart(r.relative(folder, local), asChart)
		}
	}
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
