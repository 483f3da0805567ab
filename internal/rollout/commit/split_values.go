package commit

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// pinValues takes each source to the commit, with the held value files passed inline as they were deployed.
// The error says why that would not be exact.
func (j *judging) pinValues(held []edit) ([]change.Stop, error) {
	for _, e := range held {
		if e.fixed {
			return nil, fmt.Errorf("%s cannot be pinned, as only the value files of a chart in the same commit can", e.path)
		}
	}
	var stops []change.Stop
	for _, m := range j.movers {
		overlay, err := j.overlayFor(m, held)
		if err != nil {
			return nil, err
		}
		stop := change.Stop{Revision: m.after.Revision}
		if len(overlay.Commits) > 0 {
			stop.Overlay = overlay.Encode()
		}
		stops = append(stops, stop)
	}
	return stops, nil
}

// valueFile is an entry of valueFiles, or the chart's own values.yaml.
type valueFile struct {
	location
	written string
	// isHere is false for a file of another repository, and for a glob.
	isHere bool
}

func (j *judging) overlayFor(m mover, held []edit) (change.Overlay, error) {
	r := j.read(j.target, m.after, j.After.Sources)
	if !change.SameValueFiles(m.Before, m.after) {
		return change.Overlay{}, errors.New("the list of value files has changed too")
	}
	if r.tool != helmTool {
		return change.Overlay{}, nil
	}
	if changesValueFiles(r.overrides) || changesValueFiles(j.read(m.tree, m.after, j.After.Sources).overrides) {
		return change.Overlay{}, errors.New("an .argocd-source file sets the values, so that a sync cannot pin them")
	}
	folder := r.follow(m.after.Path, asChart).path
	files := []valueFile{{r.follow(path.Join(folder, defaultValues), asOwnValues), defaultValues, true}}
	for _, written := range r.source.Texts("helm", "valueFiles") {
		file, isHere := r.valuePath(folder, written)
		files = append(files, valueFile{r.follow(file, asOwnValues), written, isHere && !isGlob(file)})
	}
	isHeld := func(f valueFile) bool {
		return f.isHere && slices.ContainsFunc(held, func(e edit) bool { return e.path == f.path })
	}
	first := slices.IndexFunc(files, isHeld)
	if first < 0 {
		return change.Overlay{}, nil
	}

	// Inline values come after every file, so those after the first held one have to move there too.
	overlay := change.Overlay{Commits: map[string]string{}, Values: map[string]any{}, KeptFiles: max(0, first-1)}
	for i, file := range files[first:] {
		if isHeld(file) {
			overlay.Commits[file.path], file.Entry = cmp.Or(j.origins[file.path], m.Before.Revision), m.tree.at(file.path)
		}
		values, err := r.valuesOf(file, first+i == 0)
		if err != nil {
			return overlay, err
		}
		if first+i > 0 {
			overlay.Values = change.MergeValues(overlay.Values, values)
		}
	}
	if first == 0 {
		undoing, err := r.undoDefaults(folder, m, files[0], overlay.Values)
		if err != nil {
			return overlay, fmt.Errorf("%s cannot be pinned, because %w", files[0].path, err)
		}
		overlay.Values = change.MergeValues(undoing, overlay.Values)
	}
	return overlay, checkInline(m.after, overlay)
}

func changesValueFiles(overrides document.Document) bool {
	helm, setsHelm := overrides["helm"].(map[string]any)
	_, mentionsHelm := overrides["helm"]
	return mentionsHelm && !setsHelm || slices.ContainsFunc([]string{"values", "valuesObject", "valueFiles"}, func(field string) bool {
		_, isSet := helm[field]
		return isSet
	})
}

func (r *reading) valuesOf(file valueFile, isDefault bool) (map[string]any, error) {
	values, isYAML := parseYAML(file.Entry)
	switch {
	case !file.isHere:
		return nil, errors.New("a value file that is not one file of this commit comes after a held one")
	case file.Type == Absent && !isDefault && !r.source.Bool("helm", "ignoreMissingValueFiles"):
		return nil, fmt.Errorf("the value file %s is missing from one of the commits", file.written)
	case !isYAML:
		return nil, fmt.Errorf("the value file %s is not one YAML document", file.written)
	}
	return values, nil
}

// checkInline makes sure that the values come through the operation as they are.
func checkInline(source change.Source, overlay change.Overlay) error {
	want := change.MergeValues(overlay.Values, change.InlineValues(source.Document()))
	source.Overlay = overlay.Encode()
	pinned := source.Document()
	if limit := document.MaxSourceBytes(document.DefaultHistoryLimit); len(pinned.JSON()) > limit {
		return fmt.Errorf("the values take over %d KiB, which is too much to pass inline", limit>>10)
	}
	if got := change.InlineValues(pinned); len(got)+len(want) > 0 && !document.Equal(got, want) {
		return errors.New("the values would read differently if they were passed inline")
	}
	return nil
}
