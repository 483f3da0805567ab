package commit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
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
	// isRepeat is true if an earlier entry of valueFiles leads to the same path.
	isRepeat bool
}

// unanswered is the error of a question to Argo CD. It is no obstacle to a split, since nothing has been found out.
type unanswered struct{ error }

// valueFilesIn lists the chart's own values.yaml, and then the source's value files.
func (r *reading) valueFilesIn(folder string) []valueFile {
	files := []valueFile{{location: r.follow(path.Join(folder, defaultValues), asOwnValues), written: defaultValues, isHere: true}}
	listed := map[string]bool{}
	for _, written := range r.source.Texts("helm", "valueFiles") {
		file, isHere := r.valuePath(written)
		if isHere = isHere && !isGlob(file); !isHere {
			files = append(files, valueFile{written: written})
			continue
		}
		file = r.behindLinks(file, asOwnValues)
		files, listed[file] = append(files, valueFile{r.follow(file, asOwnValues), written, true, listed[file]}), true
	}
	return files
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
	reading, readingErr := j.pinFiles(r, m, held, false)
	if !slices.ContainsFunc(r.valueFilesIn(r.path), func(f valueFile) bool { return f.isRepeat }) {
		return reading, readingErr
	}
	skipping, skippingErr := j.pinFiles(r, m, held, true)
	if reading.Encode() == skipping.Encode() {
		return reading, cmp.Or(readingErr, skippingErr)
	} else if j.SkipsRepeats == nil {
		return reading, errors.New("a value file is listed twice, and it takes an Argo CD account to find out how its release reads that")
	}
	skips, err := j.SkipsRepeats()
	switch {
	case err != nil:
		return reading, unanswered{err}
	case skips:
		return skipping, skippingErr
	}
	return reading, readingErr
}

func (j *judging) pinFiles(r *reading, m mover, held []edit, skipRepeats bool) (change.Overlay, error) {
	folder := r.follow(r.path, asChart).path
	files := r.valueFilesIn(folder)
	isHeld := func(f valueFile) bool {
		return f.isHere && slices.ContainsFunc(held, func(e edit) bool { return e.path == f.path })
	}
	first := slices.IndexFunc(files, isHeld)
	if first < 0 {
		return change.Overlay{}, nil
	}

	// Inline values come after every file, so those after the first held one have to move there too.
	overlay := change.Overlay{Commits: map[string]string{}, Values: map[string]any{}, KeptFiles: max(0, first-1)}
	merge := func(values map[string]any) error {
		if key := becomesMap(overlay.Values, values); key != "" && overlay.KeptFiles > 0 {
			return fmt.Errorf("%s is a map in one value file and not in an earlier one", key)
		}
		overlay.Values = change.MergeValues(overlay.Values, values)
		return nil
	}
	for i, file := range files[first:] {
		if file.isRepeat && skipRepeats {
			continue
		}
		if isHeld(file) {
			overlay.Commits[file.path], file.Entry = cmp.Or(j.origins[file.path], m.Before.Revision), m.tree.at(file.path)
		}
		values, err := r.valuesOf(file, first+i == 0)
		if err == nil && first+i > 0 {
			err = merge(values)
		}
		if err != nil {
			return overlay, err
		}
	}
	if key := becomesMap(overlay.Values, change.InlineValues(r.source)); key != "" && overlay.KeptFiles > 0 {
		return overlay, fmt.Errorf("%s is a map in the inline values and not in a value file", key)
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

// becomesMap names a key that is a map above and something else below. That would have wiped out what
// the files further below have under the key, and a merge of the two no longer does.
func becomesMap(lower, upper map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(upper)) {
		above, isMap := upper[key].(map[string]any)
		below, isSet := lower[key]
		if inner, wasMap := below.(map[string]any); isMap && isSet && !wasMap {
			return key
		} else if name := becomesMap(inner, above); name != "" {
			return key + "." + name
		}
	}
	return ""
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
	// The caller merges them with those of the other files, and writes the result as YAML.
	shape := budget.MeasureJSON(document.Document(values).JSON())
	if err := r.tree.Share.Take(file.written, 2*shape.Bytes+shape.Values*budget.ValueBytes); err != nil {
		return nil, err
	}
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
