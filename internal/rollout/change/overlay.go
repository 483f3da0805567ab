package change

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	k8sjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Overlay makes a source render as if some of its files were those of other commits, by inline settings that stand in for them.
type Overlay struct {
	// Commits has, for each such file, the commit that it is taken from.
	Commits map[string]string `json:"commits,omitempty"`
	// Values stands in for the value files after the first KeptFiles.
	Values    map[string]any `json:"values,omitzero"`
	KeptFiles int            `json:"keptFiles,omitempty"`
	// Images stands in for the images of the source's kustomization.
	Images []string `json:"images,omitempty"`
}

// overlayMark begins the values that an overlay has written, for whoever reads them in Argo CD's history.
const overlayMark = "# argosync has pinned held value files here."

// unmergeable takes the place of inline values that cannot be read. It is no map, so Helm fails, and nothing is deployed without them.
const unmergeable = "The inline values are too large or not valid, so release the held value files too."

// OverlayOf returns a source's overlay, which is zero for most.
func OverlayOf(s Source) Overlay {
	var o Overlay
	if s.Overlay != "" {
		_ = k8sjson.Unmarshal([]byte(s.Overlay), &o) // Encode wrote it.
	}
	return o
}

// Encode returns the value of Source.Overlay.
func (o Overlay) Encode() string {
	text, _ := json.Marshal(o) // Its values were decoded from JSON.
	return string(text)
}

// applyTo puts the overlay beneath the source's own inline settings, where the files were.
func (o Overlay) applyTo(source document.Document) {
	if len(o.Images) > 0 {
		source.Set(slices.Concat(o.Images, source.Texts("kustomize", "images")), "kustomize", "images")
	}
	if o.Values == nil {
		return
	}
	text := []byte(unmergeable)
	if own, err := inlineValues(source); err == nil {
		text, _ = yaml.Marshal(MergeValues(o.Values, own)) // They were decoded from JSON.
	}
	files := source.Texts("helm", "valueFiles")
	source.Delete("helm", "valuesObject")
	source.Delete("helm", "valueFiles")
	if o.KeptFiles > 0 {
		source.Set(files[:min(o.KeptFiles, len(files))], "helm", "valueFiles")
	}
	source.Set(overlayMark+"\n"+string(text), "helm", "values")
}

// InlineValues returns the Helm values of a source's document. Argo CD takes valuesObject in place of values.
// It is nil for those that cannot be read, and an overlay on top of such values does not render.
func InlineValues(source document.Document) map[string]any {
	values, _ := inlineValues(source)
	return values
}

func inlineValues(source document.Document) (map[string]any, error) {
	object, text := source.Object("helm", "valuesObject"), source.Text("helm", "values")
	switch {
	case object != nil && ValuesFit(object):
		return object, nil
	case object == nil && ValuesFit(text):
		return ParseValues([]byte(text))
	}
	return nil, budget.ErrTooLarge
}

// ParseValues reads Helm values as Helm does. It writes out every alias, so a text must first pass budget.Share.BorrowYAML.
func ParseValues(text []byte) (map[string]any, error) {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	err = k8sjson.Unmarshal(asJSON, &values)
	return values, err
}

// MergeValues lays one value file over another, as Helm does. It changes neither.
func MergeValues(lower, upper map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, lower)
	for key, value := range upper {
		below, belowIsMap := merged[key].(map[string]any)
		if above, isMap := value.(map[string]any); isMap && belowIsMap {
			value = MergeValues(below, above)
		}
		merged[key] = value
	}
	return merged
}

// unpinsValues reports whether a value file that was pinned is then taken from another commit.
func unpinsValues(before, after Source) bool {
	pinned := OverlayOf(before)
	if pinned.Values == nil {
		return false
	}
	next := OverlayOf(after).Commits
	for file, commit := range pinned.Commits {
		if cmp.Or(next[file], after.Revision) != commit {
			return true
		}
	}
	return false
}

// HadPinnedValues reports whether a source from Argo CD's history was synced with an overlay of value files.
func (s Source) HadPinnedValues() bool { return strings.Contains(s.Inline, overlayMark) }

// overlayObstacle says why new inline settings cannot ship while the files of an overlay stay pinned.
func overlayObstacle(before, after Source) string {
	switch {
	case before.HadPinnedValues(): // Only history is left of the overlay.
		return "it ends the pinning of value files that were held"
	case OverlayOf(before).Values != nil && !SameValueFiles(before, after):
		return "it changes the list of value files while some are pinned"
	}
	return ""
}

// SameValueFiles reports whether both sources list the same value files.
func SameValueFiles(a, b Source) bool {
	return slices.Equal(decode(a.Inline).Texts("helm", "valueFiles"), decode(b.Inline).Texts("helm", "valueFiles"))
}
