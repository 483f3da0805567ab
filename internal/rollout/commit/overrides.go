package commit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// OverrideName is that of the file in which Git overrides the settings of one Application's source.
func OverrideName(application string) string { return ".argocd-source-" + application + ".yaml" }

// mergeOverrides takes in the files in which Argo CD, and its Image Updater, let Git override a source's settings.
func (r *reading) mergeOverrides(folder, application string) {
	r.overrides = document.Document{}
	for _, name := range []string{".argocd-source.yaml", OverrideName(application)} {
		file := r.readFile(path.Join(folder, name), asOverride)
		if file.Type != File {
			continue
		}
		patch, err := yaml.YAMLToJSON(file.yaml())
		if string(patch) == "null" {
			continue
		}
		if file.Share.Take(file.Name, 2*budget.MeasureJSON(patch).Bytes) != nil {
			return
		}
		merged, mergeErr := jsonpatch.MergePatch(r.source.JSON(), patch)
		source, decodeErr := document.FromJSON(merged)
		override, _ := document.FromJSON(patch)
		if cmp.Or(err, mergeErr, decodeErr) != nil || hasOtherCase(map[string]any(override)) {
			r.opaque = true
			continue
		}
		// Argo CD decodes the result over the settings that it has, so a null removes a value, but no setting.
		values := source.Object("helm", "valuesObject")
		if source = change.MergeValues(r.source, source); values != nil {
			source.Set(map[string]any(values), "helm", "valuesObject")
		}
		r.source, r.overrides = source, change.MergeValues(r.overrides, override)
	}
}

// fieldsThatNameFiles decide which files are read, or what a split has to pin.
var fieldsThatNameFiles = []string{
	"helm", "values", "valuesObject", "valueFiles", "fileParameters", "ignoreMissingValueFiles", "path",
	"kustomize", "components", "patches", "directory", "recurse", "include", "exclude", "plugin",
}

// hasOtherCase finds such a field in other letters, as in valuefiles, which Argo CD takes for the same.
func hasOtherCase(value any) bool {
	list, _ := value.([]any)
	object, _ := value.(map[string]any)
	for key, item := range object {
		isOther := slices.ContainsFunc(fieldsThatNameFiles, func(field string) bool { return field != key && strings.EqualFold(field, key) })
		if isOther || key != "valuesObject" && hasOtherCase(item) {
			return true
		}
	}
	return slices.ContainsFunc(list, hasOtherCase)
}

// fetchReferrers gets the trees of the charts in other repositories that take files from a commit through a ref,
// because their .argocd-source files can name other files than the spec does.
func (q *Question) fetchReferrers(c change.Change, repositories Repositories) error {
	q.referrers = map[string][]Entry{}
	fetched := map[string]bool{}
	for _, move := range c.Moves() {
		moving := q.After.Sources[move.Position]
		for _, other := range slices.Concat(q.After.Sources, q.Before.Sources) {
			isElsewhere := !other.IsChart() && other.Path != "" && other.Repository() != moving.Repository()
			if moving.Ref == "" || !isElsewhere || fetched[other.Artifact()] || !namesRef(other.Document(), "$"+moving.Ref) {
				continue
			}
			trees, err := repositories.Trees(other.RepoURL, other.Revision)
			if err != nil {
				return err
			}
			fetched[other.Artifact()] = true
			q.referrers[other.Repository()] = append(q.referrers[other.Repository()], trees[other.Revision])
		}
	}
	return nil
}

// readForReferrer reads what another source takes through a ref, by its spec and by its .argocd-source files.
func (q *Question) readForReferrer(r *reading, other change.Source, ref string) {
	other.Overlay = ""
	r.readThroughRef(other.Document(), ref)
	for _, tree := range q.referrers[other.Repository()] {
		theirs := &reading{tree: tree, source: other.Document()}
		theirs.mergeOverrides(path.Clean(other.Path), q.Application)
		r.opaque, r.err = r.opaque || theirs.opaque, cmp.Or(r.err, theirs.err)
		r.readThroughRef(theirs.source, ref)
	}
}
